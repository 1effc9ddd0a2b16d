"""Runs the docs' examples. Indented commands need outside data, so only their flags are checked."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial

import pytest
import tomllib
from conftest import EXAMPLES, JERGA, ROOT, jerga_command

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
NEED_THE_ENCODER = ["distillation.md", "masking.md", "own-types.md", "ready-models.md", "training.md"]
ENVIRONMENT = {**os.environ, "PATH": f"{JERGA.parent}{os.pathsep}{os.environ['PATH']}", "NO_COLOR": "1"}


def page_name(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    found = re.findall(r"^```([\w-]+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


def on_a_terminal(command, folder, environment):
    """What `command` prints: its standard error, and then its standard output."""
    terminal, its_end = os.openpty()
    run = ["bash", "-ec", command]
    with subprocess.Popen(run, cwd=folder, env=environment, stdout=its_end, stderr=subprocess.PIPE) as process:
        os.close(its_end)
        chunks = []
        # Linux ends a terminal with an error.
        with contextlib.suppress(OSError):
            chunks.extend(iter(partial(os.read, terminal, 1 << 16), b""))
        os.close(terminal)
        errors = process.stderr.read()
    assert process.returncode == 0, errors
    return (errors + b"".join(chunks)).decode()


def assert_shows(printed, shown):
    """The lines that are `shown` are among those `printed`, in order. Numbers may differ, as they do between CPUs."""

    def plain(line):
        return " ".join(re.sub(r"\d[\d.,]*|[█▒]+", "#", line).split())

    lines = map(plain, printed.splitlines())
    for line in shown.splitlines():
        assert line == "…" or plain(line) in lines, f"{line!r} is not in:\n{printed}"


def commands_of(block):
    """Each command of a `console` block, and what it is shown to print."""
    return [part.split("\n", 1) for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "console")], ids=page_name)
def test_commands_run_and_print_what_is_shown(page, tmp_path, request):
    if page.name in NEED_THE_ENCODER:
        request.getfixturevalue("multilingual")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    for language, block in blocks(page, "sh", "console"):
        for command, shown in commands_of(block) if language == "console" else [(block, "")]:
            # The README's first commands build what these tests have installed.
            if command != "cargo test":
                command = command.replace("cargo run --release --", "jerga")
                assert_shows(on_a_terminal(command, tmp_path, {**ENVIRONMENT, "HF_HUB_OFFLINE": "1"}), shown)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=page_name)
def test_python_runs_and_prints_what_is_shown(page, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    command = [sys.executable, "-c", "\n".join(block for _, block in blocks(page, "python"))]
    environment = {**ENVIRONMENT, "HF_HUB_OFFLINE": "1"}
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "".join(block for _, block in blocks(page, "output")) in ran.stdout


def test_the_service_answers_as_is_shown(serve, tmp_path):
    [(_, block)] = blocks(ROOT / "docs/serving.md", "shell-session")
    [(command, shown)] = commands_of(block)
    command = command.replace("127.0.0.1:8000", f"--silent --noproxy 127.0.0.1 {serve().url}")
    assert_shows(on_a_terminal(command, tmp_path, ENVIRONMENT), shown)


def test_indented_commands_have_real_flags():
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    commands = re.findall(r"^    jerga (.*)", text, re.MULTILINE) + re.findall(r"\[`jerga (\w+ \w+\.csv .*?)`\]", text)
    assert len(commands) > 20
    for command in commands:
        assert subprocess.run([JERGA, *shlex.split(command), "--help"], capture_output=True).returncode == 0, command


def test_the_table_of_recipe_keys_has_every_key_and_its_values(tmp_path):
    def settings(table, prefix=""):
        for key, value in table.items():
            yield from settings(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]

    page = (ROOT / "docs/recipes.md").read_text()
    rows = re.findall(r"^\| `([\w.]+)` \| `(.*?)` \| (?:`(.*?)`)? \|", page, re.MULTILINE)
    (empty := tmp_path / "empty.toml").touch()
    for recipe, column in [(empty, 1), ("accurate", 2)]:
        listed = tomllib.loads("".join(f"{row[0]} = {row[column] or row[1]}\n" for row in rows))
        real = tomllib.loads(jerga_command("recipe", recipe))
        del real["name"]
        assert dict(settings(listed)) == dict(settings(real))


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", name).lower().replace(" ", "-") for name in headings], anchor
