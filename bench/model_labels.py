"""Keeps the model-labelled posts of bench/labels, whose convention is docs/entity-types.md.

A labeller gets a sheet, NAME.txt, with a numbered post a line. Its answers are NAME.answers, with a line for each post:
`12: Messi=PER | Buenos Aires=LOC`, or `12:` for a post with no names.

sheets     chooses raw posts, and writes their sheets to FOLDER
check      says what is wrong with the answers in FOLDER
record     stores those answers in bench/labels, as hashes and offsets
agreement  scores the answers for dev posts against their corpora's own labels
posts      writes all the labelled posts, with their text, to FOLDER/model-labelled.jsonl
"""

import hashlib
import json
import random
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from harness import ROOT, arguments, jerga, records, report, table, texts_of, unlabelled

LABELS = ROOT / "bench/labels"
# Posts that a model wrote, so these alone are stored with their text.
WRITTEN = "written"
TYPES = ["PER", "LOC", "ORG", "PRODUCT", "WORK", "EVENT"]
POSTS = {"ar": 1800, "hi-Latn": 1200, "es": 1000, "en": 1000, "fr": 800, "de": 600, "pt": 600, "nl": 600, "tr": 600}
CANDIDATES = 12_000
SHEET = 200
DEV_CORPORA = ["tweebank", "arabic"]

ENGLISH = re.compile(r"\b(the|and|you|with|this|that|for|have|just|love|what|my)\b", re.IGNORECASE)
ARABIC_PREFIXES = re.compile("[وف]?[بلك]?")

Span = tuple[int, int, str]


def digest(post: str) -> str:
    return hashlib.sha256(post.encode()).hexdigest()[:16]


def letters(post: str) -> str:
    """Equal for copies of a post that were tokenized, masked or cut short in different ways."""
    return re.sub(r"[\W\d_]|^rt\b", "", re.sub(r"http\S+|@ ?\w+|\burl\d*|&\w+;", "", post.lower()))[:40]


def corpus_letters(data: Path) -> set[str]:
    """Of every post of every corpus, so that none is learnt from by way of its raw copy."""
    posts = [post for path in data.glob("*/**/*.conll") for post in texts_of(path)]
    posts += [post["text"] for path in data.glob("spans/*/*.jsonl") for post in records(path.read_text())]
    posts += [post["text"] for path in data.glob("links/*.jsonl") for post in records(path.read_text())]
    return set(map(letters, posts))


