"""Rebuilds the built-in model, and prints the table of docs/built-in-model.md.

Models are kept in --models, and a run that is there already is not repeated. `--only build` writes
crates/jerga/built-in.jerga, which the next `cargo build` puts in the binary.
"""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from harness import ROOT, arguments, jerga, records, report, table
from runs import Runs, figure, options

MODEL = ROOT / "crates/jerga/built-in.jerga"
# The corpora with open licences. Only their train splits are learnt from.
OPEN = ["btc", "tweebank", "wnut17", "xlime-es", "xlime-it"]
OTHERS = ["calcs-engspa", "pud-en", "arabic", "narabizi"]
LANGUAGES = ["en", "es", "fr", "ar"]
RAW_POSTS = 100_000
TYPES = {
    "PER": ["PER", "PERS", "PERSON", "person"],
    "LOC": ["LOC", "LOCATION", "location"],
    "ORG": ["ORG", "corporation", "group"],
}
LABELS = {name: label for label, names in TYPES.items() for name in names}
# What the corpora put in place of links.
LINK = re.compile(r"URL\d+|TURLURL")
STUDENT = [
    "name=built-in",
    "model.words.pieces_size=112",
    "training.encoder.kept_pieces=50000",
    "training.split_glued_names=false",
    "training.max_steps=0",
    "training.epochs=5",
    "training.distill.gold_passes=3.0",
]


def reconcile(post: Any) -> Any:
    """The post in one convention: three types; a handle or a hashtag is one token, and never a name."""
    tokens: list[str] = []
    tags: list[str] = []
    for token, tag in zip(post["tokens"], post["ner_tags"], strict=True):
        label = LABELS.get(tag[2:])
        if tokens and tokens[-1] in ("@", "#") and re.fullmatch(r"[^\W\d]\w*", token):
            tokens[-1] += token
            continue
        tokens.append("http://t.co/a" if LINK.fullmatch(token) else token)
        goes_on = tag[0] == "I" and tags and tags[-1][2:] == label
        tags.append("O" if not label or token[0] in "@#" else f"{'I' if goes_on else 'B'}-{label}")
    return {"tokens": tokens, "ner_tags": tags}


class Builder(Runs):
    def reconciled(self, corpora: list[str], split: str) -> Path:
        posts = (records(jerga("convert", self.split(corpus, split), "--to=huggingface").out) for corpus in corpora)
        path = self.folder / f"reconciled-{'+'.join(corpora)}-{split}.jsonl"
        path.write_text("".join(json.dumps(reconcile(post)) + "\n" for corpus in posts for post in corpus))
        return path

    def teacher(self) -> Path:
        return self.made("teacher.jerga", "train", self.reconciled(OPEN, "train"))

    def build(self) -> None:
        raw = (f"--unlabelled={self.data / 'unlabelled' / language}.txt.gz" for language in LANGUAGES)
        gold = ["--train", self.reconciled(OPEN, "train"), "--encoder=FacebookAI/xlm-roberta-base"]
        settings = [f"--max-posts={RAW_POSTS}", *(f"--set={setting}" for setting in STUDENT)]
        shutil.copy(self.made("built-in.jerga", "distill", self.teacher(), *raw, *gold, *settings), MODEL)

    def score(self) -> None:
        rows = []
        for corpus in OPEN + OTHERS:
            scores = report("eval", self.reconciled([corpus], "test"), "--model", MODEL)
            types = (figure([scores["types"][label]]) for label in TYPES)
            overall = (figure([scores], measure) for measure in ["precision", "recall", "f1"])
            rows.append([f"`{corpus}`", "yes" if corpus in OPEN else "no", scores["support"], *overall, *types])
        table(["test split", "learnt from", "names", "precision", "recall", "F1", *TYPES], rows)


def main() -> None:
    given = options(arguments(__doc__, vectors=False), ["build", "score"])
    for name in given.only:
        getattr(Builder(given), name)()


if __name__ == "__main__":
    main()
