"""Trains and scores models for the accuracy benchmarks. What a folder holds already is not made again."""

import argparse
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import jerga, report, spread


class Runs:
    def __init__(self, given: argparse.Namespace) -> None:
        self.data: Path = given.data
        self.folder: Path = given.models
        self.seeds: int = given.seeds
        self.scored: str = given.split
        self.common = ["--threads=1", f"--cache={self.folder / 'cache'}"]
        self.pool = ThreadPoolExecutor(given.jobs)
        self.folder.mkdir(parents=True, exist_ok=True)

    def split(self, corpus: str, name: str) -> Path:
        return self.data / "labelled" / corpus / f"{name}.conll"

    def made(self, name: str, *command: object) -> Path:
        """The file that a jerga command writes."""
        path = self.folder / name
        if path.with_name(f"{name}.resume").exists():
            jerga(*command, "--resume", "-o", path)
        elif not path.exists():
            jerga(*command, "-o", path)
        return path

    def train(self, name: str, seeds: int, *flags: object, command: str = "train") -> list[Path]:
        """A model for each seed from 1, each trained on one thread."""

        def one(seed: int) -> Path:
            return self.made(f"{name}-{seed}.jerga", command, *flags, "--seed", seed, *self.common)

        return list(self.pool.map(one, range(1, seeds + 1)))

    def scores(self, gold: Path, models: list[Path], *flags: object) -> list[Any]:
        def one(model: Path) -> Any:
            return report("eval", gold, "--model", model, *self.common, *flags)

        return list(self.pool.map(one, models))

    def sample(self, corpus: str, size: int | None, draw: int = 0) -> Path:
        """That many of a corpus's training posts, or all. In one random `draw`, a larger sample holds a smaller one."""
        if size is None:
            return self.split(corpus, "train")
        posts = self.split(corpus, "train").read_text().strip("\n").split("\n\n")
        random.Random(draw).shuffle(posts)
        path = self.folder / f"{corpus}-{size}{f'-{draw}' if draw else ''}.conll"
        path.write_text("\n\n".join(posts[:size]) + "\n")
        return path

    def word2vec(self, languages: str) -> Path:
        """Vectors from the raw posts of a language, or of several, as in en+es."""
        posts = [self.data / f"unlabelled/{language}.txt.gz" for language in languages.split("+")]
        return self.made(f"{languages}.bin", "vectors", "train", *posts, "--threads=1")


def figure(reports: list[Any], name: str = "f1") -> str:
    return spread([100 * scores[name] for scores in reports])


def options(parser: argparse.ArgumentParser, parts: list[str], seeds: int = 3) -> argparse.Namespace:
    parser.add_argument("--models", type=Path, required=True, help="the folder to keep models in")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--jobs", type=int, default=2, help="runs at once, each on one thread")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    return parser.parse_args()
