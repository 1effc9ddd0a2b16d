"""Tags a column of a Spark data frame."""

import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from weakref import WeakKeyDictionary

from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import ArrayType, DoubleType, LongType, StringType, StructField, StructType

from jerga._cluster import Job
from jerga._tagger import StrPath, Tagger

__all__ = ["tag"]

_ENTITY = {"start": LongType(), "end": LongType(), "label": StringType(), "text": StringType(), "score": DoubleType()}

# The names of the model files that each session has been given.
_sent: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since Spark reads a file only when an executor asks for it."""
    return tempfile.TemporaryDirectory(prefix="jerga-")


def _sent_as_file(job: Job, session: SparkSession) -> Job:
    """Spark Connect lets a function carry 128 MiB, and a model may be larger."""
    if job.content is None:
        return job
    path = Path(_folder().name, f"{job.digest.hex()}.jerga")
    if not path.exists():
        path.write_bytes(job.content)
    if path.name not in _sent.setdefault(session, set()):
        if type(session).__module__.startswith("pyspark.sql.connect"):
            session.addArtifacts(str(path), file=True)
        else:
            session.sparkContext.addFile(str(path))
        _sent[session].add(path.name)
    return replace(job, content=None, locate=partial(SparkFiles.get, path.name))


def tag(
    frame: DataFrame,
    model: Tagger | StrPath | None = None,
    *,
    column: str = "text",
    output: str = "entities",
    threads: int = 1,
) -> DataFrame:
    """`frame`, with the entities of `column` as the column `output`.

    The model is read on the driver and sent to the executors, where each Python worker loads it once. `threads` is for
    each task, and should be `spark.task.cpus`.
    """
    job = Job.of(model, column, output, threads)
    job.check(frame.columns)
    job = _sent_as_file(job, frame.sparkSession)
    entities = ArrayType(StructType([StructField(name, kind) for name, kind in _ENTITY.items()]))
    schema = StructType([*frame.schema.fields, StructField(output, entities)])
    return frame.mapInArrow(lambda batches: map(job, batches), schema)
