"""Compares jerga with other tools on their own samples: conlleval, seqeval, gensim, twitter-text and transformers."""

import json
import random
import re
import tempfile
from pathlib import Path

import numpy
import torch
import yaml
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from harness import ROOT, arguments, jerga, records, report, run, table
from huggingface_hub import snapshot_download
from seqeval.metrics import accuracy_score, f1_score, precision_score, recall_score
from seqeval.scheme import BILOU, IOB2, IOBES
from transformers import AutoModel, AutoTokenizer

FIGURES = ["accuracy", "precision", "recall", "f1"]
ENCODERS = [
    "FacebookAI/xlm-roberta-base",
    "FacebookAI/roberta-base",
    "google-bert/bert-base-multilingual-cased",
    "distilbert/distilbert-base-uncased",
    "answerdotai/ModernBERT-base",
]


def example(name: str, *given: object) -> str:
    manifest = f"--manifest-path={ROOT / 'Cargo.toml'}"
    return run("cargo", "run", "--quiet", manifest, f"--example={name}", *given).out


def conlleval(formats: Path) -> None:
    ours = report("eval", formats / "conlleval/output.txt", "--predicted-column=4")
    theirs = re.findall(r"\d+\.\d+", (formats / "conlleval/result.txt").read_text())[:4]
    table(["", *FIGURES], [["jerga", *(f"{100 * ours[name]:.2f}" for name in FIGURES)], ["conlleval", *theirs]])


def seqeval(data: Path, folder: Path) -> None:
    """On real tags, of which one in ten is replaced at random."""
    rows, draw = [], random.Random(1)
    for name, scheme in [("bio", IOB2), ("bioes", IOBES), ("bilou", BILOU)]:
        text = jerga("convert", data / "labelled/wnut17/dev.conll", "--to=tags", "--scheme", name).out
        gold = [post.split() for post in text.strip().split("\n\n")]
        tags = sorted({tag for post in gold for tag in post})
        found = [[draw.choice(tags) if draw.random() < 0.1 else tag for tag in post] for post in gold]
        lines = ("".join(f"w {a} {b}\n" for a, b in zip(*pair, strict=True)) for pair in zip(gold, found, strict=True))
        (folder / "tags.conll").write_text("\n".join(lines))
        # seqeval knows L- and U- only in its strict mode.
        for strict in [True] if scheme is BILOU else [False, True]:
            ours = report("eval", folder / "tags.conll", "--predicted-column=3", *["--strict"] * strict)
            mode = {"mode": "strict", "scheme": scheme} if strict else {}
            scores = [score(gold, found, **mode) for score in [precision_score, recall_score, f1_score]]
            gap = max(
                abs(ours[key] - value)
                for key, value in zip(FIGURES, [accuracy_score(gold, found), *scores], strict=True)
            )
            rows.append([name, strict, f"{ours['f1']:.4f}", f"{gap:.0e}"])
    table(["scheme", "strict", "F1", "largest gap to seqeval"], rows)


def gensim(formats: Path) -> None:
    rows = []
    for path in sorted((formats / "vectors").iterdir()):
        ours = dict(line.split("\t") for line in example("print", path).split("\n") if line)
        if (
            "fasttext.bin" in path.name
            or path.with_suffix(".vec").exists()
            and path.suffix == ".bin"
            or "new" in path.name
        ):
            theirs = load_facebook_vectors(str(path))
        else:
            theirs = KeyedVectors.load_word2vec_format(
                path, binary=path.suffix == ".bin", no_header="glove" in path.name
            )
        # gensim gives the end-of-line mark n-grams, and fastText does not.
        gap = max(numpy.abs(theirs[word] - json.loads(values)).max() for word, values in ours.items() if word != "</s>")
        rows.append([path.name, len(ours), len(theirs), f"{gap:.0e}"])
    table(["file", "words", "gensim's words", "largest gap"], rows)


def twitter_text(formats: Path, folder: Path) -> None:
    tests, rows = yaml.safe_load((formats / "twitter-text/extract.yml").read_text())["tests"], []
    for kind, signs in [("mentions", "@＠"), ("hashtags", "#＃"), ("cashtags", "$"), ("urls", "")]:
        (folder / "posts.json").write_text(json.dumps([case["text"] for case in tests[kind]]))
        posts = records(jerga("convert", folder / "posts.json", "--to=huggingface").out)
        missed, total = [], 0
        for case, post in zip(tests[kind], posts, strict=True):
            names = [token[1:] for token in post["tokens"] if token[0] in signs] if signs else post["tokens"]
            missed += [name for name in case["expected"] if name not in names]
            total += len(case["expected"])
        rows.append([kind, f"{total - len(missed)} of {total}", " ".join(name[:40] for name in missed)])
    table(["twitter-text", "found as one token", "missed"], rows)


def transformers(data: Path, folder: Path) -> None:
    """The last layer's states of 20 code-switched posts."""
    posts = records(jerga("convert", data / "labelled/calcs-engspa/dev.conll", "--to=huggingface").out)[:20]
    (folder / "words.txt").write_text("".join(" ".join(post["tokens"]) + "\n" for post in posts))
    rows = []
    for name in ENCODERS:
        files = snapshot_download(name, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"])
        model, tokenizer = AutoModel.from_pretrained(files), AutoTokenizer.from_pretrained(files, add_prefix_space=True)
        found, same, exact = records(example("states", files, folder / "words.txt")), 0, []
        for post, ours in zip(posts, found, strict=True):
            same += ours["pieces"] == tokenizer(" " + " ".join(post["tokens"]))["input_ids"]
            exact.append(model(torch.tensor([ours["pieces"]])).last_hidden_state[0].detach())
        theirs = torch.cat(exact)
        f32, int8 = (torch.tensor([v for ours in found for v in ours[key]]).view_as(theirs) for key in ["f32", "int8"])
        # jerga leaves out the normalisation after ModernBERT's last layer.
        f32, int8 = (getattr(model, "final_norm", torch.nn.Identity())(states).detach() for states in [f32, int8])
        mean = theirs.mean(0)
        cosine = torch.cosine_similarity(int8 - mean, theirs - mean).mean()
        rows.append([name, f"{same} of {len(posts)}", f"{(f32 - theirs).abs().max():.0e}", f"{cosine:.3f}"])
    table(["encoder", "posts with the same pieces", "f32: largest gap", "int8: mean cosine, centred"], rows)


def main() -> None:
    data = arguments(__doc__, vectors=False).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        conlleval(data / "formats")
        seqeval(data, Path(folder))
        twitter_text(data / "formats", Path(folder))
        gensim(data / "formats")
        transformers(data, Path(folder))


if __name__ == "__main__":
    main()
