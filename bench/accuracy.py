"""Trains the embedding-attention paper's systems and prints the accuracy tables of docs/results/papers.md.

Models are kept in --models, and a run that is there already is not repeated.
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

from harness import arguments, jerga, records, report, table
from runs import Runs, figure, options

PLACEHOLDERS = ["url", "user", "hash_tag", "punct", "num", "time", "date", "emoji"]
PAPER = "--recipe=embedding-attention"
BRIEF = [PAPER, "--epochs=5", "--set=training.learning_rate=0.001"]
SYSTEMS = {
    "embedding-attention": [PAPER],
    "concat-baseline": ["--recipe=concat-baseline"],
    "all-features": BRIEF,
    "no-placeholders": [*BRIEF, *(f"--set=model.text.placeholders.{name}=false" for name in PLACEHOLDERS)],
    "no-capitals": [*BRIEF, "--set=model.capitals_size=0"],
}
ARABIC = ["model.hidden=[64,64,128,128]", "model.crf=unigram", "model.text.strip_edge_punctuation=true"]
# At the paper's rate, a run on a small corpus takes some 200 epochs.
SHORT = ["--epochs=15", "--set=training.learning_rate=0.004", "--set=training.batch_size=32"]


class Experiments(Runs):
    def __init__(self, given: argparse.Namespace) -> None:
        super().__init__(given)
        self.vectors: Path = given.vectors

    def inputs(self, corpus: str) -> list[object]:
        return [self.split(corpus, "train"), "--dev", self.split(corpus, "dev")]

    def system(self, name: str = "embedding-attention") -> list[Path]:
        vectors = [f"--vectors={self.vectors / language}.bin" for language in ["en", "es"]]
        return self.train(f"calcs-engspa-{name}", self.seeds, *self.inputs("calcs-engspa"), *vectors, *SYSTEMS[name])

    def calcs(self) -> None:
        splits = [self.split("calcs-engspa", split) for split in ["dev", "test", "official-dev"]]
        scores = {name: [self.scores(split, self.system(name)) for split in splits] for name in SYSTEMS}
        table(["system", "dev", "test", "official-dev"], ([name, *map(figure, of)] for name, of in scores.items()))
        for place, split in enumerate(["dev", "test"]):
            runs = [of[place] for of in scores.values()]
            rows = (
                [label, counts["support"], *(figure([run["types"][label] for run in of]) for of in runs)]
                for label, counts in runs[0][0]["types"].items()
            )
            table(["type", f"{split} entities", *scores], rows)
        print(jerga("explain", splits[0], "--model", self.system()[0], "--summary").out)

    def arabic(self) -> None:
        flags, rows = [*self.inputs("arabic"), PAPER, *SHORT, *(f"--set={setting}" for setting in ARABIC)], []
        for name, vectors in [("learnt", []), ("word2vec", [f"--vectors={self.word2vec('ar')}"])]:
            models = self.train(f"arabic-{name}", self.seeds, *flags, *vectors)
            rows.append(
                [name, *(figure(self.scores(self.split("arabic", split), models)) for split in ["dev", "test"])]
            )
        table(["word vectors", "dev", "test"], rows)

    def sweep(self) -> list[Any]:
        inputs = self.inputs("narabizi")
        runs: list[Any] = report("sweep", *inputs, *SHORT, "--threads=1", "-o", self.folder / "sweep")["runs"]
        return runs

    def narabizi(self) -> None:
        runs = self.sweep()
        table(["CRF", "layers", "dev"], ([*run["settings"].values(), f"{100 * run['dev_f1']:.1f}"] for run in runs))
        models = {"best on dev": runs[0]["model"]}
        for merge in ["random", "vote"]:
            models[f"top three, {merge}"] = model = self.folder / f"narabizi-{merge}.jerga"
            jerga("ensemble", self.folder / "sweep", "--merge", merge, "-o", model)
        splits = [self.split("narabizi", split) for split in ["dev", "test"]]
        rows = (
            [name, *(figure([report("eval", split, "-m", model)]) for split in splits)]
            for name, model in models.items()
        )
        table(["model", "dev", "test"], rows)

    def doubts(self) -> None:
        """Gives one dev entity in twenty another type, and counts those among the labels that `check` doubts most."""
        model = self.system()[0]
        posts = records(jerga("convert", self.split("calcs-engspa", "dev"), "--to=jsonl").out)
        entities = [(line, entity) for line, post in enumerate(posts, 1) for entity in post["entities"]]
        labels, draw = sorted({entity["label"] for _, entity in entities}), random.Random(1)
        spoilt = draw.sample(entities, len(entities) // 20)
        for _, entity in spoilt:
            entity["label"] = draw.choice([label for label in labels if label != entity["label"]])
        path = self.folder / "spoilt.jsonl"
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        planted = {(line, entity["text"]) for line, entity in spoilt}
        ranked = report("check", path, "--model", model, "--top=100000", "--fail-on=never")["doubts"]
        hits = [
            any((doubt["place"]["line"], span["text"]) in planted for span in doubt["labelled"]) for doubt in ranked
        ]
        table(
            ["planted", "doubts", "planted in the first 20", "50", "100"],
            [[len(spoilt), len(hits), *(sum(hits[:top]) for top in [20, 50, 100])]],
        )


def main() -> None:
    given = options(arguments(__doc__), ["calcs", "arabic", "narabizi", "doubts"], seeds=1)
    experiments = Experiments(given)
    for name in given.only:
        print(f"## {name}\n")
        getattr(experiments, name)()


if __name__ == "__main__":
    main()
