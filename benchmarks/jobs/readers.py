"""Reading a clean CSV file, with every type checked, and storing it as Parquet."""

from job import LABELS, NUMBERS, Job


def ours(source, out):
    import sqlprep as sp

    sp.read(source).write(out)


def bare_duckdb(source, out):
    import duckdb

    with duckdb.connect() as bare:
        bare.read_csv(source).to_table("loaded")
        bare.table("loaded").write_parquet(out)


def with_pandas(source, out):
    import pandas as pd

    pd.read_csv(source).to_parquet(out)


def agree(one, other):
    import numpy as np
    import pyarrow.parquet as pq

    a, b = pq.read_table(one), pq.read_table(other)
    for name in NUMBERS:
        np.testing.assert_allclose(a[name].to_numpy(), b[name].to_numpy(), rtol=1e-12)
    for name in ["id", *LABELS, "y"]:
        assert a[name].equals(b[name].cast(a[name].type)), name


JOBS = [Job("load CSV", ours, {"DuckDB alone": bare_duckdb, "pandas": with_pandas}, agree, "csv")]
