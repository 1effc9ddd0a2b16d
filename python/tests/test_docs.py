"""Runs each page's `sh` and `python` blocks. Indented commands need outside data, so only their flags are checked."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import EXAMPLES, JERGA, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in ["sh", "python"] if blocks(page, language)],
    ids=lambda value: getattr(value, "name", value),
)
def test_blocks_run(page, language, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{JERGA.parent}{os.pathsep}{os.environ['PATH']}", "HF_HUB_OFFLINE": "1"}
    command = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
    ran = subprocess.run(
        [*command, blocks(page, language)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


def test_indented_commands_have_real_flags():
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    commands = re.findall(r"^    jerga (.*)", text, re.MULTILINE)
    assert len(commands) > 20
    for command in commands:
        assert subprocess.run([JERGA, *shlex.split(command), "--help"], capture_output=True).returncode == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", name).lower().replace(" ", "-") for name in headings], (
            anchor
        )
