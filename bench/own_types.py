"""Trains taggers of a user's own types from few posts, and prints the tables of docs/results/own-types.md.

Models are kept in --models, and a run that is there already is not repeated. --seeds is the number of samples of posts.
`time` needs an idle machine.
"""

import csv
import json
import random
import statistics
from collections import Counter
from pathlib import Path

from harness import Tagged, arguments, jerga, records, report, spread, table, tagged_posts, text_of, write_tagged
from runs import Runs, figure, options

# The ready models learnt from none of these.
UNSEEN = ["calcs-engspa", "arabic", "narabizi", "uner-pt"]
SIZES = [30, 100, 300]
FIELDS = ["crossner-ai", "crossner-politics", "crossner-science"]
NEW_TYPES = ["PROD", "TITLE"]
OTHER_TYPES = ["PER", "LOC", "ORG", "GROUP", "EVENT", "TIME", "OTHER"]
ROUND = 60
PLANTED = 30
# An estimate is not needed where there is a test split, and a linked model is quick to save.
QUICK = ["--set=training.estimate_folds=0", "--link-encoder"]


def removing(labels: list[str]) -> str:
    return "--map-labels=" + ",".join(f"{label}=O" for label in labels)


def names_in(post: Tagged) -> list[tuple[str, str]]:
    names: list[tuple[str, str]] = []
    for token, tag in post:
        if tag.startswith("B-"):
            names.append((token, tag[2:]))
        elif tag.startswith("I-"):
            names[-1] = (f"{names[-1][0]} {token}", names[-1][1])
    return names


