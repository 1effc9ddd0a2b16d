import json
import os
import signal
import subprocess
import sys

import jerga
import pandas as pd
import pytest
from conftest import EXAMPLES, JERGA, jerga_command, not_on_windows

CORPUS, RECIPE = EXAMPLES / "posts.conll", EXAMPLES / "tiny.toml"


def test_training_and_scores_are_the_command_lines(tmp_path, capsys):
    flags = ["--recipe", RECIPE, "--epochs=3", "--threads=1", "--set=training.dropout=0.1", "--map-labels=ORG=O"]
    jerga_command("train", CORPUS, "-o", tmp_path / "cli.jerga", *flags)
    options = {"recipe": RECIPE, "epochs": 3, "threads": 1, "map_labels": {"ORG": "O"}}
    tagger = jerga.train(CORPUS, tmp_path / "py.jerga", settings={"training.dropout": 0.1}, **options)
    assert (tmp_path / "py.jerga").read_bytes() == (tmp_path / "cli.jerga").read_bytes()
    assert "epoch 3" in capsys.readouterr().err
    assert jerga.evaluate(CORPUS, tagger) == json.loads(
        jerga_command("eval", CORPUS, "-m", tmp_path / "cli.jerga", "--json")
    )


def test_posts_may_be_in_memory(capsys):
    records = [json.loads(line) for line in jerga_command("convert", CORPUS, "--to=jsonl").splitlines()]
    tagger = jerga.train(iter(records), dev=records[:20], recipe=RECIPE, quiet=True)
    assert capsys.readouterr().err == ""
    assert jerga.evaluate(records, tagger)["f1"] > 0.8
    own = [{"text": record["text"], "entities": tagger.tag(record["text"])} for record in records]
    assert jerga.evaluate(own, tagger, raw=True)["f1"] == 1


def test_a_data_frames_records_may_have_gaps_and_numbered_tags():
    columns = {"tokens": [["vamos", "a", "Miami"]], "ner_tags": [[0, 0, 1]], "likes": [float("nan")], "lang": [pd.NA]}
    assert jerga.evaluate(pd.DataFrame(columns).to_dict("records"), labels=["O", "B-LOC", "I-LOC"])["f1"] == 1


@pytest.mark.parametrize(
    ("posts", "options", "kind", "words"),
    [
        ("missing.conll", {}, jerga.Error, "^missing.conll: "),
        (CORPUS, {"epoks": 3}, jerga.Error, "--epoks"),
        ([{"text": "Ana", "entities": [[0, 9, "PER"]]}], {}, jerga.Error, "^posts.jsonl:1: "),
        (["Ana"], {}, TypeError, "expected each post to be a dict"),
    ],
)
def test_a_failure_is_an_exception_with_its_cause(posts, options, kind, words):
    with pytest.raises(kind, match=words):
        jerga.train(posts, recipe=RECIPE, **options)


@not_on_windows
def test_ctrl_c_ends_training_and_keeps_the_model(tmp_path):
    endless = {"recipe": str(RECIPE), "epochs": 99999, "settings": {"training.plateau.stop_after": 0}}
    code = f"import jerga; jerga.train({str(CORPUS)!r}, 'm.jerga', **{endless})"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as python:
        next(line for line in python.stderr if line.startswith("epoch 2"))
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.communicate(timeout=60)[1]
    assert sorted(os.listdir(tmp_path)) == ["m.jerga", "m.jerga.resume"]


def test_progress_has_every_step_and_each_epochs_scores():
    reports = []
    jerga.train(CORPUS, recipe=RECIPE, epochs=2, quiet=True, progress=reports.append)
    steps = reports[0].total
    assert [(r.epoch, r.done) for r in reports] == [(e, d) for e in (1, 2) for d in [*range(1, steps + 1), steps]]
    scored = [report for report in reports if report.loss is not None]
    assert len(scored) == 2 and scored[1].loss < scored[0].loss and 0 <= scored[1].dev_f1 <= 1


def test_an_exception_in_progress_stops_training_which_can_be_resumed(tmp_path):
    def stop(report):
        if report.epoch == 3:
            raise InterruptedError

    options = {"recipe": RECIPE, "epochs": 8, "threads": 1, "quiet": True}
    with pytest.raises(InterruptedError):
        jerga.train(CORPUS, tmp_path / "a.jerga", progress=stop, **options)
    reports = []
    jerga.train(CORPUS, tmp_path / "a.jerga", resume=True, progress=reports.append, **options)
    jerga.train(CORPUS, tmp_path / "b.jerga", **options)
    assert reports[0].epoch == 3 and (tmp_path / "a.jerga").read_bytes() == (tmp_path / "b.jerga").read_bytes()


@not_on_windows
def test_ctrl_c_ends_the_command():
    with subprocess.Popen([JERGA, "tag"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as command:
        print("vamos a Miami", file=command.stdin, flush=True)
        assert "LOC" in command.stdout.readline()
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == -signal.SIGINT
