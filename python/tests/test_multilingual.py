"""What needs the encoder of the `multilingual` model, which is downloaded once."""

import json
import re
import shlex
import shutil
import subprocess

import jerga
import openpyxl
from conftest import EXAMPLES, JERGA, ROOT, jerga_command

GAMES = (
    "Fortnite|Minecraft|Rocket League|Tetris|Valorant|Zelda|Mario Kart|Overwatch|Among Us|Stardew Valley|Roblox|"
    "League of Legends|Genshin Impact|Clash Royale|Elden Ring|Hollow Knight|Sims"
)


def test_it_finds_six_types_in_languages_that_it_had_no_labels_for(multilingual):
    assert set(multilingual.labels) == {"PER", "LOC", "ORG", "PRODUCT", "WORK", "EVENT"}
    found = multilingual.tag("Вчера Ангела Меркель купила iPhone в Берлине")
    assert [(one.text, one.label) for one in found] == [
        ("Ангела Меркель", "PER"),
        ("iPhone", "PRODUCT"),
        ("Берлине", "LOC"),
    ]


def test_mask_uses_it(multilingual):
    assert jerga.mask(["Вчера Ангела Меркель была в Берлине"]) == ["Вчера [PER_1] была в Берлине"]


def label_as_a_person_would(path):
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.active.iter_rows()
    assert [cell.value for cell in header][-3:] == ["text", "GAME", "done"]
    for *_, text, games, done in rows:
        games.value, done.value = "; ".join(re.findall(GAMES, text.value, re.IGNORECASE)), "x"
    workbook.save(path)


def test_the_four_steps_go_from_five_names_to_a_scored_model(multilingual, tmp_path, monkeypatch):
    section = (ROOT / "docs/own-types.md").read_text().split("## Choosing what to label next")[0]
    first, *rest = commands = re.findall(r"^(?:    |\$ )jerga (.*)", section, re.MULTILINE)
    assert len(commands) <= 6
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples").parent)

    def run(command):
        ran = subprocess.run([JERGA, *shlex.split(command)], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout + ran.stderr

    run(first)
    label_as_a_person_would("labels.xlsx")
    log = "".join(map(run, rest))
    assert "starting from the multilingual model: GAME resembles" in log
    assert int(re.search(r"estimated F1 (\d+)", log)[1]) > 50
    tagged = json.loads(jerga_command("tag", "--model=games.jerga", "--text=ayer jugué Apex Legends con Shakira"))
    assert [(one["text"], one["label"]) for one in tagged["entities"]] == [("Apex Legends", "GAME")]