class OwnTypes(Runs):
    def f1(self, name: str, gold: Path, *flags: object, scoring: str = "--threads=1") -> float:
        """That of a model that is trained with `flags`. It is kept, so the model is scored once."""
        kept = self.folder / f"{name}.{gold.stem}.json"
        if not kept.exists():
            model = self.made(f"{name}.jerga", "train", *flags, *self.common)
            kept.write_text(json.dumps(report("eval", gold, "--model", model, scoring, self.common[1])))
        return 100 * float(json.loads(kept.read_text())["f1"])

    def both(self, corpus: str, size: int | None, draws: int) -> list[list[float]]:
        """The scores of the default, and of `--init none`, on the same samples."""
        gold = self.split(corpus, self.scored)

        def one(start: str, draw: int) -> float:
            init = ["--init=none"] if start == "none" else []
            posts = [self.sample(corpus, size, draw), f"--seed={draw + 1}"]
            return self.f1(f"{corpus}-{size}-{draw}-{start}", gold, *posts, *init, *QUICK)

        return [[one(start, draw) for draw in range(draws)] for start in ["ready", "none"]]

    def curves(self) -> None:
        scores = {corpus: [self.both(corpus, size, self.seeds) for size in SIZES] for corpus in UNSEEN}
        rows = [
            [f"`{corpus}`", *(" against ".join(map(spread, pair)) for pair in row)] for corpus, row in scores.items()
        ]
        gains = (
            [statistics.mean(ready) - statistics.mean(none) for ready, none in column]
            for column in zip(*scores.values(), strict=True)
        )
        table(["posts", *map(str, SIZES)], [*rows, ["mean gain", *(f"{statistics.mean(gain):.1f}" for gain in gains)]])

    def fields(self) -> None:
        table(
            ["all posts", "default", "`--init none`"],
            ([f"`{name}`", *map(spread, self.both(name, None, 1))] for name in FIELDS),
        )

    def beside(self) -> None:
        """Adds a type from 300 posts of `calcs-engspa`, and scores the ready model's three main types there."""
        gold, others = self.split("calcs-engspa", self.scored), [*NEW_TYPES, *OTHER_TYPES]
        only_old = [removing(others[:2] + others[5:]), "--types=PER,LOC,ORG", "--no-hashtags"]
        only_new = [removing([label for label in others if label != "TITLE"])]
        posts = [
            post
            for post in tagged_posts(self.split("calcs-engspa", "train"))
            if any(tag == "B-TITLE" for _, tag in post)
        ]
        train = write_tagged(self.folder / "titles.conll", posts[:100] + tagged_posts(self.sample("calcs-engspa", 200)))
        rows = []
        for ready in ["built-in", "multilingual"]:
            link = QUICK if ready == "multilingual" else QUICK[:1]
            model = self.made(
                f"beside-{ready}.jerga", "train", train, f"--init={ready}", *only_new, *link, *self.common
            )
            old = [figure(self.scores(gold, [one], *only_old)) for one in [Path(ready), model]]
            rows.append([f"`--init {ready}`", *old, figure(self.scores(gold, [model], *only_new, "--types=TITLE"))])
        table(["", "PER, LOC and ORG before", "after", "the new type"], rows)

    def sources(self) -> None:
        def scores(corpus: str, name: str, *flags: object) -> list[float]:
            gold = self.split(corpus, self.scored)
            samples = (
                [self.sample(corpus, 500, draw), "--recipe=fast", "--link-encoder"] for draw in range(self.seeds)
            )
            return [self.f1(f"{corpus}-fast-{name}-{draw}", gold, *posts, *flags) for draw, posts in enumerate(samples)]

        source = f"--source={self.split('btc', 'train')}"
        rows = (
            [f"`{name}`", spread(scores(name, "alone")), spread(scores(name, "btc", source))]
            for name in ["xlime-es", "xlime-it"]
        )
        table(["`fast`, 500 posts", "alone", "`--source btc`"], rows)

    def paper_source(self) -> None:
        """`blstm-cnn` shares only its character layers. Its vectors come from few raw posts, or it has none."""
        few = self.made("it.bin", "vectors", "train", self.data / "unlabelled/it.txt.gz", "--threads=1")
        gold, source = self.split("xlime-it", self.scored), f"--source={self.split('btc', 'train')}"

        def scores(size: int, vectors: bool, *flags: object) -> str:
            name = f"paper-{size}-{vectors}-{len(flags)}"
            given = ["--recipe=blstm-cnn", *([f"--vectors={few}"] if vectors else []), *flags]
            return spread(
                [
                    self.f1(f"{name}-{draw}", gold, self.sample("xlime-it", size, draw), *given)
                    for draw in range(self.seeds)
                ]
            )

        rows = (
            [size, "from 10,000 posts" if vectors else "none", scores(size, vectors), scores(size, vectors, source)]
            for size in [300, 1000]
            for vectors in [True, False]
        )
        table(["`xlime-it` posts", "vectors", "alone", "`--source btc`"], rows)

    def label_round(self, name: str, gold: dict[str, Tagged], *flags: object) -> Path:
        """Has `select` write a sheet, and fills it in from the corpus as a person would."""
        sheet = self.folder / f"{name}.csv"
        if not sheet.exists():
            picked = records(
                jerga("select", self.folder / "raw.txt", "--from=lines", "--to=jsonl", *flags, *self.common).out
            )
            with sheet.open("w", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["text", *NEW_TYPES, "done"])
                for text in (post["text"] for post in picked):
                    names = {name.lower(): (name, label) for name, label in names_in(gold[text]) if ";" not in name}
                    cells = ("; ".join(name for name, own in names.values() if own == label) for label in NEW_TYPES)
                    writer.writerow([text, *cells, "x"])
        return sheet

    def listed(self, sheets: list[Path], gold: Path) -> float:
        """The F1 of tagging exactly the names that were labelled, in any case."""
        rows = (row for sheet in sheets for row in csv.DictReader(sheet.read_text().splitlines()))
        names = {name.lower(): label for row in rows for label in NEW_TYPES for name in row[label].split("; ") if name}
        path = self.folder / "labelled-names.tsv"
        path.write_text("".join(f"{name}\t{label}\n" for name, label in names.items()))
        flags = [removing([*OTHER_TYPES, "PRODUCT", "WORK"]), f"--always={path}", "--no-hashtags"]
        return 100 * float(report("eval", gold, *flags)["f1"])

    def rounds(self) -> None:
        """A train split stands for the raw posts. The seeds are drawn from its 30 commonest names of each type."""
        posts = {text_of(post): post for post in tagged_posts(self.split("calcs-engspa", "train"))}
        (self.folder / "raw.txt").write_text("\n".join(posts) + "\n")
        counts = Counter(name for post in posts.values() for name in names_in(post))
        gold, scoring = self.split("calcs-engspa", self.scored), removing(OTHER_TYPES)
        results = []
        for draw in range(self.seeds):
            seeds = self.folder / f"seeds-{draw}.tsv"
            commonest = ([name for name, _ in counts.most_common() if name[1] == label][:30] for label in NEW_TYPES)
            seeds.write_text(
                "".join(
                    f"{name}\t{label}\n" for names in commonest for name, label in random.Random(draw).sample(names, 5)
                )
            )
            first = self.label_round(f"round-1-{draw}", posts, f"--like={seeds}", f"-n{ROUND}")
            model = self.made(f"round-1-{draw}.jerga", "train", first, *QUICK, *self.common)
            second = self.label_round(f"round-2-{draw}", posts, f"--model={model}", f"--labelled={first}", f"-n{ROUND}")
            at_random = [self.sample("calcs-engspa", 2 * ROUND, draw), scoring, *QUICK]
            results.append(
                [
                    self.f1(f"round-1-{draw}", gold, scoring=scoring),
                    self.f1(f"round-2-{draw}", gold, first, second, *QUICK, scoring=scoring),
                    self.f1(f"random-{draw}", gold, *at_random, scoring=scoring),
                    self.listed([first, second], gold),
                ]
            )
        names = [
            "one round of 60, with `--like`",
            "and a second, with that model",
            "120 random posts",
            "a list of the names labelled",
        ]
        table(["", "F1"], zip(names, map(spread, zip(*results, strict=True)), strict=True))

    def wrong_labels(self) -> None:
        posts, chance = tagged_posts(self.split("tweebank", "train")), random.Random(1)
        starts = [
            (number, place) for number, post in enumerate(posts) for place, (_, tag) in enumerate(post) if tag[0] == "B"
        ]
        lines = set()
        for number, start in chance.sample(starts, PLANTED):
            post = posts[number]
            wrong = chance.choice([label for label in ["PER", "LOC", "ORG", "MISC"] if label != post[start][1][2:]])
            for place in range(start, len(post)):
                if place > start and post[place][1][0] != "I":
                    break
                post[place] = (post[place][0], post[place][1][:2] + wrong)
                lines.add(sum(len(earlier) + 1 for earlier in posts[:number]) + place + 1)
        path = write_tagged(self.folder / "planted.conll", posts)
        model = self.made("planted.jerga", "train", path, "--link-encoder", *self.common)

        def found(*flags: object) -> int:
            doubts = report("check", path, "--fail-on=never", *flags)["doubts"]
            return sum(doubt["place"]["line"] in lines for doubt in doubts)

        rows = [
            ["`check --folds 3`", found("--folds=3", *self.common)],
            ["`check --model`, trained on those posts", found("--model", model)],
        ]
        table(["", f"of {PLANTED} wrong types, among the first 20"], rows)

    def time(self) -> None:
        """On two threads, with nothing in the cache of states."""
        flags = ["--threads=2", "--cache-size=0", f"--cache={self.folder / 'none'}", "-o", self.folder / "timed.jerga"]
        ran = jerga("train", self.sample("uner-pt", 100), *flags)
        table(["posts", "seconds, with the estimate", "MB"], [[100, round(ran.seconds), round(ran.megabytes)]])


def main() -> None:
    parts = ["curves", "fields", "beside", "sources", "paper_source", "rounds", "wrong_labels", "time"]
    given = options(arguments(__doc__, vectors=False), parts)
    for name in given.only:
        getattr(OwnTypes(given), name)()


if __name__ == "__main__":
    main()
