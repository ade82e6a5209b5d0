"""Row steps, Parquet to Parquet. Random steps choose other rows than their peers, so they agree on counts."""

from job import LABELS, NUMBERS, Job

ROLES = {"id": "id", "target": "y"}
KEYS = ["c2", "c3", "c4"]
RATES = {"c4": [f"cat_{index}" for index in range(0, 1000, 2)], "rate": [index / 8 for index in range(500)]}


def with_pandas(change):
    def work(source, out):
        import pandas as pd

        change(pd.read_parquet(source)).to_parquet(out, index=False)

    return work


def split(frame):
    from sklearn.model_selection import train_test_split

    _, test = train_test_split(frame.index, test_size=0.25, stratify=frame.y, random_state=0)
    frame["split"] = "train"
    frame.loc[test, "split"] = "test"
    return frame


def folds(frame):
    import numpy as np
    from sklearn.model_selection import StratifiedKFold

    fold = np.empty(len(frame), np.int32)
    for number, (_, test) in enumerate(StratifiedKFold(10, shuffle=True, random_state=0).split(frame, frame.y)):
        fold[test] = number
    return frame.assign(fold=fold)


def resampled(sampler, frame):
    features, y = sampler.fit_resample(frame.drop(columns="y"), frame.y)
    return features.assign(y=y)


def oversample(frame):
    from imblearn.over_sampling import RandomOverSampler

    return resampled(RandomOverSampler(random_state=0), frame)


def undersample(frame):
    from imblearn.under_sampling import RandomUnderSampler

    return resampled(RandomUnderSampler(random_state=0), frame)


def bootstrap(frame):
    import pandas as pd
    from sklearn.utils import resample

    train = resample(frame, random_state=0)
    return pd.concat([train.assign(split="train"), frame[~frame.index.isin(train.index)].assign(split="test")])


def join(frame):
    import pandas as pd

    return frame.merge(pd.DataFrame(RATES), how="left", on="c4", validate="many_to_one")


def aggregate(frame):
    return frame.groupby(KEYS, dropna=False).agg(rows=("id", "size"), mean=("n0", "mean")).reset_index()


def same_counts(*columns, where=None):
    """To within the one row by which libraries round differently."""

    def agree(ours, theirs):
        import pandas as pd

        frames = [pd.read_parquet(path, columns=list(columns)) for path in (ours, theirs)]
        one, other = ((frame.query(where) if where else frame).value_counts(dropna=False) for frame in frames)
        assert len(one) and one.sub(other, fill_value=0).abs().max() <= 1

    return agree


def same_rows(*columns):
    def agree(ours, theirs):
        import pandas as pd

        one, other = (pd.read_parquet(path, columns=list(columns)) for path in (ours, theirs))
        pd.testing.assert_frame_equal(one, other, check_dtype=False)

    return agree


def job(name, step, peer, change, agree):
    return Job(name, {**ROLES, "steps": [step]}, {peer: with_pandas(change)}, agree)


JOBS = [
    job("split", {"split": {"test": 0.25, "stratify": "y"}}, "scikit-learn", split, same_counts("y", "split")),
    job("folds", {"folds": {"stratify": "y"}}, "scikit-learn", folds, same_counts("y", "fold")),
    job("oversample", "balance", "imbalanced-learn", oversample, same_counts("y")),
    job("undersample", {"balance": {"method": "undersample"}}, "imbalanced-learn", undersample, same_counts("y")),
    job(
        "sample",
        {"sample": {"fraction": 0.1, "stratify": "y"}},
        "pandas",
        lambda frame: frame.groupby("y").sample(frac=0.1, random_state=0),
        same_counts("y"),
    ),
    job("bootstrap", "bootstrap", "scikit-learn", bootstrap, same_counts("split", where="split == 'train'")),
    job("dedupe", "dedupe", "pandas", lambda frame: frame.drop_duplicates([*NUMBERS, *LABELS, "y"]), same_rows("id")),
    job("dedupe by key", {"dedupe": KEYS}, "pandas", lambda frame: frame.drop_duplicates(KEYS), same_rows("id")),
    job("drop_missing", "drop_missing", "pandas", lambda frame: frame.dropna(), same_rows("id")),
    job("join", {"join": {"source": RATES, "keys": "c4"}}, "pandas", join, same_rows("id", "rate")),
    job(
        "aggregate",
        {"aggregate": {"by": KEYS, "values": {"rows": "count(*)", "mean": "avg(n0)"}}},
        "pandas",
        aggregate,
        same_rows(*KEYS, "rows", "mean"),
    ),
]
