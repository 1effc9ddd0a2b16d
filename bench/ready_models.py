"""Rebuilds the ready models, and prints the tables of docs/results/ready-models.md.

Models are kept in --models, and a run that is there already is not repeated. `multilingual` and `built-in` each write
a model into its crate, and the next `cargo build` puts that in the program.
"""

import argparse
import json
import random
import shutil
import statistics
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from harness import (
    ROOT,
    Tagged,
    arguments,
    jerga,
    records,
    report,
    table,
    tagged_posts,
    tagging,
    texts_of,
    unlabelled,
    write_tagged,
)
from model_labels import corpus_letters, letters, with_texts
from open_corpora import UNKNOWN, posts_of
from runs import Runs, figure, options

RECIPES = ROOT / "bench/recipes"
ENCODER = "FacebookAI/xlm-roberta-base"
MULTICONER = ["multiconer2-en", *(f"multiconer-{language}" for language in ["en", "es", "de", "nl", "tr"])]
# How many training posts of each open corpus `multilingual` learns from. The encoder's time sets these limits.
TEACHER_POSTS: dict[str, int | None] = {
    **dict.fromkeys(["tweebank", "wnut17", "wojood"]),
    **{"btc": 3500, "xlime-es": 3000, "xlime-it": 2500, "parstwiner": 1500, "nergrit": 1000},
    **dict.fromkeys(MULTICONER, 1500),
}
THAI_POSTS = 300
# The same for `built-in`, which needs no encoder to learn from them.
STUDENT_POSTS: dict[str, int | None] = {
    **dict.fromkeys(["tweebank", "wnut17", "wojood", "btc", "xlime-es", "xlime-it", "nergrit"]),
    "parstwiner": 3000,
    **dict.fromkeys(MULTICONER, 1500),
}
# The teacher labels this many raw posts for each share of a language.
# No raw post in Italian, Indonesian or Persian is open.
SHARE = 4500
SHARES = {"en": 8, "es": 8, "ar": 4, "hi-Latn": 1, "fr": 1, "de": 1, "pt": 1, "nl": 1, "tr": 1}
LANGUAGES = ["en", "es", "pt", "fr", "it", "de", "nl", "tr", "id", "ar", "fa", "hi-Latn"]
READ_POSTS = 2000
CASCADE_POSTS = 300
# The dev splits that the bias towards recall and the scores' calibration are chosen on.
DEV_POSTS = {"calcs-engspa": None, "arabic": None, "narabizi": None, "uner-pt": 400}

MODELS = ["built-in", "multilingual"]
MAIN_TYPES = ["PER", "LOC", "ORG"]
OTHER_TYPES = ["PRODUCT", "WORK", "EVENT"]
OWN_NAMES = {"PERS": "PER", "PROD": "PRODUCT", "TITLE": "WORK"}
UNSEEN = {
    "calcs-engspa": "English and Spanish, mixed",
    "arabic": "Arabic",
    "narabizi": "Arabic and French, in Latin script",
    "pud-en": "edited English",
    "pud-de": "edited German",
    "pud-pt": "edited Portuguese",
}
LEARNT = {
    **dict.fromkeys(["btc", "tweebank", "wnut17"], "English"),
    **{"xlime-es": "Spanish", "xlime-it": "Italian", "nergrit": "Indonesian", "parstwiner": "Persian"},
    **{"multiconer-nl": "Dutch", "multiconer-tr": "Turkish"},
}


