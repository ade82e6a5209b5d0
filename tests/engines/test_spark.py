import gc
import os
from itertools import pairwise

import pytest
from awkward import TABLE
from pyarrow import parquet
from support import assert_same_rows, recipe

import sqlprep as sp
from sqlprep.cli.main import execute
from sqlprep.core.errors import EngineError

JOB = recipe({"impute": {"columns": "price"}}, {"select": {"columns": ["id", "price", "y"]}})


@pytest.fixture
def session(spark):
    from pyspark.sql.connect.session import SparkSession

    own = SparkSession(spark.url)
    yield own
    own.stop()


def test_reads_parquet_in_place(spark, tmp_path):
    parquet.write_table(TABLE, path := tmp_path / "it's here.parquet")
    result = JOB.fit_transform(spark.db.read(path))
    assert f"`parquet`.`{path}`" in result.sql()
    with pytest.raises(sp.Error, match="is an input"):
        result.write(path)
    (tmp_path / "r.yaml").write_text("steps: [{impute: {columns: price}}, {select: {columns: [id, price, y]}}]")
    assert execute(["run", f"{tmp_path}/r.yaml", str(path), "--db", spark.url, "-o", f"{tmp_path}/out.parquet"]) == 0
    assert_same_rows(parquet.read_table(tmp_path / "out.parquet"), JOB.fit_transform(TABLE))


def test_takes_and_gives_dataframes_and_leaves_the_session_as_it_was(session):
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    frame = session.sql(
        "SELECT id, IF(id = 1, NULL, id * 2.0D) AS x, TIMESTAMP '2024-01-01 03:00:00Z' AS at FROM range(3)"
    )
    result = recipe({"impute": {"columns": "x"}}, {"derive": {"hour": 'hour("at")'}}).fit_transform(frame)
    assert result.to_arrow()["hour"].to_pylist() == [3] * 3
    prepared, db = result.to_spark(), result.database
    del result
    gc.collect()
    db.close()
    assert sorted(row.x for row in prepared.collect()) == [0, 2, 4]
    assert session.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"


def test_a_staged_query_is_cached_until_nothing_needs_it(session):
    db = sp.connect(session)
    staged = db.stage(db.query(f"SELECT id, '{os.urandom(4).hex()}' AS tag FROM range(3)").relation)
    (view,) = staged.table.parts
    assert session.catalog.isCached(view)
    del staged
    gc.collect()
    db.close()
    assert not session.catalog.tableExists(view)


@pytest.mark.parametrize(
    "step",
    [{"split": {"stratify": "y"}}, {"folds": {"k": 3}}, {"sample": {"n": 9}}, "dedupe", {"bin": {"columns": "height"}}],
    ids=str,
)
@pytest.mark.parametrize("id", ["id", None])
def test_no_plan_sends_all_rows_to_one_partition(spark, step, id):
    """Only a summary may be gathered in one place."""
    name, _ = spark.load_named(TABLE)
    text = recipe(step, id=id).fit(TABLE).sql(name, dialect="spark", training=True)
    lines = spark.db._rows(f"EXPLAIN {text}")[0][0].splitlines()
    assert any("Scan" in line for line in lines)
    for line, below in pairwise(lines):
        assert "SinglePartition" not in line or "Aggregate" in below


def test_a_failed_swap_brings_the_old_table_back(spark, monkeypatch):
    db, run = spark.db, spark.db.execute
    db.load(name := f"default.{spark.name()}", {"old": [1]})

    def execute(statement):
        if statement.startswith("ALTER") and "sqlprep_draft" in statement:
            raise EngineError("the metastore is down")
        run(statement)

    monkeypatch.setattr(db, "execute", execute)
    with pytest.raises(sp.Error, match="metastore"):
        db.load(name, {"new": [2]}, replace=True)
    assert db.table(name).to_arrow().to_pydict() == {"old": [1]}
