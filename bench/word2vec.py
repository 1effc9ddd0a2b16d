"""Times `jerga vectors train` and gensim in turns on the English posts, and trains a tagger on the vectors of each.

jerga is timed as a whole process on raw text. gensim is timed from tokenised text to its saved file, in its
fastest mode. Both have the same settings and threads.
"""

import re
import statistics
import time
from pathlib import Path

from gensim.models import KeyedVectors, Word2Vec
from harness import arguments, jerga, records, spread, table
from runs import Runs, figure, options

EPOCHS = 5
# The placeholders of the blstm-cnn recipe.
FORMS = {"[url]": re.compile(r"(https?://|www\.).*"), "[user]": re.compile(r"@\w+"), "[num]": re.compile(r"\d[\d.,]*")}


def form(token: str) -> str:
    return next((name for name, pattern in FORMS.items() if pattern.fullmatch(token)), token.lower())


def gensim(words: Path, output: Path, threads: int, seed: int) -> float:
    start = time.perf_counter()
    settings = {"sg": 1, "vector_size": 200, "window": 5, "negative": 5, "min_count": 3, "sample": 0.001}
    model = Word2Vec(corpus_file=str(words), epochs=EPOCHS, workers=threads, seed=seed, **settings)
    model.wv.save_word2vec_format(output, binary=True)
    return time.perf_counter() - start


def main() -> None:
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    given = options(parser, ["speed", "tagging"])
    runs, rounds = Runs(given), range(1, given.rounds + 1)
    files = {side: [runs.folder / f"{side}-{seed}.bin" for seed in rounds] for side in ["jerga", "gensim"]}
    if "speed" in given.only:
        posts, words = given.data / "unlabelled/en.txt.gz", runs.folder / "words.txt"
        tokenised = records(jerga("convert", posts, "--to=huggingface").out)
        words.write_text("".join(" ".join(map(form, post["tokens"])) + "\n" for post in tokenised))
        flags, times = [f"--epochs={EPOCHS}", f"--threads={given.threads}"], []
        for seed, ours, theirs in zip(rounds, *files.values(), strict=True):
            ran = jerga("vectors", "train", posts, *flags, "--seed", seed, "-o", ours)
            times.append((ran.seconds, gensim(words, theirs, given.threads, seed)))
        medians = [f"{statistics.median(side):.0f}" for side in zip(*times, strict=True)]
        sizes = [len(KeyedVectors.load_word2vec_format(paths[0], binary=True)) for paths in files.values()]
        table(
            ["threads", "jerga, s", "gensim, s", "ratio", "jerga's words, read by gensim", "gensim's words"],
            [[given.threads, *medians, spread([theirs / ours for ours, theirs in times]), *sizes]],
        )
    if "tagging" in given.only:
        rows, train = [], [runs.split("wnut16", "train"), "--recipe=blstm-cnn"]
        for side, paths in files.items():
            models = [model for path in paths for model in runs.train(path.stem, 2, *train, "--vectors", path)]
            rows.append([side, figure(runs.scores(runs.split("wnut16", "test"), models))])
        table(["vectors", "wnut16 test F1"], rows)


if __name__ == "__main__":
    main()
