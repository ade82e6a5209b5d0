"""The standard recipe, table to table, against the usual way on that database.

Usage: python benchmarks/databases.py URL ROWS [--repeats N]

On PostgreSQL the peer reads into pandas, runs scikit-learn and writes back, both ways with COPY. On Spark it is
Spark ML's pipeline. The tables are named sqlprep_bench_*, and are dropped at the end.
"""

import argparse
import io
import time

from job import LABELS, NUMBERS

import sqlprep as sp

SCALED, BINNED, ONE_HOT, ORDINAL = NUMBERS[:7], NUMBERS[7:], LABELS[:4], LABELS[4:]
SIZES = dict(zip(LABELS, [3, 5, 8, 12, 1000], strict=True))
SOURCE, OURS, THEIRS = (f"sqlprep_bench_{name}" for name in ("source", "ours", "theirs"))
RECIPE = sp.Recipe(
    sp.Impute(sp.numeric(), method="median"),
    sp.Impute(sp.categorical(), method="mode"),
    sp.Bin(BINNED, method="quantile", bins=10),
    sp.Scale(SCALED),
    sp.OneHot(ONE_HOT),
    sp.Ordinal(ORDINAL),
    target="y",
    id="id",
)


def make_source(db, rows):
    """Made in the database: skewed doubles with 5% missing, and labels with 2% missing."""
    spark = db.dialect.name == "spark"
    seeds = iter(range(1000))

    def draw():
        return f"RAND({next(seeds)})" if spark else "RANDOM()"

    numbers = [
        f"CASE WHEN {draw()} > 0.05 THEN {10 * i} - 10 * LN(1 - {draw()}) END AS {n}" for i, n in enumerate(NUMBERS)
    ]
    labels = [
        f"CASE WHEN {draw()} > 0.02 THEN CONCAT('v', CAST(FLOOR({size} * POWER({draw()}, 2)) AS INT)) END AS {name}"
        for name, size in SIZES.items()
    ]
    ids = f"range({rows})" if spark else f"generate_series(0, {rows - 1}) AS id"
    db.query(f"SELECT id, {', '.join(numbers + labels)}, {draw()} < 0.3 AS y FROM {ids}").create(SOURCE, replace=True)
    if not spark:
        db.execute(f"VACUUM ANALYZE {SOURCE}")


def with_sqlprep(url):
    with sp.connect(url) as db:
        RECIPE.fit_transform(db.table(SOURCE)).create(OURS)


