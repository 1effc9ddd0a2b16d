"""Training and scoring. Their options are the flags of the command line, so they give its results."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from jerga import _jerga
from jerga._entities import Entity
from jerga._jerga import Error
from jerga._progress import Listener, Progress
from jerga._tagger import StrPath, Tagger, load

Posts = StrPath | Iterable[Mapping[str, object]]


def _plain(value: Any) -> object:
    if isinstance(value, Entity):
        return asdict(value)
    if isinstance(value, Decimal | UUID):
        return str(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"a record holds a {type(value).__name__}, which JSON cannot")


def posts_file(posts: Posts, spare: Path) -> str:
    """The path of `posts`, which are written to `spare` if they are in memory."""
    if isinstance(posts, str | os.PathLike):
        return os.fspath(posts)
    with spare.open("w", encoding="utf-8") as file:
        for record in posts:
            if not isinstance(record, Mapping):
                hint = "of a data frame, pass to_dict('records') or to_dicts()"
                raise TypeError(f"expected each post to be a dict, found a {type(record).__name__}; {hint}")
            # A data frame gives NaN for a missing value.
            plain = json.loads(json.dumps(dict(record), default=_plain), parse_constant=lambda _: None)
            print(json.dumps(plain), file=file)
    return str(spare)


def as_flags(options: Mapping[str, object], folder: Path) -> list[str]:
    flags = []
    if "hashtags" in options:
        options = {**options, "hashtags": None, "no_hashtags": not options["hashtags"]}
    for name, given in options.items():
        values = [",".join(f"{old}={new}" for old, new in given.items())] if isinstance(given, Mapping) else given
        if name == "labels" and isinstance(given, list | tuple):
            values = ",".join(given)
        for value in values if isinstance(values, list | tuple) else [values]:
            if isinstance(value, Tagger):
                value.save(value := folder / f"{name}.jerga")
            if value is not None and value is not False:
                flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return flags


def model_options(model: Tagger | StrPath | None) -> dict[str, object]:
    """The options that give a command `model`, and have it find what that would."""
    if not isinstance(model, Tagger):
        return {"model": model}
    own = model._options
    switches = {"no_hashtags": not own.hashtags, "handles": own.handles, "cascade": own.cascade}
    return {"model": model, "types": own.types, **switches}


def run(command: str, arguments: list[str], listener: Listener) -> str:
    try:
        return _jerga.command(command, arguments, listener)
    except Error as error:
        raise Error(listener.without_folder(str(error))) from None


def train(
    posts: Posts | None,
    output: StrPath | None = None,
    *,
    dev: Posts | None = None,
    settings: Mapping[str, object] | None = None,
    quiet: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **options: object,
) -> Tagger:
    """Trains a model as `jerga train` does, and saves it at `output` if that is given.

    `posts` and `dev` are files in any format that jerga reads, or dicts as they would be in a JSON file, such as
    `{"text": ..., "entities": [{"start": ..., "end": ..., "label": ...}]}`. `settings` changes keys of the recipe, as
    in `{"training.dropout": 0.3}`. Each of `options` is a flag: `recipe="fast"`, `vectors=["en.bin", "es.bin"]`,
    `map_labels={"PERSON": "PER"}`, `resume=True`. `quiet` shows warnings alone. With `partial=`, `posts` may be `None`.

    `progress` is called after each step and each epoch. If it raises an exception, training stops as it does at Ctrl-C.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = folder / "trained.jerga" if output is None else output
        changes = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (settings or {}).items()]
        own = {
            "output": os.fspath(model),
            "dev": None if dev is None else posts_file(dev, folder / "dev.jsonl"),
            "set": changes,
        }
        flags = as_flags(own, folder) + as_flags(options, folder)
        files = [] if posts is None else [posts_file(posts, folder / "posts.jsonl")]
        print(run("train", [*flags, "--", *files], Listener(folder, quiet, progress)), end="")
        threads = options.get("threads")
        return load(model, threads=threads if isinstance(threads, int) else None)


def evaluate(gold: Posts, model: Tagger | StrPath | None = None, **options: object) -> dict[str, Any]:
    """What `jerga eval --json` gives: `precision`, `recall`, `f1`, `support`, `types` and more.

    `gold` and `options` are as in `train`. Without `model`, the built-in one is scored.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = as_flags({**model_options(model), **options, "json": True}, folder)
        scores: dict[str, Any] = json.loads(
            run("eval", [*flags, "--", posts_file(gold, folder / "gold.jsonl")], Listener(folder))
        )
        return scores
