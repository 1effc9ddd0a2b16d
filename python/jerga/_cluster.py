"""What the helpers for Spark and Ray share: a model that travels to workers, and is loaded once by each."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from jerga._tagger import Options, StrPath, Tagger, check_threads, tagger_of


@dataclass(frozen=True)
class Job:
    """Unlike a `Tagger`, it costs no loading to unpickle."""

    column: str = field(compare=False)
    output: str = field(compare=False)
    content: bytes | None = field(compare=False, repr=False)
    digest: bytes
    threads: int
    options: Options
    # Where a worker finds the model file, if the job does not hold it.
    locate: Callable[[], str] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, model: Tagger | StrPath | None, column: str, output: str, threads: int) -> "Job":
        """A bad model or thread count is refused here, on the driver."""
        check_threads(threads)
        tagger = tagger_of(model)
        digest = hashlib.sha256(tagger._content or b"").digest()
        return cls(column, output, tagger._content, digest, threads, tagger._options)

    def check(self, columns: list[str]) -> None:
        if self.column not in columns:
            raise ValueError(f"there is no column {self.column!r}, only {columns}; name the text's with column=")
        if self.output in columns:
            raise ValueError(f"there is a column {self.output!r} already; name another with output=")

    def __call__(self, batch: Any) -> Any:
        """A pyarrow table or record batch, with its entities as one more column."""
        self.check(batch.schema.names)
        return batch.append_column(self.output, loaded(self).tag_arrow(batch.column(self.column)))


@lru_cache(maxsize=2)
def loaded(job: Job) -> Tagger:
    content = Path(job.locate()).read_bytes() if job.locate else job.content
    return Tagger(content, "the driver's model", job.threads, job.options)
