"""Trains the second paper's systems and ours on wnut16, and prints their tables in docs/results.

Models are kept in --models, and a run that is there already is not repeated.
"""

import argparse
from pathlib import Path
from typing import Any

from harness import arguments, jerga, report, table
from runs import Runs, figure, options

LIST_TYPES = "--map-labels=geoloc=geo-loc,org=company,media=company,event=O"
SHARED_TYPES = "--map-labels=PERSON=person,LOCATION=geo-loc,ORG=O,MISC=O"
UNLISTED = "--map-labels=other=O"
PAPER = ["--set=training.partial.unmatched=outside", "--set=training.partial.ratio=0"]
MIX, PRETRAIN, SOURCE = (f"--set=training.partial.way={way}" for way in ["mix", "pretrain", "source"])
ENCODER = "--set=training.source.share=encoder"
STUDENT = ["--epochs=3", "--set=training.distill.teacher_epochs=1", "--set=training.distill.gold_passes=5.0"]
MEASURES = ["precision", "recall", "f1"]


class Experiments(Runs):
    def __init__(self, given: argparse.Namespace) -> None:
        super().__init__(given)
        self.gold = self.split("wnut16", given.split)
        self.target = self.split("wnut16", "train")
        self.listed = f"--gazetteer={self.data / 'gazetteers/en'}"

    def labelled(self, name: str, *flags: object) -> Path:
        posts = self.data / "unlabelled/en.txt.gz"
        return self.made(f"{name}.jsonl", "autolabel", posts, self.listed, "--language=en", LIST_TYPES, *flags)

    def partial(self, name: str = "filtered", *flags: object) -> str:
        return f"--partial={self.labelled(name, '--max-posts=10000', *flags)}"

    def system(
        self, name: str, *flags: object, vectors: str = "en", seeds: int | None = None, command: str = "train"
    ) -> list[Path]:
        recipe = ["--recipe=blstm-cnn", f"--vectors={self.word2vec(vectors)}"]
        return self.train(f"wnut16-{name}", min(self.seeds, seeds or self.seeds), *recipe, *flags, command=command)

    def show(self, systems: dict[str, list[Path]]) -> None:
        scores = {name: self.scores(self.gold, models) for name, models in systems.items()}
        print_scores(scores)

    def paper(self) -> None:
        concepts = f"--concepts={self.data / 'concepts/wikidata-p31.en.tsv.gz'}"
        partial = [self.target, self.partial("unfiltered", "--no-filter", concepts), *PAPER]
        source = [f"--source={self.split('xlime-es', 'train')}", f"--source-vectors={self.word2vec('es')}"]
        self.show(
            {
                "BLSTM-CNN": self.system("alone", self.target),
                "PAD-M": self.system("pad-m", *partial, MIX),
                "PAD-P": self.system("pad-p", *partial, PRETRAIN),
                "S-PAD-P": self.system("s-pad-p", *partial, PRETRAIN, "--set=training.per_type=true", seeds=3),
                "TL, Spanish": self.system("tl-es", self.target, *source),
                "TL-PAD": self.system("tl-pad", *partial, SOURCE, "--set=training.source.ratio=0"),
            }
        )

    def taught(self, teachers: list[Path]) -> list[Path]:
        """Single networks that learn from raw posts as the vote of `teachers` labels them, and from the gold posts."""
        teacher = self.made("wnut16-teacher.jerga", "ensemble", *teachers)
        posts = ["--unlabelled", self.data / "unlabelled/en.txt.gz", "--max-posts=20000", "--train", self.target]
        return self.system("taught", teacher, *posts, self.listed, *STUDENT, command="distill")

    def lists(self) -> None:
        both = self.system("lists-partial", self.target, self.listed, self.partial())
        self.show(
            {
                "target alone": self.system("alone", self.target),
                "`--partial`, mixed in": self.system("mixed", self.target, self.partial(), MIX),
                "`--partial`": self.system("partial", self.target, self.partial()),
                "`--gazetteer`": self.system("lists", self.target, self.listed),
                "both": both,
                "both, `--partial` as a source sharing the encoder": self.system(
                    "lists-source", self.target, self.listed, self.partial(), SOURCE, ENCODER
                ),
                "both, then `distill` on raw posts": self.taught(both),
            }
        )

    def sources(self) -> None:
        small = self.folder / "wnut16-1000.conll"
        small.write_text("\n\n".join(self.target.read_text().split("\n\n")[:1000]) + "\n")
        spanish, english = (self.split(corpus, "train") for corpus in ["xlime-es", "btc"])
        systems: dict[str, tuple[str, list[object]]] = {
            "alone": ("target alone", []),
            "characters": ("`xlime-es`, sharing characters", ["--source", spanish]),
            "encoder": ("`xlime-es`, sharing the encoder", ["--source", spanish, ENCODER]),
            "mapped": ("`xlime-es` as partial labels", ["--partial", spanish, SHARED_TYPES, MIX]),
            "btc": ("`btc` (English), sharing the encoder", ["--source", english, ENCODER]),
        }
        self.show(
            {
                title: self.system(f"1000-{name}", small, *flags, vectors="en+es")
                for name, (title, flags) in systems.items()
            }
        )

    def unlabelled(self) -> None:
        """A tagger that saw no gold label, against matching the lists in the scored posts themselves."""
        scores = {}
        for name, flags in [("list matching", ["--no-filter"]), ("list matching with the filter", [])]:
            matched = self.folder / "matched.conll"
            common = [self.listed, "--language=en", LIST_TYPES, "--all-posts", "--to=conll"]
            jerga("autolabel", self.gold, *common, *flags, "-o", matched)
            scores[name] = [report("eval", self.gold, "--predicted", matched, UNLISTED)]
        taggers = self.system("no-labels", self.partial(), self.listed, "--epochs=2")
        scores["tagger"] = self.scores(self.gold, taggers, UNLISTED)
        print_scores(scores)

    def continued(self) -> None:
        """Learns all but one type from half of the posts, and then only that type from the other half."""
        posts, halves = self.target.read_text().split("\n\n"), [self.folder / f"half-{half}.conll" for half in "ab"]
        for start, path in enumerate(halves):
            path.write_text("\n\n".join(posts[start::2]) + "\n")
        new = "geo-loc"
        others = sorted(
            {line.split("\tB-")[1] for post in posts for line in post.split("\n") if "\tB-" in line} - {new}
        )
        hidden = "--map-labels=" + ",".join(f"{label}=O" for label in others)
        before = self.system("before", halves[0], f"--map-labels={new}=O")
        after = [
            self.made(f"after-{model.name}", "train", halves[1], hidden, "--init", model, "--threads=1")
            for model in before
        ]
        rows = (
            [name, *(figure(self.scores(self.gold, models, flag)) for flag in [f"--map-labels={new}=O", hidden])]
            for name, models in [("before", before), ("after", after)]
        )
        table(["model", "F1, old types", "F1, new type"], rows)


def print_scores(scores: dict[str, list[Any]]) -> None:
    rows = ([name, *(figure(runs, measure) for measure in [*MEASURES, "accuracy"])] for name, runs in scores.items())
    table(["system", "precision", "recall", "F1", "token accuracy"], rows)


def main() -> None:
    given = options(
        arguments(__doc__, vectors=False), ["paper", "lists", "sources", "unlabelled", "continued"], seeds=5
    )
    experiments = Experiments(given)
    for name in given.only:
        print(f"## {name}\n")
        getattr(experiments, name)()


if __name__ == "__main__":
    main()
