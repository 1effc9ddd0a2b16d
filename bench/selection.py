"""Simulates labelling in rounds, with `jerga select` and at random, for docs/results/own-types.md.

The train split stands for the raw posts, and its labels for whoever labels them. Both ways start from the same random
round. Models are deleted once scored; their scores are kept in --models, and are not made again.
"""

import json
import random
import statistics
from itertools import pairwise

from harness import arguments, jerga, records, report, spread, table
from runs import Runs, options

CORPORA = ["tweebank", "xlime-es"]
ROUND = 200
RANDOM_POSTS = 1000

# The tokens labelled, and the F1 that they gave.
Point = tuple[float, float]


def tokens_for(goal: float, curve: list[Point]) -> float | None:
    """Where the line through the points first reaches the F1 `goal`."""
    for (before, low), (after, high) in pairwise([(0, 0), *curve]):
        if high >= goal:
            return before + (after - before) * (goal - low) / (high - low)
    return None


class Selection(Runs):
    def simulate(self, corpus: str, seed: int) -> tuple[Point, list[Point]]:
        """The point of random picking, and the curve of `select`."""
        name = f"{corpus}-select-{self.scored}-{seed}"
        kept, pool, labelled, model = (self.folder / f"{name}.{end}" for end in ["json", "pool", "jsonl", "jerga"])
        if kept.exists():
            chance, *curve = map(tuple, json.loads(kept.read_text()))
            return chance, curve
        posts = records(jerga("convert", self.split(corpus, "train"), "--to=huggingface").out)
        random.Random(seed).shuffle(posts)
        pool.write_text("".join(json.dumps({"n": n, "tokens": post["tokens"]}) + "\n" for n, post in enumerate(posts)))

        def point(numbers: list[int]) -> Point:
            labelled.write_text("".join(json.dumps(posts[number]) + "\n" for number in numbers))
            jerga("train", labelled, "--recipe=fast", "--seed", seed, "-o", model, *self.common)
            scores = report("eval", self.split(corpus, self.scored), "--model", model, "--threads=1")
            return sum(len(posts[number]["tokens"]) for number in numbers), 100 * scores["f1"]

        chance, numbers = point(list(range(RANDOM_POSTS))), list(range(ROUND))
        curve = [point(numbers)]
        while len(numbers) < RANDOM_POSTS:
            flags = ["--from=jsonl", "--to=jsonl", "--labelled", labelled, "--model", model, "--threads=1"]
            numbers += [post["n"] for post in records(jerga("select", pool, "-n", ROUND, *flags).out)]
            curve.append(point(numbers))
        model.unlink()
        kept.write_text(json.dumps([chance, *curve]))
        return chance, curve

    def row(self, corpus: str) -> list[str]:
        chances, curves = zip(
            *self.pool.map(lambda seed: self.simulate(corpus, seed), range(1, self.seeds + 1)), strict=True
        )
        tokens, goal = (statistics.mean(values) for values in zip(*chances, strict=True))
        mean = [
            (statistics.mean(p[0] for p in points), statistics.mean(p[1] for p in points))
            for points in zip(*curves, strict=True)
        ]

        def saving(curve: list[Point]) -> str:
            needed = tokens_for(goal, curve)
            return "not reached" if needed is None else f"{1 - needed / tokens:.0%}"

        return [
            f"`{corpus}`",
            f"{spread([f1 for _, f1 in chances])} from {tokens:,.0f}",
            "; ".join(f"{f1:.1f} from {count:,.0f}" for count, f1 in mean),
            f"{saving(mean)} ({', '.join(map(saving, curves))})",
        ]


def main() -> None:
    given = options(arguments(__doc__, vectors=False), CORPORA)
    header = ["corpus", "random: F1 from tokens", "`select`, round by round", "fewer tokens (each seed)"]
    table(header, map(Selection(given).row, given.only))


if __name__ == "__main__":
    main()