class Builder(Runs):
    def __init__(self, given: argparse.Namespace) -> None:
        super().__init__(given)
        # One model is trained at a time, so it gets all the threads.
        self.common = [f"--threads={given.jobs}", f"--cache={self.folder / 'cache'}"]

    def gold(self, sizes: dict[str, int | None]) -> list[Path]:
        """A file for each corpus, so that training knows which types each was labelled for."""
        return [
            write_tagged(self.folder / f"open-{corpus}-{most}.conll", posts_of(self.data, corpus, most=most))
            for corpus, most in sizes.items()
        ]

    def thai(self) -> Path:
        """The only open corpus in a script without spaces."""
        types = {"PERSON": "PER", "LOCATION": "LOC", "ORGANIZATION": "ORG"}
        posts = records((self.data / "spans/thai-ner/train.jsonl").read_text())[:THAI_POSTS]
        for post in posts:
            names = (name for name in post["entities"] if name["label"] in types)
            post["entities"] = [name | {"label": types[name["label"]]} for name in names]
        path = self.folder / "open-thai-ner.jsonl"
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        return path

    def dev(self) -> Path:
        """No hashtag is scored, since these corpora disagree on them."""

        def without_hashtags(post: Tagged) -> Tagged:
            return [(token, UNKNOWN if token.startswith("#") else tag) for token, tag in post]

        posts = (post for corpus, most in DEV_POSTS.items() for post in posts_of(self.data, corpus, "dev", most))
        return write_tagged(self.folder / "unseen-dev.conll", map(without_hashtags, posts))

    def teacher(self, *, with_model_labels: bool = True) -> Path:
        """The model-labelled posts follow the convention best, so they count twice."""
        own = [with_texts(self.data, self.folder)] * 2 if with_model_labels else []
        flags = ["--dev", self.dev(), "--recipe", RECIPES / "multilingual.toml", "--input-offsets=chars"]
        name = "multilingual.jerga" if with_model_labels else "open-corpora-only.jerga"
        posts = [*own, *self.gold(TEACHER_POSTS), self.thai()]
        return self.made(name, "train", *posts, *flags, "--link-encoder", *self.common)

    def multilingual(self) -> None:
        shutil.copy(self.teacher(), ROOT / "crates/jerga-multilingual/multilingual.jerga")

    def raw(self) -> list[Path]:
        """A file for each share. No post of any corpus is in them, nor any that `names` reads."""
        taken = corpus_letters(self.data) | set(map(letters, self.posts_to_read()))
        files = []
        for language, shares in SHARES.items():
            distinct = {letters(post): post for post in unlabelled(self.data, language)}
            posts = [post for key, post in distinct.items() if key and key not in taken]
            for share in range(shares):
                files.append(self.folder / f"raw-{language}-{share}.txt")
                files[-1].write_text("\n".join(posts[share::shares]) + "\n")
        return files

    def posts_to_read(self, languages: Iterable[str] = LANGUAGES) -> list[str]:
        """Raw posts that no model has learnt from."""
        learnt = {post["text"] for post in records(with_texts(self.data, self.folder).read_text())}
        posts = []
        for language in languages:
            unseen = [post for post in dict.fromkeys(unlabelled(self.data, language)) if post and post not in learnt]
            posts += random.Random(2).sample(unseen, READ_POSTS)
        return posts

    def student(self) -> Path:
        raw = [f"--unlabelled={path}" for path in self.raw()]
        gold = [f"--train={path}" for path in [*[with_texts(self.data, self.folder)] * 2, *self.gold(STUDENT_POSTS)]]
        flags = [
            "--dev",
            self.dev(),
            "--recipe",
            RECIPES / "built-in.toml",
            f"--encoder={ENCODER}",
            "--input-offsets=chars",
            *self.common,
        ]
        return self.made(
            "built-in.jerga", "distill", self.teacher(), *raw, f"--max-posts={SHARE * len(raw)}", *gold, *flags
        )

    def built_in(self) -> None:
        shutil.copy(self.student(), ROOT / "crates/jerga/built-in.jerga")