def with_pandas(url):
    import pandas as pd
    import psycopg
    from sklearn import preprocessing
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    def after(strategy, step):
        return make_pipeline(SimpleImputer(strategy=strategy), step)

    bins = preprocessing.KBinsDiscretizer(10, encode="ordinal", subsample=None, quantile_method="linear")
    job = make_column_transformer(
        (after("median", preprocessing.StandardScaler()), SCALED),
        (after("median", bins), BINNED),
        (after("most_frequent", preprocessing.OneHotEncoder(sparse_output=False, dtype="int8")), ONE_HOT),
        (after("most_frequent", preprocessing.OrdinalEncoder(dtype="int32")), ORDINAL),
        remainder="passthrough",
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    with psycopg.connect(url) as connection, connection.cursor() as cursor:
        with cursor.copy(f"COPY {SOURCE} TO STDOUT (FORMAT csv, HEADER)") as copy:
            text = io.BytesIO(b"".join(copy))
        result = job.fit_transform(pd.read_csv(text, true_values=["t"], false_values=["f"]))
        types = {
            "float64": "DOUBLE PRECISION",
            "int8": "SMALLINT",
            "int32": "INT",
            "int64": "BIGINT",
            "bool": "BOOLEAN",
        }
        cursor.execute(
            f"CREATE TABLE {THEIRS} ({', '.join(f'{n} {types[str(of)]}' for n, of in result.dtypes.items())})"
        )
        with cursor.copy(f"COPY {THEIRS} FROM STDIN (FORMAT csv)") as copy:
            copy.write(result.to_csv(index=False, header=False))


def with_spark_ml(url):
    """With its default, approximate quantiles. It has no imputer for text, so the modes come from one SQL query."""
    from pyspark.ml import Pipeline, feature
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql import SparkSession, functions

    spark = SparkSession.builder.remote(url).getOrCreate()
    try:
        frame = spark.table(SOURCE)
        frame = frame.fillna(frame.agg(*(functions.mode(name).alias(name) for name in LABELS)).first().asDict())

        def named(names, ending):
            return [f"{name}_{ending}" for name in names]

        stages = [
            feature.Imputer(strategy="median", inputCols=NUMBERS, outputCols=named(NUMBERS, "full")),
            feature.QuantileDiscretizer(
                numBuckets=10, inputCols=named(BINNED, "full"), outputCols=named(BINNED, "bin")
            ),
            feature.VectorAssembler(inputCols=named(SCALED, "full"), outputCol="raw"),
            feature.StandardScaler(withMean=True, inputCol="raw", outputCol="scaled"),
            feature.StringIndexer(inputCols=LABELS, outputCols=named(LABELS, "code"), stringOrderType="alphabetAsc"),
            feature.OneHotEncoder(inputCols=named(ONE_HOT, "code"), outputCols=named(ONE_HOT, "hot"), dropLast=False),
        ]
        result = Pipeline(stages=stages).fit(frame).transform(frame)
        levels = {name: sorted(f"v{value}" for value in range(SIZES[name])) for name in ONE_HOT}
        arrays = {name: vector_to_array(name) for name in ["scaled", *named(ONE_HOT, "hot")]}
        result = result.withColumns(arrays)
        result.select(
            "id",
            "y",
            *(result["scaled"][place].alias(name) for place, name in enumerate(SCALED)),
            *(result[f"{name}_bin"].alias(name) for name in BINNED),
            *(result[f"{name}_code"].alias(name) for name in ORDINAL),
            *(
                result[f"{name}_hot"][place].cast("tinyint").alias(f"{name}_{value}")
                for name in ONE_HOT
                for place, value in enumerate(levels[name])
            ),
        ).write.saveAsTable(THEIRS)
    finally:
        spark.stop()


def check_agreement(db, rows):
    """Row by row. The slack is for scikit-learn's divisor of n, and for Spark ML's approximate quantiles."""
    names = [name for name in db.table(OURS).columns if name not in ("id", "y")]
    assert sorted(db.table(OURS).columns) == sorted(db.table(THEIRS).columns), "the columns differ"
    approximate = db.dialect.name == "spark"
    slack = "0.02" if approximate else f"1e-9 + ABS(a.@) / {rows}"
    counts = [
        f"COUNT(CASE WHEN ABS(a.@ - b.@) <= {slack if name in SCALED else 0} THEN 1 END) AS @".replace("@", name)
        for name in names
    ]
    joined = f"SELECT {', '.join(counts)} FROM {OURS} AS a JOIN {THEIRS} AS b ON a.id = b.id"
    for name, same in db.query(joined).to_arrow().to_pylist()[0].items():
        # A cut a hair away from the median moves all the imputed values, 5% of the rows, to the next bin.
        share = 0.93 if approximate and name in BINNED else 0.9999 if name in BINNED else 1
        assert same >= share * rows, f"{name} agrees in only {same:,} of {rows:,} rows"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("rows", type=int)
    parser.add_argument("--repeats", type=int, default=3, help="the best time counts, so imports and warm-up do not")
    arguments = parser.parse_args()
    with sp.connect(arguments.url) as db:
        peers = {"postgres": ("pandas + scikit-learn + COPY", with_pandas), "spark": ("Spark ML", with_spark_ml)}
        if db.dialect.name not in peers:
            parser.error("the URL must be PostgreSQL's or Spark Connect's")
        peer, work = peers[db.dialect.name]
        times = {"sqlprep": [], peer: []}
        try:
            make_source(db, arguments.rows)
            for _ in range(arguments.repeats):
                for name, run, table in [("sqlprep", with_sqlprep, OURS), (peer, work, THEIRS)]:
                    db.execute(f"DROP TABLE IF EXISTS {table}")
                    start = time.perf_counter()
                    run(arguments.url)
                    times[name].append(time.perf_counter() - start)
            check_agreement(db, arguments.rows)
        finally:
            for table in (SOURCE, OURS, THEIRS):
                db.execute(f"DROP TABLE IF EXISTS {table}")
    for name, seconds in times.items():
        print(f"{name}: {min(seconds):.2f} s (runs: {', '.join(f'{each:.2f}' for each in seconds)})")
    print(f"ratio {min(times[peer]) / min(times['sqlprep']):.2f} at {arguments.rows:,} rows; the results agree")


if __name__ == "__main__":
    main()
