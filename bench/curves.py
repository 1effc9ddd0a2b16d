"""Trains on samples of a corpus, and prints the learning curves of docs/results/few-labels.md.

Models are kept in --models, and a run that is there already is not repeated.
"""

import argparse
import functools
from pathlib import Path

from harness import arguments, report, table
from peers.spacy_ner import SpacyPeer
from runs import Runs, figure, options

LANGUAGES = {"tweebank": "en", "xlime-es": "es"}
SIZES = [100, 300, 1000, None]
RECIPES = ["accurate", "fast"]
LIST_TYPES = (
    "--map-labels=person=PER,geoloc=LOC,facility=LOC,org=ORG,media=ORG,sportsteam=ORG,musicartist=O,"
    "event=MISC,movie=MISC,tvshow=MISC,product=MISC"
)


class Curves(Runs):
    def __init__(self, given: argparse.Namespace) -> None:
        super().__init__(given)
        self.peer = functools.cache(lambda language: SpacyPeer(given.vectors / f"{language}.bin"))

    def f1(self, corpus: str, size: int | None, recipe: str, helper: str = "", *flags: object) -> str:
        name = "-".join(str(part) for part in [corpus, size, recipe, helper] if part)
        models = self.train(name, self.seeds, self.sample(corpus, size), f"--recipe={recipe}", "--init=none", *flags)
        return figure(self.scores(self.split(corpus, self.scored), models))

    def spacy(self, corpus: str, size: int | None) -> str:
        gold: Path = self.split(corpus, self.scored)
        predicted = self.folder / f"{corpus}-{size or 'all'}-spacy-{self.scored}.conll"
        if not predicted.exists():
            peer = self.peer(LANGUAGES[corpus])
            peer.train(self.sample(corpus, size), self.split(corpus, "dev"), seed=1)
            peer.predict(gold, predicted)
        return figure([report("eval", gold, "--predicted", predicted)])

    def curve(self, corpus: str) -> None:
        rows = (
            [
                f"{size:,}" if size else "all",
                *(self.f1(corpus, size, name) for name in RECIPES),
                self.spacy(corpus, size),
            ]
            for size in SIZES
        )
        table([f"`{corpus}` posts", "`accurate`", "`fast`", "spaCy"], rows)

    def helpers(self) -> None:
        listed, posts = f"--gazetteer={self.data / 'gazetteers/en'}", self.data / "unlabelled/en.txt.gz"
        partial = self.made(
            "partial.jsonl", "autolabel", posts, listed, "--language=en", LIST_TYPES, "--max-posts=5000"
        )
        helpers = {
            "": [],
            "source": [f"--source={self.split('btc', 'train')}"],
            "partial": [f"--partial={partial}"],
            "gazetteer": [listed],
        }
        rows = (
            [
                f"`--{helper}`" if helper else "nothing",
                *(self.f1("tweebank", 300, name, helper, *flags) for name in RECIPES),
            ]
            for helper, flags in helpers.items()
        )
        table(["300 posts, and", "`accurate`", "`fast`"], rows)


def main() -> None:
    given = options(arguments(__doc__), [*LANGUAGES, "helpers"])
    curves = Curves(given)
    for name in given.only:
        if name in LANGUAGES:
            curves.curve(name)
        else:
            curves.helpers()


if __name__ == "__main__":
    main()
