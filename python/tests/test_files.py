"""Files that other programs write, and files that they read back."""

import datetime
import json
import os
import subprocess
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import JERGA, jerga_command, not_on_windows

LONG_ID = 1234567890123456789
TEXTS = ["vamos a Miami con Shakira", "=1+1 in Paris\nand more", "@ana 007", "0123"]


def records(*arguments):
    return [json.loads(line) for line in jerga_command(*arguments).split("\n")[:-1]]


def failure(*arguments):
    with pytest.raises(subprocess.CalledProcessError) as failed:
        jerga_command(*arguments)
    assert failed.value.returncode == 1
    return failed.value.stderr


def names(record):
    return [(entity["text"], entity["label"]) for entity in record["entities"]]


@pytest.fixture
def posts(tmp_path):
    rows = [{"id": LONG_ID + number, "text": text} for number, text in enumerate(TEXTS)]
    rows[-1]["late"] = "-x"
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_sheet_is_found_below_its_title_with_its_ids_and_dates(tmp_path, name):
    rows = [["Our posts"], [], ["id", "when", "Text"], [str(LONG_ID), datetime.datetime(2024, 3, 2, 10, 30), "'=Lima"]]
    with pd.ExcelWriter(tmp_path / name) as book:
        pd.DataFrame([["Read me first"]]).to_excel(book, sheet_name="Notes", header=False, index=False)
        pd.DataFrame(rows).to_excel(book, sheet_name="Posts", header=False, index=False)
        pd.DataFrame({"word": ["en", "Lima", None, "ya"], "tag": ["O", "B-LOC", None, "O"]}).to_excel(
            book, sheet_name="Labels", index=False
        )
    [post] = records("tag", tmp_path / name)
    assert (post["id"], post["when"], post["text"]) == (str(LONG_ID), "2024-03-02T10:30:00", "'=Lima")
    labelled = records("convert", tmp_path / name, "--sheet=labels", "--to=jsonl")
    assert [names(record) for record in labelled] == [[("Lima", "LOC")], []]
    assert '"Notes", "Posts", "Labels"' in failure("tag", tmp_path / name, "--sheet=4")


def test_parquet_has_the_class_names_of_hugging_face(tmp_path):
    features = {"ner_tags": {"feature": {"names": ["O", "B-LOC"], "_type": "ClassLabel"}, "_type": "List"}}
    table = pa.table({"id": [LONG_ID, 2], "tokens": [["en", "Lima"], ["ya"]], "ner_tags": [[0, 1], [0]]})
    table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    for compression in ["none", "snappy", "gzip", "zstd", "lz4"]:
        pq.write_table(table, tmp_path / "a.parquet", row_group_size=1, compression=compression)
        found = records("convert", tmp_path / "a.parquet", "--to=jsonl")
        assert [(record["id"], names(record)) for record in found] == [(LONG_ID, [("Lima", "LOC")]), (2, [])]


def test_a_docbin_keeps_its_text_and_its_unknown_tags(tmp_path):
    import spacy
    from spacy.tokens import DocBin, Span

    doc = spacy.blank("en")("Ana,  of La Paz #ya")
    doc.set_ents([Span(doc, 0, 1, "PERSON"), Span(doc, 4, 6, "city")], missing=[doc[7:8]])
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    [post] = records("convert", tmp_path / "a.spacy", "--to=jsonl")
    assert (post["text"], names(post)) == (doc.text, [("Ana", "PERSON"), ("La Paz", "city")])
    assert jerga_command("convert", tmp_path / "a.spacy", "--to=tags").split()[-2:] == ["O", "-"]


def test_a_workbook_has_only_string_cells_of_the_users(tmp_path, posts):
    jerga_command("tag", posts, "-o", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:D5")
    assert sheet.column_dimensions["C"].width > sheet.column_dimensions["B"].width
    assert {cell.data_type for row in sheet for cell in row if cell.value is not None} == {"s"}
    table = pd.read_excel(tmp_path / "out.xlsx", dtype=str)
    assert list(table) == ["id", "late", "text", "entities"]
    assert (list(table.text), table.id[0], table.late[3]) == (TEXTS, str(LONG_ID), "-x")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_table_that_was_written_reads_back(tmp_path, posts, name):
    jerga_command("tag", posts, "-o", tmp_path / name)
    found = records("convert", tmp_path / name, "--to=jsonl")
    assert [(post["text"], names(post)) for post in found] == [
        (post["text"], names(post)) for post in records("tag", posts)
    ]


def test_parquet_has_typed_columns(tmp_path, posts):
    jerga_command("tag", posts, "-o", tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert (list(table.text), table.id[0]) == (TEXTS, LONG_ID)
    assert [entity["text"] for entity in table.entities[0]] == ["Miami", "Shakira"]


@pytest.mark.parametrize(
    ("name", "read"), [("m.csv", pd.read_csv), ("m.xlsx", pd.read_excel), ("m.parquet", pd.read_parquet)]
)
def test_mentions_have_a_row_each(tmp_path, posts, name, read):
    jerga_command("tag", posts, "--to=mentions", "--context=4", "-o", tmp_path / name)
    row = read(tmp_path / name).iloc[0]
    assert list(row[["post_number", "text", "label", "start", "end", "before", "after"]]) == [
        1,
        "Miami",
        "LOC",
        8,
        13,
        "s a ",
        " con",
    ]
    assert int(row.id) == LONG_ID
    assert 0 < row.score <= 1


def test_other_names_choose_their_format_unless_to_does(tmp_path, posts):
    for name, flags, start in [
        ("a.conll", [], "vamos\tO"),
        ("a.HTML", [], "<!DOCTYPE"),
        ("a.txt", [], '{"id"'),
        ("a.xlsx", ["--to=jsonl"], '{"id"'),
    ]:
        jerga_command("tag", posts, "-o", tmp_path / name, *flags)
        assert (tmp_path / name).read_text().startswith(start)
    assert len(records("tag", tmp_path / "a.xlsx")) == len(TEXTS)


def test_what_is_past_a_limit_is_refused(tmp_path):
    assert "32,767" in failure("tag", "--text", "a " * 20_000, "-o", tmp_path / "long.xlsx")
    assert not (tmp_path / "long.xlsx").exists()
    cell = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="16000"/>'
    with zipfile.ZipFile(tmp_path / "wide.ods", "w") as archive:
        archive.writestr(
            "content.xml", f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
        )
    assert "limit of 1 GiB" in failure("tag", tmp_path / "wide.ods")


@pytest.mark.parametrize(
    "flag", ["--to=csv-posts", "--to=conll", "--to=jsonl", "--to=mentions", "--threads=1", "--to=\x1b[31m\x9b"]
)
@not_on_windows
def test_control_characters_reach_a_pipe_and_no_terminal(flag):
    text = "Lima \x1b]0;x\x07 \x9b2J \u202e Shakira"
    terminal, its_end = os.openpty()
    environment = {**os.environ, "NO_COLOR": "1"}
    subprocess.run([JERGA, "tag", "--text", text, flag], stdout=its_end, stderr=its_end, env=environment, check=False)
    shown = os.read(terminal, 1 << 16).decode()
    assert "Shakira" in shown or "invalid value" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert text in jerga_command("tag", "--text", text, "--to=csv-posts")
