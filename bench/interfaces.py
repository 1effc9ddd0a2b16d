"""Times the service and the Python package beside the command line, and prints the tables of docs/results/service.md.

All have the built-in model, the same posts and all the cores, which the load comes from too. It needs wrk, the
Python package, and an idle machine.
"""

import json
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import jerga as package
import pyarrow
from harness import JERGA, ROOT, arguments, cores, jerga, middle, raw_posts, run, table

POSTS = 200_000
CLIENTS = 64
SECONDS = 5


class Service:
    def __init__(self, process: "subprocess.Popen[str]", posts: list[str], folder: Path) -> None:
        self.process, self.posts, self.bodies = process, posts, folder / "bodies.jsonl"
        self.url = re.findall(r"http://\S+", next(iter(process.stderr or ())))[0]

    def load(
        self, size: int, clients: int = CLIENTS, seconds: int = SECONDS, each: Callable[[], None] = lambda: None
    ) -> Any:
        """Requests of `size` posts, each sent as soon as the last is answered. `each` is called twice a second."""
        bodies = ({"texts": self.posts[at : at + size]} for at in range(0, len(self.posts), size))
        self.bodies.write_text("".join(json.dumps(body, ensure_ascii=False) + "\n" for body in bodies))
        flags = ["-t1", f"-c{clients}", f"-d{seconds}", "--timeout=60", f"--script={ROOT / 'bench/load.lua'}"]
        with ThreadPoolExecutor() as pool:
            wrk = pool.submit(run, "wrk", *flags, f"{self.url}/tag", "--", self.bodies)
            while not wrk.done():
                time.sleep(0.5)
                each()
        result = json.loads(wrk.result().out.splitlines()[-1])
        # The next load goes on from here, since the service would not tag a recent post again.
        sent = size * result.get("200", 0) % len(self.posts)
        self.posts = self.posts[sent:] + self.posts[:sent]
        return result

    def megabytes(self) -> float:
        return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) * 1024 / 1e6


@contextmanager
def serving(posts: list[str], folder: Path, *flags: str) -> Iterator[Service]:
    command = [JERGA, "serve", "--port=0", f"--model={ROOT / 'crates/jerga/built-in.jerga'}", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Service(process, posts, folder)
        finally:
            process.kill()


def rates(posts: list[str], folder: Path, rounds: int) -> None:
    def timed(method: str, given: object) -> float:
        tag, start = getattr(package.load(), method), time.perf_counter()
        return len(tag(given)) / (time.perf_counter() - start)

    def served(size: int) -> float:
        with serving(posts, folder) as service:
            result = service.load(size)
        return float(size * result["200"] / result["seconds"])

    column = pyarrow.array(posts)
    trials: dict[str, Callable[[], float]] = {
        "the command line": lambda: len(posts) / jerga("tag", folder / "posts.txt", "-o", "/dev/null").seconds,
        "`tag_batch`": partial(timed, "tag_batch", posts),
        "`tag_arrow`": partial(timed, "tag_arrow", column),
        "`POST /tag`, 100 posts a request": partial(served, 100),
        "`POST /tag`, one post a request": partial(served, 1),
        "`tag_arrow`, on one core": cores(1)(partial(timed, "tag_arrow", column)),
    }
    results = [{name: trial() for name, trial in trials.items()} for _ in range(rounds)]
    shares = {name: [each[name] / each["the command line"] for each in results] for name in trials}
    rows = ([name, middle([each[name] for each in results], ",.0f"), middle(shares[name], ".0%")] for name in trials)
    table(["way", "posts a second", "of the command line's"], rows)


def loads(posts: list[str], folder: Path) -> None:
    with serving(posts, folder) as service:
        single = {clients: service.load(1, clients) for clients in [1, CLIENTS]}
        table(["clients", "p50, ms", "p99, ms"], ([count, each["p50"], each["p99"]] for count, each in single.items()))

        sizes: list[float] = []
        overload = service.load(100, 900, 20, lambda: sizes.append(service.megabytes()))
        quarters = [round(statistics.median(sizes[len(sizes) * at // 4 :][: len(sizes) // 4])) for at in range(4)]
        print(f"900 clients: {overload}. MB in each quarter of the time: {quarters}")

        reloads = service.load(100, each=lambda: service.process.send_signal(signal.SIGHUP))
        service.process.terminate()
        print(f"{service.process.communicate()[1].count('reloaded')} reloads: {reloads}")


def overload(posts: list[str], folder: Path) -> None:
    """Clients of 2,000 posts a request, and one more that sends a single post twice a second."""

    def row(clients: int) -> tuple[Any, list[float]]:
        waits: list[float] = []

        def single() -> None:
            start = time.perf_counter()
            with urlopen(f"{service.url}/tag", json.dumps({"text": f"{len(waits)} {posts[len(waits)]}"}).encode()):
                waits.append(1000 * (time.perf_counter() - start))

        with serving(posts, folder, "--threads=1", "--timeout=3") as service:
            return service.load(2000, clients, 20, single), waits

    results = {clients: row(clients) for clients in [2, 4, 60, 150]}
    best = max(result["200"] for result, _ in results.values())
    rows = (
        [
            clients,
            result["200"],
            f"{result['200'] / best:.0%}",
            result.get("429", 0),
            result.get("503", 0),
            middle(waits, ".0f"),
        ]
        for clients, (result, waits) in results.items()
    )
    table(["clients", "answered", "of the best", "429", "503", "a single post, ms"], rows)


def main() -> None:
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=["rates", "loads", "overload"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{POSTS:,} posts have {raw_posts(given.data, POSTS, folder / 'posts.txt'):,} words.\n")
        posts = (folder / "posts.txt").read_bytes().decode().split("\n")[:-1]
        parts: dict[str, Callable[[list[str], Path], None]] = {
            "rates": partial(rates, rounds=given.rounds),
            "loads": loads,
            "overload": overload,
        }
        for part in given.only or parts:
            parts[part](posts, folder)


if __name__ == "__main__":
    main()
