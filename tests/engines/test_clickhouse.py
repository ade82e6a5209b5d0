import datetime as dt
from decimal import Decimal

import pytest
from awkward import TABLE, example
from support import assert_same_rows, recipe

import sqlprep as sp

UUID = "61f0c404-5cb3-11e7-907b-a6006ad3dba0"
COLUMNS = f"""
    toUInt8(number) AS id,
    CAST(['low', 'it''s', 'high'][number + 1] AS Enum8('high' = 3, 'low' = 1, 'it''s' = 2)) AS grade,
    toLowCardinality(['a', 'b', 'a'][number + 1]) AS city,
    toFixedString('x', 3) AS code,
    toDate('2024-01-31') + number AS day,
    toDate32('1950-06-01') + number AS early,
    toDateTime('2024-01-01 10:00:00') AS second,
    toDateTime64('2024-01-01 10:00:00.123', 3) AS plain,
    toDateTime64('2024-01-01 02:00:00.5', 6, 'Asia/Tokyo') AS zoned,
    toDecimal64(number, 2) / 4 AS price,
    toInt128(number) AS huge,
    toUUID('{UUID}') AS key,
    [number, 7] AS list
"""


@pytest.fixture
def server(databases, clickhouse_url):
    return databases(clickhouse_url)


@pytest.fixture(params=["chdb", "server"])
def typed(request, chdb, server):
    scratch = chdb if request.param == "chdb" else server
    name = scratch.name()
    scratch.db.execute(f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY id AS SELECT {COLUMNS} FROM numbers(3)")
    return scratch, scratch.db.table(name)


def test_reads_each_type_as_its_value(typed):
    _, table = typed
    assert list(map(str, table.schema.values())) == [
        *["UTINYINT", "ENUM", "VARCHAR", "VARCHAR", "DATE", "DATE", "TIMESTAMP", "TIMESTAMP"],
        *["TIMESTAMP WITH TIME ZONE", "DECIMAL(18,2)", "HUGEINT", "UUID", "ARRAY"],
    ]
    assert table.schema["grade"].values == ("low", "it's", "high")
    assert list(table.to_arrow().to_pylist()[1].values()) == [
        *[1, "it's", "b", "x", dt.date(2024, 2, 1), dt.date(1950, 6, 2), dt.datetime(2024, 1, 1, 10)],
        *[dt.datetime(2024, 1, 1, 10, 0, 0, 123000), dt.datetime(2023, 12, 31, 17, 0, 0, 500000, dt.UTC)],
        *[Decimal("0.25"), 1, UUID, [1, 7]],
    ]


def test_steps_on_native_types_agree_with_duckdb(typed):
    scratch, table = typed
    steps = [{"derive": {"hour": "hour(zoned)"}}, "impute", {"ordinal": {"columns": "grade"}}]
    steps += [{"one_hot": {"columns": "city"}}, "scale"]
    job = recipe(*steps, {"split": {"test": 0.3}}, {"drop": {"columns": "list"}}, id=["key", "id"])
    here = sp.connect().load("copy", table)
    assert_same_rows(job.fit_transform(table).create(scratch.name()), job.fit_transform(here))


def test_columns_that_cannot_be_null_give_null_over_no_rows(typed):
    _, table = typed
    fitted = recipe({"filter": {"keep": "id > 9"}}, {"impute": {"columns": "id", "method": "mean"}}).fit(table)
    assert fitted.learned[1]["columns"]["id"]["fill"] is None


@pytest.mark.parametrize("name", ["impute-0", "one_hot-0", "split-0"])
def test_a_server_gives_the_same_rows(name, server):
    result = example(name).fit_transform(server.load(TABLE)).create(server.name())
    assert_same_rows(result, example(name).fit_transform(TABLE), tolerance=1e-7)


def test_a_borrowed_client_keeps_its_settings_and_stays_open(clickhouse_url):
    import clickhouse_connect

    client = clickhouse_connect.get_client(dsn=clickhouse_url, settings={"session_timezone": "Asia/Tokyo"})
    with sp.connect(client) as db:
        assert db.query("SELECT timezone() AS zone").to_arrow()["zone"].to_pylist() == ["UTC"]
    assert client.command("SELECT timezone()") == "Asia/Tokyo"