class Scorer(Builder):
    def scores_of(self, gold: Path, model: object, *flags: object) -> Any:
        return report("eval", gold, "--model", model, *flags, *self.common)

    def unseen(
        self,
        corpus: str,
        model: object,
        *flags: str,
        types: list[str] = MAIN_TYPES,
        split: str = "",
        handles: bool = True,
    ) -> Any:
        """A corpus keeps its own conventions, and loses only its other types. `arabic` labels hashtags and handles."""
        path = self.split(corpus, split or self.scored)
        labels = {tag[2:] for post in tagged_posts(path) for _, tag in post if tag != "O"}
        renamed = {label: OWN_NAMES.get(label, label) for label in labels}
        mapping = ",".join(f"{old}={new if new in types else 'O'}" for old, new in renamed.items())
        signs = ["--handles"] * handles if corpus == "arabic" else ["--no-hashtags"]
        return self.scores_of(path, model, f"--map-labels={mapping}", f"--types={','.join(types)}", *signs, *flags)

    def learnt(self, corpus: str, model: object, *, types: list[str] = MAIN_TYPES) -> Any:
        """In the convention of its training posts, but that no hashtag or handle is a name."""

        def kept(post: Tagged) -> Tagged:
            tags = ["O" if tag[2:] not in types or token[0] in "#@" else tag for token, tag in post]
            return [(token, tag) for (token, _), tag in zip(post, tags, strict=True)]

        gold = write_tagged(self.folder / "gold.conll", map(kept, posts_of(self.data, corpus, self.scored)))
        return self.scores_of(gold, model, f"--types={','.join(types)}", "--no-hashtags")

    def score(self) -> None:
        def row(corpus: str, language: str, scores: list[Any], types: list[str] = MAIN_TYPES) -> list[object]:
            by_type = (" / ".join(f"{100 * one['types'][label]['f1']:.0f}" for label in types) for one in scores)
            return [f"`{corpus}`", language, scores[0]["support"], *(figure([one]) for one in scores), *by_type]

        header = [
            "split",
            "language",
            "names",
            "`built-in`",
            "`multilingual`",
            "`built-in` by type",
            "`multilingual` by type",
        ]
        unseen = {
            corpus: [self.unseen(corpus, model) for model in MODELS]
            for corpus in UNSEEN
            if self.split(corpus, self.scored).exists()
        }
        no_handles = [self.unseen("arabic", model, handles=False) for model in MODELS]
        other_types = [self.unseen("calcs-engspa", model, types=OTHER_TYPES) for model in MODELS]
        rows = [row(corpus, UNSEEN[corpus], scores) for corpus, scores in unseen.items()]
        table(
            header,
            [
                *rows,
                row("arabic", "without `--handles`", no_handles),
                row("calcs-engspa", "its PRODUCT, WORK and EVENT", other_types, OTHER_TYPES),
            ],
        )
        table(
            header,
            (
                row(corpus, language, [self.learnt(corpus, model) for model in MODELS])
                for corpus, language in LEARNT.items()
            ),
        )
        self.calibration(list(unseen.values()))

    def calibration(self, scores: list[list[Any]]) -> None:
        """Over all the corpora that were not learnt from."""

        def right(model: int, tenths: range) -> str:
            bins = [one[model]["calibration"]["bins"][tenth] for one in scores for tenth in tenths]
            count = sum(one["predicted"] for one in bins)
            return f"{100 * sum(one['correct'] for one in bins) / count:.0f}% of {count}" if count else "none"

        bands = {
            "0.3 to 0.5": range(3, 5),
            "0.5 to 0.7": range(5, 7),
            "0.7 to 0.9": range(7, 9),
            "over 0.9": range(9, 10),
        }
        table(
            ["right, of those scored", *bands],
            ([f"`{name}`", *(right(model, band) for band in bands.values())] for model, name in enumerate(MODELS)),
        )

    def hashtags(self) -> None:
        """`hashset` has no types, and mostly marks each word of a name apart. A word is found if a name covers it."""
        posts = records((self.data / "hashtags/hashset.jsonl").read_text())
        path = self.folder / "hashset.txt"
        path.write_text("".join(post["text"] + "\n" for post in posts))

        def recall(model: str) -> str:
            tagged = records(jerga("tag", path, "--model", model, "--types=all").out)
            found = [
                any(own["start"] <= name["start"] and name["end"] <= own["end"] for own in result["entities"])
                for post, result in zip(posts, tagged, strict=True)
                for name in post["entities"]
            ]
            return f"{100 * statistics.mean(found):.1f}% of {len(found)}"

        table(["", "names found in hashtags"], ([f"`{model}`", recall(model)] for model in MODELS))

    def model_labels(self) -> None:
        """Always on dev."""
        models = [self.teacher(with_model_labels=False), self.teacher()]
        rows = [
            [f"`{corpus}`", *(figure([self.unseen(corpus, model, split="dev")]) for model in models)]
            for corpus in list(DEV_POSTS)[:3]
        ]
        others = (figure([self.unseen("calcs-engspa", model, types=OTHER_TYPES, split="dev")]) for model in models)
        table(
            ["`multilingual`, dev F1", "open corpora alone", "with the model-labelled posts"],
            [*rows, ["`calcs-engspa`, the other three types", *others]],
        )

    def names(self) -> None:
        """Prints the 30 commonest names that each model finds in raw posts, to be read."""
        for language in LANGUAGES:
            path = self.folder / "read.txt"
            path.write_text("\n".join(self.posts_to_read([language])) + "\n")
            for model in MODELS:
                tagged = records(jerga("tag", path, "--from=lines", "--model", model, self.common[0]).out)
                found = Counter(name["text"] for post in tagged for name in post["entities"])
                print(f"{language}, {model}:", " | ".join(name for name, _ in found.most_common(30)), flush=True)

    def cascade(self) -> None:
        """The speeds in it need an idle machine."""

        def row(corpus: str) -> list[object]:
            path = self.folder / "cascade.txt"
            path.write_text("\n".join(texts_of(self.split(corpus, self.scored))[:CASCADE_POSTS]) + "\n")
            timed = partial(tagging, path, self.folder / "timed.jsonl", "--model=multilingual", "--threads=1")
            plain, fast = timed().seconds, timed("--cascade").seconds
            scores = (self.unseen(corpus, "multilingual", *flags, handles=False) for flags in [[], ["--cascade"]])
            return [f"`{corpus}`", *(figure([one]) for one in scores), f"{plain / fast:.1f}"]

        corpora = [corpus for corpus in UNSEEN if self.split(corpus, self.scored).exists()]
        table(["`multilingual`", "F1", "with `--cascade`", "times as fast"], map(row, corpora))

    def against(self, other: Path) -> None:
        """`built-in` beside another model file, such as that of the last release."""
        models: list[object] = ["built-in", other]
        rows = [[f"`{name}`", *(figure([self.unseen(name, model)]) for model in models)] for name in UNSEEN]
        rows += [[f"`{name}`", *(figure([self.learnt(name, model)]) for model in models)] for name in LEARNT]
        table(["", "`built-in`", other.name], rows)


def main() -> None:
    parts = ["multilingual", "built-in", "score", "hashtags", "model-labels", "names", "cascade"]
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("--against", type=Path, help="only compare the built-in model with this model file")
    given = options(parser, parts)
    if given.against:
        return Scorer(given).against(given.against)
    for name in given.only:
        getattr(Scorer(given), name.replace("-", "_"))()


if __name__ == "__main__":
    main()
