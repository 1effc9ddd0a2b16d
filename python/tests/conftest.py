"""The tests run against the installed package, and hold it to its own command line."""

import itertools
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import jerga
import pytest

ROOT = Path(__file__).resolve().parents[2]
JERGA = Path(sys.executable).with_name("jerga")
TINY = ROOT / "crates/jerga/tests/fixtures/v1-embedding-attention.jerga"
UNITS = ROOT / "crates/jerga/tests/fixtures/v2-fast.jerga"
EXAMPLES = ROOT / "examples"
POSTS = [
    "😂👍🏿 mañana vamos a Miami con Shakira",
    "",
    "<script>alert(1)</script> <b>Messi</b> &amp; Barack Obama in New York",
    "وصل محمد صلاح إلى London مع Barack Obama اليوم",
    "nada",
    "line one\nand Lionel Messi\r\nin Paris",
    "so much to say about Madrid , " * 100,
]
PADDING_LENGTHS = itertools.count(1)
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork, kill signals or pty")


# A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def fresh_posts(copies):
    """Copies of `POSTS` with the same entities. No tagger has seen them, so each is really tagged."""
    paddings = [" " * next(PADDING_LENGTHS) for _ in range(copies)]
    return [post + padding for padding in paddings for post in POSTS]


def jerga_command(*arguments, given=""):
    command = [JERGA, *map(str, arguments)]
    return subprocess.run(command, input=given, capture_output=True, encoding="utf-8", check=True).stdout


def tagged(posts, *flags):
    """The entities that the command line finds in each post."""
    lines = "".join(json.dumps({"text": post}) + "\n" for post in posts)
    records = jerga_command("tag", "--from=jsonl", *flags, given=lines).split("\n")[:-1]
    return [json.loads(record)["entities"] for record in records]


@pytest.fixture(scope="session")
def expected():
    entities = tagged(POSTS)
    assert {"Miami", "Shakira", "Barack Obama"} <= {entity["text"] for post in entities for entity in post}
    return entities


@pytest.fixture(scope="session")
def multilingual():
    """The ready model, whose encoder is downloaded once."""
    try:
        return jerga.load("multilingual")
    except (jerga.Error, OSError) as error:
        if "xlm-roberta-base" not in str(error):
            raise
        pytest.skip(f"the encoder cannot be downloaded: {error}")


@pytest.fixture
def linked(tmp_path, monkeypatch):
    """A model that reads units and is linked to a tiny encoder, with nothing in its cache."""
    encoder = shutil.copytree(ROOT / "crates/jerga-encoder/tests/checkpoints/distilbert", tmp_path / "encoder")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    model = tmp_path / "linked.jerga"
    small = ["--set=model.hidden=[16]", "--set=training.learning_rate=0.01", "--set=training.units.common_words=300"]
    jerga_command("train", EXAMPLES / "posts.conll", "--encoder", encoder, "--link-encoder", *small, "-o", model)
    shutil.rmtree(tmp_path / "cache")
    return model


class Service:
    def __init__(self, *flags, port=0):
        command = [JERGA, "serve", f"--port={port}", *map(str, flags)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")
        self.url = re.search(r"http://\S+", self.wait_for("serving"))[0]

    def wait_for(self, words):
        return next(line for line in self.process.stderr if words in line)

    def reload(self, words):
        self.process.send_signal(signal.SIGHUP)
        return self.wait_for(words)


@pytest.fixture
def serve():
    """Starts `jerga serve` on a free port of the loopback."""
    started = []

    def start(*flags, port=0):
        started.append(Service(*flags, port=port))
        return started[-1]

    yield start
    for service in started:
        service.process.kill()
        service.process.communicate()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    path = shutil.which("chromium") or pytest.fail("these tests need chromium on the PATH")
    # Nothing but the loopback is looked up.
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
