"""Trains the recipe `large`, and prints the tables of docs/results/recipes.md under The large recipe.

Models are kept in --models, and a run that is there already is not repeated. `time` needs an idle machine.
"""

import statistics
from pathlib import Path
from typing import Any

from harness import arguments, jerga, peer, report, table
from runs import Runs, figure, options

ENGLISH = ["tweebank", "wnut16", "wnut17"]
CORPORA = [*ENGLISH, "calcs-engspa"]
ABLATED = ["tweebank", "wnut17"]


def interval(reports: list[Any]) -> str:
    """Half the width of the 95% interval over posts, as a mean of the seeds."""
    return f"±{statistics.mean(50 * (scores['f1_interval'][1] - scores['f1_interval'][0]) for scores in reports):.1f}"


class Large(Runs):
    def models(self, corpus: str, variant: str = "", *flags: object) -> list[Path]:
        encoder = ["--encoder=FacebookAI/roberta-large"] if corpus in ENGLISH else []
        splits = [self.split(corpus, "train"), "--dev", self.split(corpus, "dev")]
        seeds = 1 if variant else self.seeds
        return self.train(f"{corpus}-large{variant}", seeds, *splits, "--recipe=large", *encoder, *flags)

    def row(self, corpus: str) -> list[object]:
        models = self.models(corpus)
        gold = self.split(corpus, self.scored)
        reports = self.scores(gold, models)
        vote = [self.made(f"{corpus}-large-vote.jerga", "ensemble", *models)] if len(models) > 2 else []
        voted = figure(self.scores(gold, vote)) if vote else ""
        return [f"`{corpus}`", len(models), figure(reports), interval(reports), voted]

    def ablation(self) -> None:
        """Always on dev, with the first seed."""
        variants = {
            "`large`": [],
            "no bias towards recall": ["--set=training.max_recall_bias=0"],
            "no word pieces or characters": ["--set=model.words.pieces_size=0", "--set=model.char_cnn.filters=0"],
        }

        def f1(corpus: str, number: int, flags: list[str]) -> str:
            first = self.models(corpus, f"-ablated{number}" if flags else "", *flags)[:1]
            return figure(self.scores(self.split(corpus, "dev"), first))

        rows = enumerate(variants.items())
        table(["dev F1", *ABLATED], ([name, *(f1(c, n, flags) for c in ABLATED)] for n, (name, flags) in rows))

    def fine_tuned_peer(self) -> None:
        """XLM-R base, fine-tuned on `tweebank` in `transformers`."""
        gold, predicted = self.split("tweebank", self.scored), self.folder / f"tweebank-peer-{self.scored}.conll"
        if not predicted.exists():
            peer("transformer", "train", self.split("tweebank", "train"), gold, predicted)
        scores = report("eval", gold, "--predicted", predicted)
        table(["peer", "`tweebank` F1"], [["fine-tuned XLM-R", figure([scores])]])

    def time(self) -> None:
        """On two threads, with nothing in the cache."""
        flags = ["--recipe=large", "--threads=2", "--cache-size=0", f"--cache={self.folder / 'none'}"]
        ran = jerga("train", self.sample("wnut17", 3000), *flags, "-o", self.folder / "timed-large.jerga")
        table(["posts", "seconds", "MB"], [[3000, round(ran.seconds), round(ran.megabytes)]])


def main() -> None:
    given = options(arguments(__doc__, vectors=False), [*CORPORA, "ablation", "fine_tuned_peer", "time"])
    large = Large(given)
    if corpora := [name for name in given.only if name in CORPORA]:
        table(["corpus", "seeds", "F1", "95% interval", "their vote"], map(large.row, corpora))
    for name in given.only:
        if name not in CORPORA:
            getattr(large, name)()


if __name__ == "__main__":
    main()
