"""Spark and Ray in local mode, from Parquet to Parquet."""

import os
import shutil
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import POSTS as PLAIN_POSTS
from conftest import ROOT, TINY, tagged

POSTS = [*PLAIN_POSTS, "vamos a #Miami"]
TEXTS = [*POSTS, None] * 44


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    table = pa.table({"id": range(len(TEXTS)), "body": TEXTS})
    for part in range(4):
        pq.write_table(table.slice(100 * part, 100), tmp_path / f"in/{part}.parquet")
    return tmp_path


def check(path, *flags):
    table = pq.read_table(path).sort_by("id")
    assert table["body"].to_pylist() == TEXTS
    assert table["entities"].to_pylist() == [*tagged(POSTS, *flags), None] * 44


def test_spark(folder, linked, monkeypatch):
    import jerga.spark
    from pyspark.sql import SparkSession

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.ui.enabled": False, "spark.sql.warehouse.dir": str(folder / "warehouse")}
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        frame = spark.read.parquet(str(folder / "in")).repartition(6)
        jerga.spark.tag(frame, TINY, column="body").write.parquet(str(folder / "tiny"))

        def loads(batches):
            from jerga._cluster import loaded

            list(batches)
            yield pa.record_batch({"hits": [loaded.cache_info().hits], "misses": [loaded.cache_info().misses]})

        assert tuple(spark.range(1).mapInArrow(loads, "hits long, misses long").collect()[0]) == (5, 1)
        jerga.spark.tag(frame, column="body").write.parquet(str(folder / "built-in"))
        jerga.spark.tag(frame, jerga.load(linked, hashtags=False), column="body").write.parquet(str(folder / "linked"))
        with pytest.raises(ValueError, match="no column 'text'"):
            jerga.spark.tag(frame)
    check(folder / "tiny", "--model", TINY)
    check(folder / "built-in")
    check(folder / "linked", "--model", linked, "--no-hashtags")


def test_spark_connect_carries_a_model_that_is_too_large_for_a_function(folder, monkeypatch):
    import jerga.spark
    from pyspark.sql import SparkSession

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.chdir(folder)
    # The limit is lowered, so that a model of a few megabytes passes it.
    model = shutil.copy(ROOT / "crates/jerga/built-in.jerga", folder / "large.jerga")
    settings = {"spark.ui.enabled": "false", "spark.connect.grpc.maxInboundMessageSize": str(1 << 20)}
    settings |= {"spark.connect.grpc.binding.address": "127.0.0.1"}
    spark = SparkSession.builder.remote("local[1]").config(map=settings).getOrCreate()
    try:
        frame = spark.read.parquet(str(folder / "in"))
        jerga.spark.tag(frame, model, column="body").write.parquet(str(folder / "tagged"))
    finally:
        spark.stop()
    check(folder / "tagged")


def test_ray(folder, linked, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # One machine, on the loopback alone.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    # With no cluster's config at home, Ray asks the clouds' metadata services where it is, even with statistics off.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(folder))
    import jerga.ray
    import ray

    with ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200 << 20):
        posts = ray.data.read_parquet(os.fspath(folder / "in"))
        jerga.ray.tag(posts, linked, column="body", batch_size=50).write_parquet(str(folder / "linked"))
    check(folder / "linked", "--model", linked)
