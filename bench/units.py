"""Trains the default recipe on units and on whole tokens, and scores both on raw text.

Models are kept in --models, and a run that is there already is not repeated.
"""

from pathlib import Path

from harness import arguments, table
from runs import Runs, figure, options

UNSPACED = ["weibo", "stockmark-ja", "thai-ner"]
SPACED = ["tweebank", "wnut17", "calcs-engspa", "arabic", "btc"]


def split(runs: Runs, corpus: str, name: str) -> Path:
    return runs.data / "spans" / corpus / f"{name}.jsonl" if corpus in UNSPACED else runs.split(corpus, name)


def f1(runs: Runs, corpus: str, *, units: bool) -> str:
    flags = [split(runs, corpus, "train"), f"--set=model.units={str(units).lower()}"]
    models = runs.train(f"{corpus}-{'units' if units else 'tokens'}", runs.seeds, *flags)
    return figure(runs.scores(split(runs, corpus, runs.scored), models, "--raw"))


def main() -> None:
    given = options(arguments(__doc__, vectors=False), UNSPACED + SPACED)
    runs = Runs(given)
    rows = [
        [corpus, f1(runs, corpus, units=True), f1(runs, corpus, units=False) if corpus in SPACED else ""]
        for corpus in given.only
    ]
    table(["corpus", "units", "whole tokens"], rows)


if __name__ == "__main__":
    main()
