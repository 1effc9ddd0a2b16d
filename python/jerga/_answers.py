"""Counts, masks and languages of lists and data frames. Their options are the flags of the command line."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from jerga._commands import as_flags, model_options, posts_file, run
from jerga._progress import Listener
from jerga._tagger import StrPath, Tagger


class _Posts:
    """Texts, dicts, or a pandas or Polars frame or series, as records."""

    def __init__(self, posts: Any, column: str) -> None:
        if isinstance(posts, str | bytes | Mapping):
            raise TypeError(f"expected a list of posts or a data frame, found a {type(posts).__name__}")
        libraries = {kind.__module__.partition(".")[0] for kind in type(posts).__mro__}
        self.library = next(iter(libraries & {"pandas", "polars"}), None)
        self.given, self.column = posts, column
        self.is_frame = self.library is not None and hasattr(posts, "columns")
        if self.is_frame:
            posts = posts.to_dict("records") if self.library == "pandas" else posts.to_dicts()
        self.items = list(posts)

    def _is_missing(self, value: object) -> bool:
        return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value  # noqa: PLR0124

    def records(self) -> Iterable[dict[str, object]]:
        """A missing text is an empty one, so that results stay in line with the posts."""
        for item in self.items:
            record = dict(item) if isinstance(item, Mapping) else {self.column: item}
            if self.column in record and self._is_missing(record[self.column]):
                record[self.column] = ""
            # With `spans`, a record is never taken for one of a platform's export, whose fields would change.
            yield {"spans": [], **record}

    def run(self, command: str, options: Mapping[str, object]) -> str:
        """What `command` writes for them."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            path = posts_file(self.records(), folder / "posts.jsonl")
            flags = as_flags({**options, "field": self.column, "output": folder / "result.json"}, folder)
            run(command, [*flags, "--", path], Listener(folder, quiet=True))
            return (folder / "result.json").read_text(encoding="utf-8")

    def run_on_each(self, command: str, options: Mapping[str, object]) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(command, options).split("\n")[:-1]]

    def frame(self, columns: Mapping[str, list[Any]], *, extends: bool) -> Any:
        """A frame of their library with those `columns`. If it `extends` theirs, it has their other columns too."""
        library = import_module(str(self.library))
        if self.library == "polars":
            series = [library.Series(name, values, strict=False) for name, values in columns.items()]
            return self.given.with_columns(series) if extends and self.is_frame else library.DataFrame(series)
        if extends and self.is_frame:
            return self.given.assign(**columns)
        return library.DataFrame(columns, index=self.given.index if extends else None)


def count(posts: Any, model: Tagger | StrPath | None = None, *, column: str = "text", **options: object) -> Any:
    """How often each thing is mentioned, the most mentioned first, as `jerga count` finds.

    `posts` is a list of texts or of dicts, or a pandas or Polars frame or series, whose text is in `column`. A list
    gives a dict for each thing, with `name`, `label`, `mentions`, `posts` and `variants`, and `by` if that is asked
    for. A frame gives a frame, which has a column for each group instead of `by`. Each of `options` is a flag:
    `top=30`, `by="week"`, `date="created_at"`, `aliases="names.csv"`, `types="all"`.
    """
    given = _Posts(posts, column)
    rows = json.loads(given.run("count", {**model_options(model), **options, "json": True}))["entities"]
    if given.library is None:
        return rows
    names = ["name", "label", *(["id"] if any("id" in row for row in rows) else []), "mentions", "posts", "variants"]
    columns = {name: [row.get(name) for row in rows] for name in names}
    for group in sorted({group for row in rows for group in row.get("by", ())}):
        columns[f"by {group}" if group in names else group] = [row["by"].get(group, 0) for row in rows]
    return given.frame(columns, extends=False)


def mask(
    posts: Any,
    model: Tagger | StrPath | None = None,
    *,
    column: str = "text",
    columns: str | Iterable[str] = (),
    **options: object,
) -> Any:
    """A copy of `posts` with people's names hidden, as `jerga mask` makes. It is not a guarantee of anonymity.

    `posts` is as in `count`, and the copy is of the same kind. `columns` are hidden whole, and any other is left alone.
    The default model is `multilingual`. Each of `options` is a flag: `types="PER,LOC"`, `key="key.json"`.
    """
    given = _Posts(posts, column)
    whole = columns.split(",") if isinstance(columns, str) else list(columns)
    masked = given.run_on_each("mask", {**model_options(model), **options, "columns": whole})

    def copy(item: Any, record: Mapping[str, object]) -> Any:
        if not isinstance(item, Mapping):
            return record[column] if isinstance(item, str) else item
        changed = (name for name in [column, *whole] if record.get(name) not in (None, ""))
        return {**item, **{name: record[name] for name in changed}}

    copies = [copy(item, record) for item, record in zip(given.items, masked, strict=True)]
    if given.is_frame:
        return given.frame({name: [row[name] for row in copies] for name in [column, *whole]}, extends=True)
    if given.library is None:
        return copies
    return given.frame({column: copies}, extends=True)[column].rename(posts.name)


def languages(posts: Any, *, column: str = "text", **options: object) -> Any:
    """The language of each word of `posts`, as `jerga languages` finds.

    `posts` is as in `count`. A list gives a dict for each post, with `languages`, `mixed` and `words` beside its own
    fields. A frame gives a copy with those three columns. Each of `options` is a flag: `only=["en", "es"]`.
    """
    given = _Posts(posts, column)
    found = given.run_on_each("languages", options)
    names = ["languages", "mixed", "words"]
    if given.library is not None:
        return given.frame({name: [record[name] for record in found] for name in names}, extends=True)
    own = (item if isinstance(item, Mapping) else {column: item} for item in given.items)
    return [{**item, **{name: record[name] for name in names}} for item, record in zip(own, found, strict=True)]
