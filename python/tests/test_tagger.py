import doctest
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import jerga
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import spacy
from conftest import EXAMPLES, POSTS, TINY, UNITS, fresh_posts, jerga_command, not_on_windows, tagged

TAGGER = jerga.load()


def plain(batch):
    return [[asdict(entity) for entity in entities] for entities in batch]


def test_the_example_in_the_docstring_holds():
    assert doctest.testmod(jerga) == (0, 2)


def test_entities_are_the_command_lines_and_slice_the_text(expected):
    assert plain(TAGGER.tag_batch(iter(POSTS))) == plain(map(jerga.load().tag, POSTS)) == expected
    assert all(post[found.start : found.end] == found.text for post in POSTS for found in TAGGER.tag(post))
    assert plain(jerga.load(TINY, threads=1).tag_batch(POSTS)) == tagged(POSTS, "--model", TINY)


def test_options_reach_a_pickle_spacy_and_scoring():
    text = "vamos a #Miami"
    whole = jerga.load(UNITS, hashtags=False)
    assert [found.text for found in jerga.load(UNITS).tag(text)] == ["Miami"]
    assert not whole.tag(text) and not pickle.loads(pickle.dumps(whole)).tag(text)
    nlp = spacy.blank("xx")
    nlp.add_pipe("jerga", config={"model": str(UNITS), "hashtags": False})
    assert not nlp(text).ents
    gold = [{"text": text, "entities": [[9, 14, "LOC"]]}]
    assert [jerga.evaluate(gold, model)["f1"] for model in [UNITS, whole]] == [1, 0]


def test_a_linked_model_loads_unless_its_encoder_is_gone(linked):
    found = plain(pickle.loads(pickle.dumps(jerga.load(linked))).tag_batch(POSTS))
    assert any(found) and found == tagged(POSTS, "--model", linked)
    for folder in ["cache", "encoder"]:
        shutil.rmtree(linked.with_name(folder))
    with pytest.raises(jerga.Error, match="linked to the encoder"):
        jerga.load(linked)


def test_tokens_are_kept_and_counted():
    tokens = ["😂", "with", "Barack", "Obama", "in", "Miami"]
    record = json.loads(jerga_command("tag", "--from=jsonl", given=json.dumps({"tokens": tokens})))
    found = TAGGER.tag_tokens(tokens)
    assert [tokens[entity.start : entity.end] for entity in found] == [["Barack", "Obama"], ["Miami"]]
    assert [entity.score for entity in found] == [entity["score"] for entity in record["entities"]]
    assert TAGGER.tag_tokens_batch([[], tokens]) == [[], found]
    assert ">Barack Obama</mark>" in found._repr_html_()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: jerga.load("missing.jerga"), FileNotFoundError, "missing.jerga"),
        (lambda: jerga.load(__file__), jerga.Error, "test_tagger.py: not a jerga model"),
        (lambda: jerga.load(threads=0), ValueError, "threads"),
        (lambda: TAGGER.tag(None), TypeError, "expected a str, found NoneType"),
        (lambda: TAGGER.tag_batch(["a", float("nan")]), TypeError, "post 1: expected a str, found float"),
        (lambda: TAGGER.tag_batch(["a", "\ud83d"]), jerga.Error, "post 1: .*surrogates"),
        (lambda: TAGGER.tag_batch("a post"), TypeError, "a list of posts"),
        (lambda: TAGGER.tag_batch(pd.DataFrame({"text": ["a"]})), TypeError, "found a DataFrame"),
        (lambda: TAGGER.tag_tokens("a post"), TypeError, "a list of tokens"),
        (lambda: TAGGER.tag_tokens(["a", ""]), jerga.Error, "token 1: a token is empty"),
        (lambda: TAGGER.tag_arrow(["a"]), TypeError, "an Arrow column"),
        (lambda: TAGGER.tag_arrow(pa.array([1])), TypeError, "strings, found Int64"),
        (lambda: TAGGER.tag_arrow(pd.DataFrame({"text": ["a"]})), TypeError, "strings, found a DataFrame"),
        (lambda: TAGGER.tag_arrow(pa.array([b"\xff"]).view(pa.string())), jerga.Error, "UTF8"),
    ],
)
def test_bad_input_is_an_ordinary_exception(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_a_notebook_shows_entities_and_markup_stays_text():
    batch = TAGGER.tag_batch(POSTS[:3] * 20)
    for html in [batch[2]._repr_html_(), batch._repr_html_()]:
        assert "&lt;script&gt;" in html and "<script>" not in html and ">Barack Obama</mark>" in html
    assert batch._repr_html_().endswith("<p>and 10 more</p>")
    assert pickle.loads(pickle.dumps(batch))._repr_html_() == batch._repr_html_()


def test_a_pickle_or_a_saved_copy_needs_no_first_file(tmp_path):
    tagger = jerga.load(shutil.copy(TINY, tmp_path / "m.jerga"))
    (tmp_path / "m.jerga").write_bytes(b"")
    for original in [tagger, TAGGER]:
        original.save(tmp_path / "m.jerga")
        for copy in [pickle.loads(pickle.dumps(original)), jerga.load(tmp_path / "m.jerga")]:
            assert copy.tag_batch(POSTS) == original.tag_batch(POSTS)
    assert os.listdir(tmp_path) == ["m.jerga"]


def tag_in_child(posts):
    return plain(TAGGER.tag_batch(posts))


@pytest.mark.filterwarnings("ignore:.*fork")
@not_on_windows
def test_threads_and_forks_of_a_busy_tagger_agree(expected):
    batches = [fresh_posts(10) for _ in range(44)]
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(tag_in_child, batches[:40])
        with multiprocessing.get_context("fork").Pool(2) as children:
            assert children.map_async(tag_in_child, batches[40:]).get(60) == [expected * 10] * 4
        assert list(results) == [expected * 10] * 40


@not_on_windows
def test_another_thread_runs_meanwhile_and_its_ctrl_c_ends_the_call(expected):
    # Whole, this would take many minutes: a post is forgotten long before it comes again.
    posts, start = [f"{number} {POSTS[-1]}" for number in range(100_000)] * 10, time.monotonic()
    # The timer can fire only if the GIL is free.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        TAGGER.tag_batch(posts)
    assert time.monotonic() - start < 120
    assert plain(TAGGER.tag_batch(fresh_posts(1))) == expected


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
)
def test_arrow_strings_of_every_kind_keep_their_nulls(kind, expected):
    array = pa.array([None, *POSTS], kind)
    assert isinstance(TAGGER.tag_arrow(array), pa.Array)
    assert TAGGER.tag_arrow(array).to_pylist() == [None, *expected]
    chunked = TAGGER.tag_arrow(pa.chunked_array([array[3:], array[:0], array[:3]]))
    assert chunked.to_pylist() == [*expected[2:], None, *expected[:2]]
    assert TAGGER.tag_arrow(pa.chunked_array([], kind)).type == chunked.type


