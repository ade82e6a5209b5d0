"""Bins, smoothing, encoders, text and dates."""

from job import LABELS, NUMBERS, Job


def with_pandas(change):
    """A peer that reads the table, changes it and writes it."""

    def work(source, out):
        import pandas as pd

        change(pd.read_parquet(source)).to_parquet(out, index=False)

    return work


def columns_of(ours, theirs):
    import pandas as pd

    ours, theirs = pd.read_parquet(ours), pd.read_parquet(theirs)
    assert ours.shape == theirs.shape
    return ours, theirs


def same_values(ours, theirs):
    import pandas as pd

    ours, theirs = columns_of(ours, theirs)
    pd.testing.assert_frame_equal(ours, theirs[ours.columns], check_dtype=False, atol=1e-9)


def fill_the_buckets(ours, theirs):
    """The peer has another hash. Both must spread many values over all buckets, and keep equal values together."""
    for table in columns_of(ours, theirs):
        assert set(table["c4"]) == set(range(32))
        assert table["c0"].nunique() <= 3


def kmeans_bins(table):
    from sklearn.preprocessing import KBinsDiscretizer

    # Without subsample=None it would learn from 200,000 rows.
    binner = KBinsDiscretizer(10, encode="ordinal", strategy="kmeans", subsample=None)
    table[NUMBERS] = binner.fit_transform(table[NUMBERS]).astype("int32")
    return table


def alike_bins(ours, theirs):
    """The peer stops at a local optimum, so the bins differ a little."""
    ours, theirs = columns_of(ours, theirs)
    assert ours[NUMBERS].corrwith(theirs[NUMBERS]).min() > 0.9


def entropy_bins(table):
    import numpy as np
    from sklearn.tree import DecisionTreeClassifier

    for name in NUMBERS:
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=4).fit(table[[name]], table["y"]).tree_
        table[name] = np.digitize(table[name], np.sort(tree.threshold[tree.feature == 0])).astype("int32")
    return table


def equally_telling_bins(ours, theirs):
    """Where a column is noise, its best cuts are arbitrary. What they tell about the target is not."""
    from sklearn.metrics import mutual_info_score

    ours, theirs = columns_of(ours, theirs)
    for name in NUMBERS:
        assert abs(mutual_info_score(ours[name], ours["y"]) - mutual_info_score(theirs[name], theirs["y"])) < 1e-3


def bin_means(table):
    from sklearn.preprocessing import KBinsDiscretizer

    binner = KBinsDiscretizer(10, encode="ordinal", quantile_method="linear", subsample=None)
    for name, bins in zip(NUMBERS, binner.fit_transform(table[NUMBERS]).T, strict=True):
        table[name] = table[name].groupby(bins).transform("mean")
    return table


def close_values(names, share):
    def agree(ours, theirs):
        ours, theirs = columns_of(ours, theirs)
        assert ((ours[names] - theirs[names]).abs().mean() <= share * theirs[names].abs().mean()).all()

    return agree


def rounded(table):
    return table.round(dict.fromkeys(NUMBERS, 1))


def mapped(table):
    return table.replace({name: {"cat_0": "first", "cat_1": "first"} for name in LABELS})


def lumped(table):
    from feature_engine.encoding import RareLabelEncoder

    return RareLabelEncoder(0.1, n_categories=1, replace_with="other", variables=LABELS).fit_transform(table)


def frequencies(table):
    from feature_engine.encoding import CountFrequencyEncoder

    return CountFrequencyEncoder("frequency", variables=LABELS).fit_transform(table)


def bits(table):
    from sklearn.preprocessing import OrdinalEncoder

    for name, codes in zip(LABELS, OrdinalEncoder(dtype="int32").fit_transform(table[LABELS]).T + 1, strict=True):
        width = int(codes.max()).bit_length()
        for place in range(1, width + 1):
            table[f"{name}_{place}"] = (codes >> (width - place) & 1).astype("int8")
    return table.drop(columns=LABELS)


def thermometers(table):
    from sklearn.preprocessing import OrdinalEncoder

    encoder = OrdinalEncoder(dtype="int32")
    codes = encoder.fit_transform(table[LABELS[:4]])
    for place, name in enumerate(LABELS[:4]):
        for mark, value in enumerate(encoder.categories_[place]):
            table[f"{name}_{value}"] = (codes[:, place] >= mark).astype("int8")
    return table.drop(columns=LABELS[:4])


def target_means(table):
    from sklearn.preprocessing import TargetEncoder

    table[LABELS] = TargetEncoder(smooth=10.0).fit_transform(table[LABELS], table["y"])
    return table


def hashed(table):
    from sklearn.feature_extraction import FeatureHasher

    hasher = FeatureHasher(32, input_type="string")
    for name in LABELS:
        table[name] = hasher.transform(table[[name]].to_numpy()).indices
    return table


def cleaned(table):
    for name in LABELS:
        table[name] = (
            table[name].str.normalize("NFD").str.replace("[\u0300-\u036f]", "", regex=True).str.upper().str.strip()
        )
    return table


def dates(table):
    import pandas as pd
    from feature_engine.datetime import DatetimeFeatures

    table["day_text"] = pd.to_datetime(table["day_text"], format="%d/%m/%Y")
    features = DatetimeFeatures(["day_text"], ["year", "month", "day_of_month", "day_of_week"])
    names = {"day_text_day_of_month": "day_text_day", "day_text_day_of_week": "day_text_weekday"}
    return features.fit_transform(table).rename(columns=names)


def job(name, steps, peer, change, agree=same_values):
    return Job(name, {"id": "id", "target": "y", "steps": steps}, {peer: with_pandas(change)}, agree, "complete")


DATE_STEPS = [
    {"parse_date": {"columns": "day_text", "formats": "%d/%m/%Y"}},
    {"date_features": {"columns": "day_text"}},
]
JOBS = [
    job("bin_kmeans", [{"bin": {"method": "kmeans"}}], "scikit-learn", kmeans_bins, alike_bins),
    job("bin_entropy", [{"bin": {"method": "entropy", "bins": 4}}], "scikit-learn", entropy_bins, equally_telling_bins),
    job("smooth", [{"smooth": {"method": "quantile"}}], "scikit-learn", bin_means, close_values(NUMBERS, 0.01)),
    job("round", [{"round": {"digits": 1}}], "pandas", rounded, close_values(NUMBERS, 0.001)),
    job("map", [{"map": {"columns": LABELS, "groups": {"first": ["cat_0", "cat_1"]}}}], "pandas", mapped),
    job("lump", [{"lump": {"columns": LABELS, "min_fraction": 0.1}}], "feature-engine", lumped),
    job("frequency", [{"frequency": {"columns": LABELS}}], "feature-engine", frequencies),
    job("binary_code", [{"binary_code": {"columns": LABELS}}], "scikit-learn", bits),
    job("thermometer", [{"thermometer": {"columns": LABELS[:4]}}], "scikit-learn", thermometers),
    # The folds differ.
    job(
        "target_encode",
        [{"target_encode": {"columns": LABELS}}],
        "scikit-learn",
        target_means,
        close_values(LABELS, 0.1),
    ),
    job("hash_encode", [{"hash_encode": {"columns": LABELS}}], "scikit-learn", hashed, fill_the_buckets),
    job("clean_text", [{"clean_text": {"columns": LABELS, "case": "upper", "accents": "strip"}}], "pandas", cleaned),
    job("dates", DATE_STEPS, "feature-engine", dates),
]