def choose(data: Path, language: str, taken: set[str], folder: Path) -> list[str]:
    """A quarter each are mixed, in lower case and doubted by the built-in model, where there are that many."""
    distinct = {letters(post): post for post in unlabelled(data, language) if 5 <= len(post.split()) <= 40}
    posts = [post for key, post in distinct.items() if key not in taken and len(post.splitlines()) == 1]
    posts = random.Random(1).sample(posts, min(CANDIDATES, len(posts)))
    (folder / "candidates").write_text("\n".join(posts) + "\n")
    tagged = records(jerga("tag", folder / "candidates", "--from=lines", "--threads=1").out)
    kinds: list[Iterable[str]] = [
        (post for post in posts if language != "en" and len(ENGLISH.findall(post)) >= 2),
        (post for post in posts if post.islower() and language != "ar"),
        (post["text"] for post in tagged if any(entity["score"] < 0.7 for entity in post["entities"])),
    ]
    favoured = [post for kind in kinds for post in islice(kind, POSTS[language] // 4)]
    chosen = list(dict.fromkeys(favoured + posts))[: POSTS[language]]
    return random.Random(1).sample(chosen, len(chosen))


def write_sheet(path: Path, posts: list[str]) -> None:
    path.write_text("".join(f"{number}: {post}\n" for number, post in enumerate(posts, 1)))


def sheets(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    taken = corpus_letters(data)
    for language in POSTS:
        posts = choose(data, language, taken, folder)
        for start in range(0, len(posts), SHEET):
            write_sheet(folder / f"{language}.{1 + start // SHEET}.txt", posts[start : start + SHEET])
    for corpus in DEV_CORPORA:
        write_sheet(folder / f"dev.{corpus}.txt", texts_of(data / f"labelled/{corpus}/dev.conll")[:SHEET])


def stands_alone(post: str, start: int, end: int) -> bool:
    """Whether those letters are whole words, a part of a hashtag or a handle, or a word behind Arabic prefixes."""
    chunk = post[:start].rsplit(" ", 1)[-1]
    before = re.split(r"\W", chunk)[-1]
    if "://" in chunk:
        return False
    if chunk.removesuffix(before).endswith(("#", "@")):
        return end - start > 2 or not post[end : end + 1].islower() and not before[-1:].isupper()
    return bool(ARABIC_PREFIXES.fullmatch(before)) and not post[end : end + 1].isalnum()


def spans_of(post: str, answer: str) -> list[Span]:
    """Each name wherever it stands alone, the longest first. One that never does is glued to a word, as in `yarabi`."""
    names = [pair.strip().rpartition("=")[::2] for pair in answer.split(" | ") if pair.strip()]
    spans: list[Span] = []
    for name, kind in sorted(dict(names).items(), key=lambda pair: -len(pair[0])):
        if kind not in TYPES or not name or name != name.strip("#@ "):
            raise ValueError(f"expected NAME=TYPE with no sign before the name, found {name}={kind}")
        found = [match.span() for match in re.finditer(re.escape(name), post)]
        free = [(start, end) for start, end in found if all(end <= old[0] or old[1] <= start for old in spans)]
        if not free:
            raise ValueError(f"{name} is not in the post, or only inside a longer name")
        spans += [(*place, kind) for place in [place for place in free if stands_alone(post, *place)] or free[:1]]
    return sorted(spans)


def numbered(path: Path) -> dict[str, str]:
    lines = (line.partition(":") for line in path.read_text().split("\n") if line)
    return {number: rest.removeprefix(" ") for number, _, rest in lines}


def answered(folder: Path, pattern: str) -> list[tuple[str, list[Span]]]:
    labelled, faults = [], []
    for path in sorted(folder.glob(f"{pattern}.answers")):
        answers = numbered(path)
        for number, post in numbered(path.with_suffix(".txt")).items():
            try:
                labelled.append((post, spans_of(post, answers[number])))
            except KeyError:
                faults.append(f"{path.name}: post {number} has no line")
            except ValueError as error:
                faults.append(f"{path.name}: post {number}: {error}")
    if faults:
        raise SystemExit("\n".join(faults))
    return labelled


def write_records(path: Path, posts: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(post, ensure_ascii=False, separators=(",", ":")) + "\n" for post in posts))


def record(folder: Path) -> None:
    LABELS.mkdir(exist_ok=True)
    rows = []
    for name in [*POSTS, WRITTEN]:
        labelled = answered(folder, f"{name}.*")
        keys = [{"text": post} if name == WRITTEN else {"sha256": digest(post)} for post, _ in labelled]
        stored = ({**key, "entities": spans} for key, (_, spans) in zip(keys, labelled, strict=True))
        write_records(LABELS / f"{name}.jsonl", stored)
        kinds = [kind for _, spans in labelled for _, _, kind in spans]
        rows.append([f"`{name}`", len(labelled), *map(kinds.count, TYPES)])
    table(["file", "posts", *TYPES], rows)


def agreement(data: Path, folder: Path) -> None:
    """On PER, LOC and ORG. A name counts as its tokens. `tweebank` labels no hashtag or handle, so none counts."""
    rows = []
    for corpus in DEV_CORPORA:
        gold = (data / f"labelled/{corpus}/dev.conll").read_text().strip("\n").split("\n\n")
        lines = []
        for (post, spans), original in zip(answered(folder, f"dev.{corpus}"), gold, strict=False):
            start = 0
            for line in original.split("\n"):
                token = line.split("\t")[0]
                end = start + len(token)
                touching = [span for span in spans if span[0] < end and start < span[1]]
                is_counted = touching and not (corpus == "tweebank" and token.startswith(("#", "@")))
                tag = f"{'I' if touching[0][0] < start else 'B'}-{touching[0][2]}" if is_counted else "O"
                lines.append(f"{line}\t{tag}")
                start = end + 1
            assert start == len(post) + 1
            lines.append("")
        (folder / "compared.conll").write_text("\n".join(lines))
        others = ",".join(f"{kind}=O" for kind in ["MISC", *TYPES[3:]])
        scores = report("eval", folder / "compared.conll", "--predicted-column=3", f"--map-labels=PERS=PER,{others}")
        figures = (f"{100 * scores[name]:.1f}" for name in ["precision", "recall", "f1"])
        rows.append([f"`{corpus}`", scores["support"], *figures])
    table(["dev posts", "entities", "precision", "recall", "F1"], rows)


def with_texts(data: Path, folder: Path) -> Path:
    posts = records((LABELS / f"{WRITTEN}.jsonl").read_text())
    for language in POSTS:
        texts = {digest(post): post for post in unlabelled(data, language)}
        stored = records((LABELS / f"{language}.jsonl").read_text())
        posts += [{"text": texts[post["sha256"]], "entities": post["entities"]} for post in stored]
    path = folder / "model-labelled.jsonl"
    write_records(path, posts)
    return path


def main() -> None:
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("work", choices=["sheets", "check", "record", "agreement", "posts"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", default="*", help="the one to check, such as ar.3")
    given = parser.parse_args()
    if given.work == "check":
        print(f"{len(answered(given.folder, given.sheet))} posts, and nothing is wrong")
    elif given.work == "record":
        record(given.folder)
    elif given.work == "posts":
        with_texts(given.data, given.folder)
    else:
        {"sheets": sheets, "agreement": agreement}[given.work](given.data, given.folder)


if __name__ == "__main__":
    main()
