"""A spaCy component that fills `doc.ents`: `nlp.add_pipe("jerga", config={"model": "m.jerga"})`."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span

from jerga._entities import Entities
from jerga._jerga import Engine
from jerga._tagger import Options, StrPath, Tagger, load, type_names

__all__ = ["make_component"]


class _Component:
    def __init__(self, model: str | None, min_score: float, threads: int | None, options: Options) -> None:
        self._path, self._min_score, self._threads = model, min_score, threads
        self._options = options
        # A saved pipeline brings its own copy of a model whose first file may be gone.
        is_at_hand = model is None or Path(model).exists() or Engine.ready_content(model)
        self._loaded = self._load(model) if is_at_hand else None

    def _load(self, path: StrPath | None) -> Tagger:
        return load(path, threads=self._threads, **asdict(self._options))

    @property
    def _tagger(self) -> Tagger:
        self._loaded = self._loaded or self._load(self._path)
        return self._loaded

    @property
    def labels(self) -> tuple[str, ...]:
        return self._loaded.labels if self._loaded else ()

    def __call__(self, doc: Doc) -> Doc:
        return self._fill(doc, self._tagger.tag(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        rest = iter(docs)
        while batch := list(islice(rest, batch_size)):
            yield from map(self._fill, batch, self._tagger.tag_batch([doc.text for doc in batch]))

    def _fill(self, doc: Doc, entities: Entities) -> Doc:
        """An entity grows to whole tokens of spaCy's. Earlier components' entities stand, and then the likeliest."""
        spans = list(doc.ents)
        taken = {token.i for span in spans for token in span}
        for entity in sorted(entities, key=lambda entity: -entity.score):
            span = doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
            if entity.score >= self._min_score and span is not None and taken.isdisjoint(range(span.start, span.end)):
                span._.jerga_score = entity.score
                spans.append(span)
                taken.update(range(span.start, span.end))
        doc.set_ents(spans)
        return doc

    def to_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self._tagger.save(Path(path, "model.jerga"))

    def from_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> "_Component":
        self._loaded = self._load(Path(path, "model.jerga"))
        return self

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        return self._tagger._bytes()

    def from_bytes(self, content: bytes, exclude: Iterable[str] = ()) -> "_Component":
        self._loaded = Tagger(content, "the pipeline's model", self._threads, self._options)
        return self


def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    min_score: float,
    threads: int | None,
    hashtags: bool = True,
    handles: bool = False,
    types: str | list[str] | None = None,
    cascade: bool = False,
) -> _Component:
    """The factory that spaCy finds under the name `jerga`."""
    return _Component(model, min_score, threads, Options(hashtags, handles, type_names(types or ()), cascade))


Span.set_extension("jerga_score", default=None, force=True)
Language.factory(
    "jerga",
    default_config={
        "model": None,
        "min_score": 0.0,
        "threads": None,
        "hashtags": True,
        "handles": False,
        "types": None,
        "cascade": False,
    },
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    func=make_component,
)