def test_data_frames_get_a_column_of_their_own_kind(expected):
    frame = pl.DataFrame({"text": [*POSTS, None]})
    assert frame.with_columns(TAGGER.tag_arrow(frame["text"]))["entities"].to_list() == [*expected, None]
    for kind in [object, "string", "category"]:
        frame = pd.DataFrame({"text": pd.Series([*POSTS, None], dtype=kind)})[::-1]
        frame["entities"] = TAGGER.tag_arrow(frame["text"])
        assert pa.array(frame.sort_index()["entities"]).to_pylist() == [*expected, None]
    assert TAGGER.tag_arrow(pd.Series([float("nan")])).isna().all()
    assert TAGGER.tag_arrow(pl.Series([None])).to_list() == [None]


def test_spacy_finds_the_component_and_saves_it_whole(tmp_path, expected):
    def entities(doc):
        return [(span.start_char, span.end_char, span.label_, span._.jerga_score) for span in doc.ents]

    TAGGER.save(tmp_path / "m.jerga")
    nlp = spacy.blank("xx")
    nlp.add_pipe("jerga", config={"model": str(tmp_path / "m.jerga")})
    nlp.to_disk(tmp_path / "nlp")
    (tmp_path / "m.jerga").unlink()
    wanted = [(found["start"], found["end"], found["label"], found["score"]) for found in expected[0]]
    assert entities(nlp(POSTS[0])) == wanted
    assert [entities(doc) for doc in spacy.load(tmp_path / "nlp").pipe(POSTS[:2])] == [wanted, []]
    assert entities(type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())(POSTS[0])) == wanted

    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "TEAM", "pattern": "Miami"}])
    assert [(span.text, span.label_) for span in nlp(POSTS[0]).ents] == [("Miami", "TEAM"), ("Shakira", "PER")]


def test_a_cascade_is_the_command_lines_and_survives_a_pickle(tmp_path):
    posts = ["no hay nada que hacer", "no hay nada en Miami"]
    labelled = [{"text": post, "entities": [{"text": "nada", "label": "X"}]} for post in posts]
    jerga.train(labelled * 30, model := tmp_path / "m.jerga", recipe=EXAMPLES / "tiny.toml", quiet=True)
    found = plain(pickle.loads(pickle.dumps(jerga.load(model, cascade=True))).tag_batch(posts))
    assert found == tagged(posts, "--model", model, "--cascade")
    assert [len(entities) for entities in found] == [0, 1] and jerga.load(model).tag(posts[0])
