"""Times jerga and the same network in PyTorch in turns, on the same posts and cores.

jerga's tagging is timed as a whole process: loading the model, tokenising, entity probabilities
and writing JSON, with a cold word cache. The peer's is timed on tokens already in memory.
"""

import gzip
import json
import os
import random
import re
import statistics
import sys
import tempfile
from pathlib import Path

from harness import ROOT, arguments, jerga, report, run, table

TRAINING_POSTS = 3200
TAGGED_POSTS = 10_000


def prepare(data: Path, folder: Path) -> int:
    """Writes the posts, and counts the words to tag."""
    labelled = jerga("convert", data / "labelled/calcs-engspa/train.conll", "--to=huggingface").out.split("\n")
    (folder / "train.jsonl").write_text("\n".join(labelled[:TRAINING_POSTS]) + "\n")
    posts = []
    for language in ["en", "es"]:
        text = gzip.decompress((data / f"unlabelled/{language}.txt.gz").read_bytes()).decode()
        lines = dict.fromkeys(filter(None, text.split("\n")))
        posts += random.Random(1).sample(list(lines), TAGGED_POSTS // 2)
    (folder / "posts.txt").write_text("\n".join(posts) + "\n")
    jerga("convert", folder / "posts.txt", "--from=lines", "--to=huggingface", "-o", folder / "posts.jsonl")
    (folder / "recipe.toml").write_text(jerga("recipe", "embedding-attention").out)
    return int(report("stats", folder / "posts.jsonl")["tokens"])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", type=Path, required=True, help="embedding-attention, trained on calcs-engspa")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    vectors, cores = [given.vectors / "en.bin", given.vectors / "es.bin"], sorted(os.sched_getaffinity(0))
    corpus, rows = given.data / "labelled/calcs-engspa", []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = prepare(given.data, folder)
        flags = ["--dev", corpus / "dev.conll", *(f"--vectors={path}" for path in vectors), "-o", folder / "m.jerga"]
        flags.append("--recipe=embedding-attention")
        peer = [
            ROOT / "bench/pytorch_peer.py",
            *(folder / name for name in ["recipe.toml", "train.jsonl", "posts.jsonl"]),
        ]
        for threads in given.threads:
            os.sched_setaffinity(0, cores[:threads])
            rates: dict[str, list[tuple[float, float]]] = {"training": [], "tagging": []}
            for _ in range(given.rounds):
                theirs = json.loads(run(sys.executable, *peer, *vectors, "--threads", threads).out)
                log = jerga("train", folder / "train.jsonl", *flags, "--epochs=1", "--threads", threads).err
                rates["training"].append(
                    (float(re.findall(r"([\d,]+) words/s", log)[0].replace(",", "")), theirs["training"])
                )
                tagged = jerga("tag", folder / "posts.txt", "--model", given.model, "--threads", threads)
                rates["tagging"].append((words / tagged.seconds, theirs["tagging"]))
            for work, pairs in rates.items():
                ratios = [ours / theirs for ours, theirs in pairs]
                medians = [f"{statistics.median(side):,.0f}" for side in zip(*pairs, strict=True)]
                rows.append(
                    [
                        work,
                        threads,
                        *medians,
                        f"{statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})",
                    ]
                )
        table(["work", "threads", "jerga, words/s", "PyTorch, words/s", "ratio"], rows)
        trained = jerga("train", corpus / "train.conll", *flags, "--epochs=2", "--threads", threads)
        print(
            f"{words:,} words tagged. Peak memory: {trained.megabytes:.0f} MB to train on all of calcs-engspa,", end=" "
        )
        print(f"{tagged.megabytes:.0f} MB to tag.")


if __name__ == "__main__":
    main()
