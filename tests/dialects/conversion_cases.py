"""Casts with their expected values. The warehouse checks run the same ones."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

TEXT, DOUBLE, MONEY = pa.string(), pa.float64(), pa.decimal128(7, 3)
CLOCK, INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")
INFINITY = float("inf")

# name: (the column's type, the wanted type, {value: result}, values that must be an error)
CASTS = {
    "text to bigint": (
        TEXT,
        "bigint",
        {" 12 ": 12, "+7": 7, "-007": -7, "2.5": 3, "-2.5": -3, "1e3": 1000, "9007199254740993": 9007199254740993},
        ["12abc", "1_000", "0x10", "", "9223372036854775808"],
    ),
    "text to tinyint": (TEXT, "tinyint", {"127": 127, "-128": -128}, ["128"]),
    "text to double": (
        TEXT,
        "double",
        {" 1.5 ": 1.5, ".5": 0.5, "5.": 5.0, "+1E-3": 0.001, "NaN": None, "-inf": -INFINITY, "Infinity": INFINITY},
        ["1d", "1,5"],
    ),
    "text to decimal": (
        TEXT,
        "decimal(5, 2)",
        {"1.005": Decimal("1.01"), "-1.005": Decimal("-1.01"), "1e2": Decimal(100), "+.5": Decimal("0.5")},
        ["999.995", "x"],
    ),
    "text to boolean": (TEXT, "boolean", {"TRUE": True, " y": True, "1": True, "No": False, "f": False}, ["on", "2"]),
    "text to date": (
        TEXT,
        "date",
        {"1950-06-01": date(1950, 6, 1), "2024-02-29T23:59:59": date(2024, 2, 29)},
        ["2023-02-31", "03/05/2024", "2024", "today"],
    ),
    "text to timestamp": (
        TEXT,
        "timestamp",
        {
            "1950-06-01": datetime(1950, 6, 1),
            "2024-03-05T01:30": datetime(2024, 3, 5, 1, 30),
            "2024-03-05 01:30:02.000025": datetime(2024, 3, 5, 1, 30, 2, 25),
        },
        ["2023-02-31 00:00:00", "2024-03-05 24:00:00", "2024-03-05 01:30:00+02"],
    ),
    "text to instant": (
        TEXT,
        "timestamptz",
        {
            "2024-03-05": datetime(2024, 3, 5, tzinfo=UTC),
            "2024-03-05T01:30:00.5Z": datetime(2024, 3, 5, 1, 30, 0, 500000, tzinfo=UTC),
            "2024-03-05 01:30+02": datetime(2024, 3, 4, 23, 30, tzinfo=UTC),
            "2024-03-05 01:30:00-03:30": datetime(2024, 3, 5, 5, 0, tzinfo=UTC),
        },
        [],
    ),
    "double to integer": (
        DOUBLE,
        "integer",
        {2.5: 3, -2.5: -3, 3.5: 4, 0.49999999999999994: 0, float("nan"): None},
        [2147483647.5, INFINITY],
    ),
    "double to bigint": (DOUBLE, "bigint", {2.0**62: 2**62}, [2.0**63, 1e300]),
    "double to decimal": (
        DOUBLE,
        "decimal(6, 2)",
        {1.005: Decimal("1.01"), -2.675: Decimal("-2.68"), 1.15: Decimal("1.15"), 1e-9: Decimal(0)},
        [1e4, INFINITY],
    ),
    "decimal to decimal": (MONEY, "decimal(4, 2)", {Decimal("-1.125"): Decimal("-1.13")}, [Decimal(100)]),
    "decimal to integer": (MONEY, "tinyint", {Decimal("-2.5"): -3, Decimal("2.499"): 2}, [Decimal("127.5")]),
    "bigint to smallint": (pa.int64(), "smallint", {-32768: -32768}, [32768]),
    "double to text": (
        DOUBLE,
        "text",
        {1.0: "1.0", 0.0: "0.0", 100.0: "100.0", -0.0001: "-0.0001", 0.1 + 0.2: "0.30000000000000004"}
        | {12345678.5: "12345678.5"},
        [],
    ),
    "decimal to text": (MONEY, "text", {Decimal("0.5"): "0.500", Decimal(-10): "-10.000"}, []),
    "date to text": (pa.date32(), "text", {date(1950, 6, 1): "1950-06-01"}, []),
    "timestamp to text": (
        CLOCK,
        "text",
        {
            datetime(2024, 3, 10): "2024-03-10 00:00:00",
            datetime(1950, 6, 1, 2, 3, 10, 250000): "1950-06-01 02:03:10.25",
        },
        [],
    ),
    "instant to text": (INSTANT, "text", {datetime(2024, 3, 10, 2, 30, tzinfo=UTC): "2024-03-10 02:30:00+00"}, []),
    "instant to date": (INSTANT, "date", {datetime(1950, 3, 10, 23, 30, tzinfo=UTC): date(1950, 3, 10)}, []),
}


def column_of(values, of):
    """With an id, and a missing value last."""
    return pa.table({"id": range(len(values) + 1), "x": pa.array([*values, None], of)})
