"""`count`, `mask` and `languages` on lists and data frames."""

import json

import jerga
import pandas as pd
import polars as pl
import pytest
from conftest import jerga_command

TEXTS = ["vamos a Miami con Lionel Messi", "gol de Messi, dice @ana", "I really love this song pero no tengo dinero"]
COLUMNS = {"text": TEXTS, "author": ["ana", "luis", "ana"], "date": ["2026-01-05", "2026-01-13", "2026-01-14"]}
FRAMES = [pd.DataFrame, pl.DataFrame]


def test_a_list_gives_what_the_command_line_does():
    lines = "\n".join(TEXTS)
    assert jerga.count(TEXTS) == json.loads(jerga_command("count", "--json", given=lines))["entities"]
    assert jerga.mask(TEXTS, "built-in") == jerga_command("mask", "--model=built-in", given=lines).splitlines()
    assert jerga.languages(TEXTS) == list(map(json.loads, jerga_command("languages", given=lines).splitlines()))


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_gives_a_frame_of_its_kind(frame):
    posts = frame(COLUMNS)
    counts = jerga.count(posts, by="week", top=1)
    assert isinstance(counts, frame)
    assert [list(counts[name]) for name in ["name", "2026-W02", "2026-W03"]] == [["Lionel Messi"], [1], [1]]
    masked = jerga.mask(posts, "built-in", columns="author")
    assert list(masked["author"]) == ["[USER_1]", "[USER_2]", "[USER_1]"]
    assert masked["text"][1].endswith("[PER_1], dice [USER_1]") and list(masked["date"]) == COLUMNS["date"]
    assert list(jerga.languages(posts)["mixed"]) == [False, False, True]
    assert list(posts["text"]) == TEXTS


def test_a_missing_text_keeps_its_place():
    masked = jerga.mask(pd.Series([None, TEXTS[0]], index=[7, 3], name="body"), "built-in")
    assert (masked.name, masked.isna()[7], masked[3]) == ("body", True, "vamos a Miami con [PER_1]")
    assert [post["languages"] for post in jerga.languages([None, "no tengo dinero"])] == [[], ["es"]]


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="a list of posts"):
        jerga.count("vamos a Miami")
    with pytest.raises(jerga.Error, match="autor"):
        jerga.mask(pd.DataFrame(COLUMNS), "built-in", columns="autor")


def test_a_frame_with_entities_comes_back_from_parquet(tmp_path):
    frame = pd.DataFrame({"text": [TEXTS[0], None]})
    frame["entities"] = jerga.load().tag_arrow(frame["text"])
    frame.to_parquet(tmp_path / "tagged.parquet")
    again = pd.read_parquet(tmp_path / "tagged.parquet")["entities"]
    assert [entity["text"] for entity in again[0]] == ["Miami", "Lionel Messi"] and again.isna()[1]
