"""Trains the embedding-attention paper's systems and prints the accuracy tables of docs/results.md.

Models are kept in --models, and a run that is there already is not repeated.
"""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import arguments, jerga, records, report, spread, table

PLACEHOLDERS = ["url", "user", "hash_tag", "punct", "num", "time", "date", "emoji"]
SYSTEMS = {
    "embedding-attention": [],
    "concat-baseline": ["--recipe=concat-baseline"],
    "no-placeholders": [f"--set=model.text.placeholders.{name}=false" for name in PLACEHOLDERS],
    "no-capitals": ["--set=model.capitals_size=0"],
}
ARABIC = ["model.hidden=[64,64,128,128]", "model.crf=unigram", "model.text.strip_edge_punctuation=true"]
# At the paper's rate, each of the twelve runs would take some 200 epochs on this small corpus.
SHORT = ["--epochs=15", "--set=training.learning_rate=0.004", "--set=training.batch_size=32"]


class Experiments:
    def __init__(self, data: Path, vectors: Path, models: Path, seeds: int, jobs: int) -> None:
        self.data, self.vectors, self.models, self.jobs = data, vectors, models, jobs
        self.seeds = range(1, seeds + 1)

    def split(self, corpus: str, name: str) -> Path:
        return self.data / "labelled" / corpus / f"{name}.conll"

    def inputs(self, corpus: str, languages: list[str]) -> list[object]:
        vectors = [f"--vectors={self.vectors / language}.bin" for language in languages]
        return [self.split(corpus, "train"), "--dev", self.split(corpus, "dev"), *vectors]

    def train(self, name: str, corpus: str, languages: list[str], flags: list[str]) -> list[Path]:
        """A model for each seed."""

        def one(seed: int) -> Path:
            model = self.models / f"{corpus}-{name}-{seed}.jerga"
            if not model.exists() or model.with_suffix(".jerga.resume").exists():
                inputs = self.inputs(corpus, languages)
                jerga("train", *inputs, *flags, "--seed", seed, "--threads=1", "--resume", "-o", model)
            return model

        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(one, self.seeds))

    def calcs(self) -> None:
        scores = {}
        for name, flags in SYSTEMS.items():
            models = self.train(name, "calcs-engspa", ["en", "es"], flags)
            splits = [self.split("calcs-engspa", split) for split in ["dev", "test", "official-dev"]]
            scores[name] = [[report("eval", split, "--model", model) for model in models] for split in splits]
        table(["system", "dev", "test", "official-dev"], ([name, *map(f1, of)] for name, of in scores.items()))
        types = scores["embedding-attention"][1][0]["types"]
        table(
            ["type", "test entities", *scores],
            (
                [label, counts["support"], *(f1([run["types"][label] for run in of[1]]) for of in scores.values())]
                for label, counts in types.items()
            ),
        )
        model = self.models / "calcs-engspa-embedding-attention-1.jerga"
        print(jerga("explain", self.split("calcs-engspa", "dev"), "--model", model, "--summary").out)

    def arabic(self) -> None:
        models = self.train("paper", "arabic", [], [f"--set={setting}" for setting in ARABIC])
        splits = [self.split("arabic", split) for split in ["dev", "test"]]
        table(
            ["dev", "test"], [[f1([report("eval", split, "--model", model) for model in models]) for split in splits]]
        )

    def sweep(self) -> list[Any]:
        inputs = self.inputs("narabizi", [])
        runs: list[Any] = report("sweep", *inputs, *SHORT, "--threads=1", "-o", self.models / "sweep")["runs"]
        return runs

    def narabizi(self) -> None:
        runs = self.sweep()
        table(["CRF", "layers", "dev"], ([*run["settings"].values(), f"{100 * run['dev_f1']:.1f}"] for run in runs))
        models = {"best on dev": runs[0]["model"]}
        for merge in ["random", "vote"]:
            models[f"top three, {merge}"] = model = self.models / f"narabizi-{merge}.jerga"
            jerga("ensemble", self.models / "sweep", "--merge", merge, "-o", model)
        splits = [self.split("narabizi", split) for split in ["dev", "test"]]
        rows = (
            [name, *(f1([report("eval", split, "-m", model)]) for split in splits)] for name, model in models.items()
        )
        table(["model", "dev", "test"], rows)

    def tokens(self) -> None:
        """Gold tokens against raw text, and against the tokenizer's rules with no splitting of glued names."""
        rows = []
        for name, models in [
            ("calcs-offsets.tsv", self.train("embedding-attention", "calcs-engspa", ["en", "es"], [])),
            ("narabizi.iob2", [run["model"] for run in self.sweep()[:3]]),
        ]:
            gold, plain = self.data / "raw" / name, self.models / "tokens.jsonl"
            posts = records(jerga("convert", gold, "--to=jsonl").out)
            plain.write_text("".join(json.dumps({"text": post["text"]}) + "\n" for post in posts))
            for post, ruled in zip(posts, records(jerga("convert", plain, "--to=huggingface").out), strict=True):
                post["tokens"] = ruled["tokens"]
            plain.write_text("".join(json.dumps(post) + "\n" for post in posts))
            ways: list[list[object]] = [[gold], [plain], [gold, "--raw"]]
            scores = [[report("eval", *way, "--model", model) for model in models] for way in ways]
            rows.append([name, scores[0][0]["support"], *map(f1, scores)])
        table(["posts", "entities", "gold tokens", "raw text, rules alone", "raw text"], rows)

    def doubts(self) -> None:
        """Gives one dev entity in twenty another type, and counts those among the labels that `check` doubts most."""
        model = self.train("embedding-attention", "calcs-engspa", ["en", "es"], [])[0]
        posts = records(jerga("convert", self.split("calcs-engspa", "dev"), "--to=jsonl").out)
        entities = [(line, entity) for line, post in enumerate(posts, 1) for entity in post["entities"]]
        labels, draw = sorted({entity["label"] for _, entity in entities}), random.Random(1)
        spoilt = draw.sample(entities, len(entities) // 20)
        for _, entity in spoilt:
            entity["label"] = draw.choice([label for label in labels if label != entity["label"]])
        path = self.models / "spoilt.jsonl"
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


def f1(reports: list[Any]) -> str:
    return spread([100 * scores["f1"] for scores in reports])


def main() -> None:
    names = ["calcs", "arabic", "narabizi", "tokens", "doubts"]
    parser = arguments(__doc__)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=2, help="runs at once, each on one thread")
    given = parser.parse_args()
    given.models.mkdir(parents=True, exist_ok=True)
    experiments = Experiments(given.data, given.vectors, given.models, given.seeds, given.jobs)
    for name in given.only:
        print(f"## {name}\n")
        getattr(experiments, name)()


if __name__ == "__main__":
    main()
