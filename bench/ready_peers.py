"""Scores the ready models beside other tools' ready models, and draws the README's plot of F1 against speed.

It prints the table of docs/results/ready-models.md under Against other ready models. The speeds are those that the
parts `small` and `large` of speed.py left in --models.
"""

from pathlib import Path

from chart import Point, draw
from harness import ROOT, arguments, peer, report, table, tagged_posts
from ready_models import MAIN_TYPES, Scorer
from runs import options
from speed import BERT_MODEL, SPACY_MODELS, saved_rates

CORPORA = {"calcs-engspa": "English-Spanish tweets (CALCS)", "pud-en": "Edited English (PUD)"}
# The types of spaCy's English pipeline that are ours by another name.
ONTONOTES = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"}


class Peers(Scorer):
    def peer_f1(self, corpus: str, name: str) -> float:
        """On the gold tokens."""
        gold, predicted = self.split(corpus, self.scored), self.folder / f"{corpus}-{Path(name).name}.conll"
        if not predicted.exists():
            command = (
                ["spacy_ner", "predict", name] if name in SPACY_MODELS else ["transformer", "--model", name, "predict"]
            )
            peer(*command, gold, predicted)
        labels = {tag[2:] for path in [gold, predicted] for post in tagged_posts(path) for _, tag in post if tag != "O"}
        mapping = ",".join(f"{label}={ONTONOTES.get(label, 'O')}" for label in labels if label not in MAIN_TYPES)
        flags = [f"--map-labels={mapping}"] if mapping else []
        return float(report("eval", gold, "--predicted", predicted, *flags)["f1"])

    def f1s(self, corpus: str) -> dict[str, float]:
        return {
            "`built-in`": self.unseen(corpus, "built-in")["f1"],
            "`multilingual`": self.unseen(corpus, "multilingual")["f1"],
            **{f"spaCy {name}": self.peer_f1(corpus, name) for name in SPACY_MODELS},
            BERT_MODEL: self.peer_f1(corpus, BERT_MODEL),
        }

    def score(self) -> None:
        scores = [self.f1s(corpus) for corpus in CORPORA]
        table(["", *CORPORA], ([name, *(f"{100 * each[name]:.1f}" for each in scores)] for name in scores[0]))

    def plot(self) -> None:
        rates = saved_rates(self.folder)

        def points(corpus: str) -> list[Point]:
            scores = self.f1s(corpus).items()
            return [Point(name.strip("`"), rates[name], 100 * f1, is_ours=name.startswith("`")) for name, f1 in scores]

        draw({title: points(corpus) for corpus, title in CORPORA.items()}, ROOT / "docs/images/speed.svg")


def main() -> None:
    given = options(arguments(__doc__, vectors=False), ["score", "plot"])
    for name in given.only:
        getattr(Peers(given), name)()


if __name__ == "__main__":
    main()
