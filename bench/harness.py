"""What the benchmarks share: running jerga, measuring a process, and printing tables."""

import argparse
import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JERGA = os.environ.get("JERGA", str(ROOT / "target/release/jerga"))

# A post's tokens, each with its tag.
Tagged = list[tuple[str, str]]


@dataclass
class Ran:
    status: int
    out: str
    err: str
    seconds: float
    megabytes: float


def arguments(description: str | None, *, vectors: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder that docs/results/data.md describes")
    if vectors:
        parser.add_argument("vectors", type=Path, help="a folder with en.bin, es.bin and fr.bin")
    return parser


def run(*command: object, check: bool = True, cap: int | None = None) -> Ran:
    """Runs a command to its end, with at most `cap` bytes of address space. Needs Linux and GNU time."""
    with tempfile.NamedTemporaryFile("r") as usage:
        wrappers = [
            "time",
            "--quiet",
            "--format=%M",
            f"--output={usage.name}",
            *(["prlimit", f"--as={cap}"] if cap else []),
        ]
        start = time.perf_counter()
        done = subprocess.run([*wrappers, *map(str, command)], capture_output=True, encoding="utf-8", check=False)
        ran = Ran(
            done.returncode, done.stdout, done.stderr, time.perf_counter() - start, int(usage.read()) * 1024 / 1e6
        )
    if check and ran.status:
        raise SystemExit(f"{command} failed:\n{ran.err}")
    return ran


def jerga(*command: object) -> Ran:
    return run(JERGA, *command)


def peer(name: str, *command: object) -> Ran:
    """Runs a module of `peers`."""
    return run("env", f"PYTHONPATH={ROOT / 'bench'}", sys.executable, "-m", f"peers.{name}", *command)


def tagging(posts: Path, output: Path, *flags: object, program: object = JERGA) -> Ran:
    """Tags `posts`. The time to tag one word is taken off, and an untimed run first brings the files into memory."""
    command = [program, "tag", *flags, "-o", output]
    run(*command, "--text=a")
    whole, start = run(*command, posts), run(*command, "--text=a")
    return replace(whole, seconds=whole.seconds - start.seconds)


def report(*command: object) -> Any:
    """What a jerga command prints with --json."""
    return json.loads(jerga(*command, "--json").out)


def records(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


def spread(values: Sequence[float], form: str = ".1f") -> str:
    """The mean, and the range if there is more than one value."""
    mean = format(statistics.mean(values), form)
    return mean if len(values) == 1 else f"{mean} ({min(values):{form}} to {max(values):{form}})"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def unlabelled(data: Path, language: str) -> list[str]:
    """The raw posts of a language."""
    return gzip.decompress((data / f"unlabelled/{language}.txt.gz").read_bytes()).decode().split("\n")


def tagged_posts(path: Path) -> list[Tagged]:
    """The posts of a file that has a token, a tab and a tag on each line."""
    posts = (post.split("\n") for post in path.read_text().strip("\n").split("\n\n"))
    return [[(line.split("\t")[0], line.split("\t")[-1]) for line in post] for post in posts]


def write_tagged(path: Path, posts: Iterable[Tagged]) -> Path:
    path.write_text("".join("".join(f"{token}\t{tag}\n" for token, tag in post) + "\n" for post in posts))
    return path


def text_of(post: Tagged) -> str:
    """Its tokens, with a space between them."""
    return " ".join(token for token, _ in post)


def texts_of(path: Path) -> list[str]:
    """The text of each post in a file of tagged posts."""
    return [text_of(post) for post in tagged_posts(path)]


def raw_posts(data: Path, count: int, path: Path) -> int:
    """Writes distinct posts, half in English and half in Spanish, and counts their words as jerga splits them."""
    posts: list[str] = []
    for language in ["en", "es"]:
        lines = unlabelled(data, language)
        posts += random.Random(1).sample([line for line in dict.fromkeys(lines) if line.strip()], count // 2)
    random.Random(1).shuffle(posts)
    path.write_text("\n".join(posts) + "\n")
    return sum(1 for line in jerga("convert", path, "--from=lines", "--to=conll").out.split("\n") if line)


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Keeps this process, and those that it starts, to that many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def middle(values: Sequence[float], form: str = ".1f") -> str:
    """The median and the range."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
