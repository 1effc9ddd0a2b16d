"""Times jerga and its peers in turns, on the same posts and cores, and prints the tables of docs/results/speed.md.

The recipes' models learn from `tweebank`, and are kept in --models. `models` only makes them; the other parts need an
idle machine. Tagging is timed from a file of distinct raw posts to one of entities, with a cold word cache. No side's
loading is counted. It needs spaCy's pipelines en_core_web_lg and xx_ent_wiki_sm.
"""

import json
import os
import random
import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import JERGA, ROOT, Ran, arguments, cores, jerga, middle, peer, raw_posts, run, table, tagging
from peers import read, write
from runs import Runs, options

LABELS = ["LOC", "MISC", "ORG", "PER"]
# How many posts a model tags, by its speed.
MANY_POSTS = 20_000
SOME_POSTS = 10_000
FEW_POSTS = 400
TUNED_POSTS = 96
ENCODER_LAYERS = 9
SPACY_MODELS = ["en_core_web_lg", "xx_ent_wiki_sm"]
BERT_MODEL = "dslim/bert-base-NER"
# The widths of each recipe's fixed tables, and the languages of those that are word vectors.
TABLES = {"embedding-attention": ([300, 300], ["en", "es"]), "fast": ([527], []), "blstm-cnn": ([300], ["en"])}

# Words a second, and peak megabytes.
Trial = Callable[[], tuple[float, float]]


def example(crate: str, name: str, *command: object) -> str:
    """What one of a crate's examples prints."""
    cargo = ["cargo", "run", "--release", f"--manifest-path={ROOT}/crates/{crate}/Cargo.toml", f"--example={name}"]
    return run(*cargo, "--", *command).out


def saved_rates(folder: Path) -> dict[str, float]:
    """The words a second of each system in the parts `small` and `large`, as they were last run."""
    files = (json.loads((folder / f"rates-{title}.json").read_text()) for title in ["small", "large"])
    return {name: rate for file in files for name, rate in file.items()}


def rate(words: int, name: str, *command: object) -> tuple[float, float]:
    ran = peer(name, *command)
    return words / float(ran.out), ran.megabytes


