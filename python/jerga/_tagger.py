"""A loaded model."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

from jerga._entities import Batch, Entities, Entity
from jerga._jerga import Engine

StrPath = str | os.PathLike[str]
_Item = TypeVar("_Item")


def _listed(items: Iterable[_Item], expected: str) -> list[_Item]:
    """Refuses what would be taken for its letters or for its columns' names."""
    if isinstance(items, str | bytes | Mapping) or hasattr(items, "columns"):
        raise TypeError(f"expected {expected}, found a {type(items).__name__}")
    return list(items)


def check_threads(threads: int | None) -> None:
    if threads is not None and not 1 <= threads <= 1024:
        raise ValueError(f"threads: expected a number from 1 to 1024, found {threads}")


def type_names(types: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(types.split(",") if isinstance(types, str) else types)


@dataclass(frozen=True)
class Options:
    """What is found, as `load` describes it."""

    hashtags: bool = True
    handles: bool = False
    types: tuple[str, ...] = ()
    cascade: bool = False


class Tagger:
    """A model, as `load` or `train` gives it.

    It works without the GIL, from many threads at once and after a fork. A pickle holds the whole model. A post's
    entities are the command line's, whatever the batch or the number of threads.
    """

    __slots__ = ("_content", "_engine", "_labels", "_name", "_options", "_threads")

    def __init__(self, content: bytes | None, name: str, threads: int | None, options: Options | None = None) -> None:
        check_threads(threads)
        self._content, self._name, self._threads = content, name, threads
        self._options = options or Options()
        self._engine = Engine(content, name, threads, self._options)
        self._labels = tuple(self._engine.labels())

    def __reduce__(self) -> tuple[type["Tagger"], tuple[bytes | None, str, int | None, Options]]:
        return Tagger, (self._content, self._name, self._threads, self._options)

    def __repr__(self) -> str:
        return f"<jerga.Tagger {self._name}: {', '.join(self._labels)}>"

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the model gives, sorted."""
        return self._labels

    def _bytes(self) -> bytes:
        return self._content or Engine.built_in_content()

    def save(self, path: StrPath) -> None:
        """Writes the model file whole, or leaves what was at `path` untouched."""
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(prefix=".jerga-", dir=target.parent) as folder:
            draft = Path(folder, "model")
            draft.write_bytes(self._bytes())
            if target.is_file():
                shutil.copymode(target, draft)
            elif target.exists():
                raise OSError(f"{path}: expected the name of a file to write")
            draft.replace(target)

    def tag(self, text: str) -> Entities:
        """The entities of one post, which may be of any length."""
        return self.tag_batch([text])[0]

    def tag_batch(self, texts: Iterable[str]) -> Batch:
        """The entities of each post. This is several times faster than tagging them one by one."""
        posts = _listed(texts, "a list of posts")
        return self._batch(posts, self._engine.tag(posts))

    def tag_tokens(self, tokens: Iterable[str]) -> Entities:
        """The entities of a post that is split already. Their `start` and `end` count tokens."""
        return self.tag_tokens_batch([tokens])[0]

    def tag_tokens_batch(self, posts: Iterable[Iterable[str]]) -> Batch:
        """`tag_tokens` for each post."""
        lists = [_listed(tokens, "a list of tokens") for tokens in _listed(posts, "a list of posts")]
        return self._batch(lists, self._engine.tag_tokens(lists))

    def _batch(self, posts: Sequence[str | list[str]], found: list[list[tuple[int, int, str, str, float]]]) -> Batch:
        pairs = zip(posts, found, strict=True)
        return Batch(Entities(starmap(Entity, rows), post, self._labels) for post, rows in pairs)

    def tag_arrow(self, array: object) -> Any:
        """For each row of an Arrow column of strings, a list of entity structs, or null where the row is null.

        A pyarrow array or chunked array, or a Polars or pandas Series, gives one of its own kind. Any other column with
        the Arrow PyCapsule interface gives an object with `__arrow_c_stream__`.
        """
        libraries = {kind.__module__.partition(".")[0] for kind in type(array).__mro__}
        if "pandas" in libraries:
            return self._tag_pandas(array)
        if not hasattr(array, "__arrow_c_array__") and not hasattr(array, "__arrow_c_stream__"):
            raise TypeError(f"expected an Arrow column, found a {type(array).__name__}; tag_batch takes a list")
        if "polars" in libraries:
            return self._tag_polars(array)
        entities = self._engine.tag_arrow(array)
        if "pyarrow" in libraries:
            chunked = import_module("pyarrow").chunked_array(entities)
            return chunked.chunk(0) if hasattr(array, "__arrow_c_array__") else chunked
        return entities

    def _tag_polars(self, series: Any) -> Any:
        polars = import_module("polars")
        # Polars lays out a column of the type Null in a way that Arrow's reader refuses.
        texts = series.cast(polars.String) if getattr(series, "dtype", None) == polars.Null else series
        return polars.Series("entities", self._engine.tag_arrow(texts))

    def _tag_pandas(self, series: Any) -> Any:
        pandas, pyarrow = import_module("pandas"), import_module("pyarrow")
        if not isinstance(series, pandas.Series):
            raise TypeError(f"expected a column of strings, found a {type(series).__name__}")
        # pandas takes a column that has only missing values for one of floats. Before version 3, it has no capsule.
        texts = pyarrow.nulls(len(series)) if series.isna().all() else pyarrow.array(series)
        entities = pyarrow.chunked_array(self._engine.tag_arrow(texts))
        return pandas.Series(
            import_module("jerga._pandas").EntitiesArray(entities), index=series.index, name="entities"
        )


def load(
    path: StrPath | None = None,
    *,
    threads: int | None = None,
    types: str | Iterable[str] = (),
    hashtags: bool = True,
    handles: bool = False,
    cascade: bool = False,
) -> Tagger:
    """The model in a file made by `jerga train`, or a ready one: `"built-in"`, the default, or `"multilingual"`.

    The file is read whole, so it may be changed or removed afterwards. A call uses at most `threads` threads; the
    default is one for each core. `types` finds only those types, or `"all"` that the model has. `hashtags=False` finds
    no name inside a hashtag. `handles=True` has a ready model find names in handles too. `cascade=True` saves a
    slow model time: it skips the posts in which the built-in model sees no sign of a name.
    """
    options = Options(hashtags, handles, type_names(types), cascade)
    if path is None:
        return Tagger(None, "built-in", threads, options)
    name = os.fspath(path)
    return Tagger(Engine.ready_content(name) or Path(path).read_bytes(), name, threads, options)


def tagger_of(model: Tagger | StrPath | None) -> Tagger:
    return model if isinstance(model, Tagger) else load(model)