class Speed(Runs):
    vectors: Path
    rounds: int
    earlier: Path | None

    def flags(self, recipe: str) -> list[str]:
        languages = TABLES[recipe][1] if recipe in TABLES else []
        return [f"--recipe={recipe}", *(f"--vectors={self.vectors / language}.bin" for language in languages)]

    def model(self, recipe: str) -> Path:
        # The paper's schedule is for a corpus twenty times as large.
        short = ["--epochs=15", "--set=training.learning_rate=0.004"] if recipe == "embedding-attention" else []
        return self.train(f"tweebank-{recipe}", 1, self.split("tweebank", "train"), *self.flags(recipe), *short)[0]

    def onnx(self) -> Path:
        if not (path := self.folder / "int8.onnx").exists():
            peer("transformer", "export", path, "--layers", ENCODER_LAYERS)
        return path

    def pieces(self) -> Path:
        """Those that the encoder of `multilingual` reads."""
        if not (path := self.folder / "pieces.jsonl").exists():
            model = ROOT / "crates/jerga-multilingual/multilingual.jerga"
            path.write_text(example("jerga-infer", "pieces", model, self.posts(FEW_POSTS)[0]))
        return path

    def earlier_accurate(self) -> Path:
        if not (path := self.folder / "earlier-accurate.jerga").exists():
            run(self.earlier, "train", self.split("tweebank", "train"), "--recipe=accurate", "-o", path)
        return path

    def models(self) -> None:
        self.onnx()
        self.pieces()
        for name in ["fast", "embedding-attention", "accurate"]:
            self.model(name)
        if self.earlier:
            self.earlier_accurate()

    def posts(self, count: int) -> tuple[Path, int]:
        path = self.folder / f"posts-{count}.txt"
        return path, raw_posts(self.data, count, path)

    def tagging(self, posts: Path, words: int, *flags: object, threads: int = 1, program: object = JERGA) -> Trial:
        def trial() -> tuple[float, float]:
            with cores(threads):
                ran = tagging(posts, self.folder / "tagged.jsonl", *flags, "--threads", threads, program=program)
            return words / ran.seconds, ran.megabytes

        return trial

    def theirs(self, count: int, name: str, *command: object) -> Trial:
        posts, words = self.posts(count)
        return cores(1)(partial(rate, words, name, *command, posts, self.folder / "tagged.jsonl"))

    def network(self, work: str, recipe: str, posts: Path, *flags: object) -> Trial:
        """The recipe's network in PyTorch."""
        file, tokens = self.folder / f"{recipe}.toml", self.folder / f"{recipe}-{work}.conll"
        file.write_text(jerga("recipe", recipe).out)
        scheme = "bioes" if recipe == "blstm-cnn" else "bio"
        jerga("convert", posts, *flags, "--to=conll", "--scheme", scheme, "-o", tokens)
        tags = ["O", *(f"{prefix}-{label}" for label in LABELS for prefix in scheme.upper().replace("O", ""))]
        words = sum(len(post) for post, _ in read(tokens))
        return cores(1)(
            partial(rate, words, "lstm", work, file, tokens, "--tables", *TABLES[recipe][0], "--tags", *tags)
        )

    def race(self, title: str, ours: dict[str, Trial], theirs: dict[str, Trial]) -> None:
        """Prints each side's rate and memory, and the ratio of each of ours to each of theirs, round by round."""
        rounds = [{name: trial() for name, trial in (ours | theirs).items()} for _ in range(self.rounds)]

        def row(name: str) -> list[str]:
            rates, sizes = zip(*(results[name] for results in rounds), strict=True)
            ratios = ([results[own][0] / results[name][0] for results in rounds] for own in ours)
            return [
                name,
                middle(rates, ",.0f"),
                f"{max(sizes):,.0f}",
                *(middle(each, ".2f") if name in theirs else "" for each in ratios),
            ]

        table([title, "words a second", "MB", *(f"{own}, times as fast" for own in ours)], map(row, rounds[0]))
        medians = {name: statistics.median(results[name][0] for results in rounds) for name in rounds[0]}
        (self.folder / f"rates-{title}.json").write_text(json.dumps(medians))

    def small(self) -> None:
        posts = self.posts(MANY_POSTS)
        ours = {"`built-in`": self.tagging(*posts), "`fast`": self.tagging(*posts, "--model", self.model("fast"))}
        theirs = {f"spaCy {name}": self.theirs(MANY_POSTS, "spacy_ner", "tag", name) for name in SPACY_MODELS}
        self.race("small", ours, theirs)

    def attention(self) -> None:
        name, (posts, words) = "embedding-attention", self.posts(SOME_POSTS)
        ours = self.tagging(posts, words, "--model", self.model(name))
        self.race("attention", {f"`{name}`": ours}, {"PyTorch": self.network("tag", name, posts, "--from=lines")})

    def large(self) -> None:
        posts, words = self.posts(FEW_POSTS)
        ours = {
            "`multilingual`": self.tagging(posts, words, "--model=multilingual"),
            "`multilingual --cascade`": self.tagging(posts, words, "--model=multilingual", "--cascade"),
            "`accurate`": self.tagging(posts, words, "--model", self.model("accurate")),
        }
        theirs: dict[str, Trial] = {
            "ONNX Runtime": cores(1)(partial(rate, words, "transformer", "time-onnx", self.onnx(), self.pieces())),
            BERT_MODEL: self.theirs(FEW_POSTS, "transformer", "--model", BERT_MODEL, "tag"),
        }
        self.race("large", ours, theirs)

    def releases(self) -> None:
        """Against the release that --earlier names. These rounds are short, so there can be many."""
        if not self.earlier:
            print("No release was raced: pass --earlier.\n")
            return
        many, few = self.posts(MANY_POSTS), self.posts(FEW_POSTS)
        earlier = self.tagging(*many, program=self.earlier)
        self.race("releases small", {"`built-in`": self.tagging(*many)}, {"the earlier `built-in`": earlier})
        ours = {
            "`multilingual`": self.tagging(*few, "--model=multilingual"),
            "`multilingual --cascade`": self.tagging(*few, "--model=multilingual", "--cascade"),
        }
        earlier = self.tagging(*few, "--model", self.earlier_accurate(), program=self.earlier)
        self.race("releases large", ours, {"the earlier `accurate`": earlier})

    def threads(self) -> None:
        for model, count in [("built-in", 5 * MANY_POSTS), ("multilingual", FEW_POSTS)]:
            one, two = (self.tagging(*self.posts(count), "--model", model, threads=threads) for threads in [1, 2])
            self.race(f"threads {model}", {"two threads": two}, {"one": one})

    def repeats(self) -> None:
        """The same posts four times each, in random order."""
        for model, count in [("built-in", MANY_POSTS), ("multilingual", FEW_POSTS)]:
            (posts, words), repeated = self.posts(count), self.folder / "repeated.txt"
            lines = posts.read_bytes().split(b"\n")[:-1] * 4
            random.Random(1).shuffle(lines)
            repeated.write_bytes(b"\n".join(lines) + b"\n")
            ours = {"repeated": self.tagging(repeated, 4 * words, "--model", model)}
            self.race(f"repeats {model}", ours, {"distinct": self.tagging(posts, words, "--model", model)})

    def epoch(self, recipe: str, posts: Path) -> Trial:
        """The rate of the second epoch."""
        flags = [*self.flags(recipe), "--epochs=2", "--set=training.frequent_words=1000", *self.common]

        @cores(1)
        def trial() -> tuple[float, float]:
            ran = jerga("train", posts, *flags, "-o", self.folder / "timed.jerga")
            return float(re.findall(r"([\d,]+) words/s", ran.err)[-1].replace(",", "")), ran.megabytes

        return trial

    def training(self) -> None:
        posts = self.split("tweebank", "train")
        for recipe in TABLES:
            self.race(
                f"training {recipe}",
                {"jerga": self.epoch(recipe, posts)},
                {"PyTorch": self.network("train", recipe, posts)},
            )

    def tuning(self) -> None:
        posts, path = read(self.split("tweebank", "train"))[:TUNED_POSTS], self.folder / "tuned.conll"
        write(path, posts)
        theirs = cores(1)(partial(rate, sum(len(words) for words, _ in posts), "transformer", "time-training", path))
        self.race("training finetune", {"jerga": self.epoch("finetune", path)}, {"PyTorch": theirs})

    def start(self) -> None:
        """Whole processes, with their files in the page cache."""
        text = "vamos a Miami"
        commands: dict[str, Callable[[], Ran]] = {
            "jerga": lambda: jerga("tag", "--text", text),
            "spaCy": lambda: run(sys.executable, "-c", f"import spacy; spacy.load({SPACY_MODELS[0]!r})({text!r})"),
        }
        with cores(1):
            rounds = [{name: command() for name, command in commands.items()} for _ in range(self.rounds)]
        ratio = middle([results["spaCy"].seconds / results["jerga"].seconds for results in rounds], ".0f")
        rows = (
            [
                name,
                middle([1000 * results[name].seconds for results in rounds], ",.0f"),
                round(max(results[name].megabytes for results in rounds)),
            ]
            for name in commands
        )
        table(["start to first result", "ms", "MB"], [*rows, ["times as fast", ratio, ""]])

    def peak(self) -> None:
        """Needs the rates of `small` and `large`."""
        from operations import of_built_in, of_encoder

        floats, peak = map(float, cores(1)(example)("jerga-kernels", "peak").split())
        print(f"The peak, in billions of operations a second: {floats / 1e9:.0f} in f32, {peak / 1e9:.0f} in int8.\n")
        rates = saved_rates(self.folder)
        counts = {
            "`built-in`": of_built_in(self.posts(MANY_POSTS)[0]),
            "`multilingual`": of_encoder(self.pieces(), ENCODER_LAYERS) / self.posts(FEW_POSTS)[1],
        }
        table(
            ["model", "million operations a word", "share of the int8 peak"],
            ([name, f"{count / 1e6:.2f}", f"{count * rates[name] / peak:.0%}"] for name, count in counts.items()),
        )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--earlier", type=Path, help="the jerga command of an earlier release, to race as a peer")
    parts = ["small", "attention", "large", "releases", "threads", "repeats", "start"]
    given = options(parser, ["models", *parts, "training", "tuning", "peak"])
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    speed = Speed(given)
    speed.vectors, speed.rounds, speed.earlier = given.vectors, given.rounds, given.earlier
    for name in given.only:
        getattr(speed, name)()


if __name__ == "__main__":
    main()
