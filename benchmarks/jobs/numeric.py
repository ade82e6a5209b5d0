"""Outliers, imputing from other columns, power transforms, reductions and the inverse."""

from dataclasses import replace

from job import NUMBERS, Job

SERIES = NUMBERS[:8]


def peer(change):
    """From a function that takes and gives a pandas frame."""

    def work(source, out):
        import pandas as pd

        change(pd.read_parquet(source)).to_parquet(out, index=False)

    return work


def agree(tolerance=1e-9):
    def check(ours, theirs):
        import numpy as np
        import pandas as pd

        ours, theirs = pd.read_parquet(ours), pd.read_parquet(theirs)
        assert sorted(ours) == sorted(theirs)
        for name in ours.select_dtypes("number"):
            np.testing.assert_allclose(ours[name], theirs[name], rtol=tolerance, atol=tolerance, err_msg=name)

    return check


def winsorize(frame):
    from feature_engine.outliers import Winsorizer

    return Winsorizer("iqr", "both", 1.5, variables=NUMBERS, missing_values="ignore").fit_transform(frame)


def mahalanobis(frame):
    from scipy.stats import chi2
    from sklearn.covariance import EmpiricalCovariance

    distances = EmpiricalCovariance().fit(frame[NUMBERS]).mahalanobis(frame[NUMBERS]) * (1 - 1 / len(frame))
    return frame.assign(outlier=(distances > chi2.isf(0.001, len(NUMBERS))).astype("int8"))


def impute_by_regression(frame):
    from sklearn.linear_model import LinearRegression

    complete, filled = frame[NUMBERS].dropna(), {}
    for name in NUMBERS:
        others = complete.drop(columns=name)
        gaps = frame.loc[frame[name].isna(), others.columns].fillna(others.mean())
        estimates = gaps.assign(estimate=LinearRegression().fit(others, complete[name]).predict(gaps))
        filled[name] = frame[name].fillna(estimates["estimate"])
    return frame.assign(**filled)


def impute_by_group(frame):
    medians = frame.groupby("c4")[NUMBERS].transform("median")
    frame[NUMBERS] = frame[NUMBERS].fillna(medians).fillna(frame[NUMBERS].median())
    return frame


def yeo_johnson(frame):
    from sklearn.preprocessing import PowerTransformer

    frame[NUMBERS] = PowerTransformer(standardize=False).fit_transform(frame[NUMBERS])
    return frame


def pca(frame):
    from sklearn.decomposition import PCA

    components = PCA(3).fit_transform(frame[NUMBERS])
    return frame.drop(columns=NUMBERS).assign(**{f"pc{i + 1}": values for i, values in enumerate(components.T)})


def wavelet(frame):
    import numpy as np
    import pywt

    coefficients = np.hstack(pywt.wavedec(np.array(frame[SERIES]), "haar", "periodization"))
    return frame.drop(columns=SERIES).assign(**{f"w{i + 1}": values for i, values in enumerate(coefficients.T)})


def drop_constant(frame):
    from feature_engine.selection import DropConstantFeatures

    return DropConstantFeatures(missing_values="ignore").fit_transform(frame)


def drop_correlated(frame):
    from feature_engine.selection import DropCorrelatedFeatures

    return DropCorrelatedFeatures(NUMBERS, threshold=0.9).fit_transform(frame)


def drop_sparse(frame):
    return frame.loc[:, frame.isna().mean() <= 0.03]


def drop_identifiers(frame):
    candidates = frame.select_dtypes(exclude="float").drop(columns="y")
    return frame.drop(columns=candidates.columns[candidates.nunique() >= 0.95 * candidates.count()])


def scale_and_back(source, out):
    import sqlprep as sp

    fitted, scaled = sp.Recipe(sp.Scale(NUMBERS)).fit_with_result(source)
    fitted.inverse(scaled).write(out)


def scaler_and_back(frame):
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    frame[NUMBERS] = scaler.inverse_transform(scaler.fit_transform(frame[NUMBERS]))
    return frame


def job(name, step, library, change, table="standard", tolerance=1e-9):
    return Job(name, {"target": "y", "steps": [step]}, {library: peer(change)}, agree(tolerance), table)


def on_numbers(step, **parameters):
    return {step: {"columns": NUMBERS, **parameters}}


JOBS = [
    job("outliers_iqr", on_numbers("outliers", method="iqr", action="clip"), "feature-engine", winsorize),
    job("outliers_mahalanobis", on_numbers("outliers", method="mahalanobis"), "scikit-learn", mahalanobis, "complete"),
    job(
        "impute_regression",
        on_numbers("impute", method="regression", using=NUMBERS),
        "scikit-learn",
        impute_by_regression,
    ),
    job("impute_by_group", on_numbers("impute", by="c4"), "pandas", impute_by_group),
    replace(job("power", on_numbers("power"), "scikit-learn", yeo_johnson, tolerance=1e-4), rows=1_000_000),
    job("pca", on_numbers("pca", components=3), "scikit-learn", pca, "complete", 1e-6),
    job("wavelet", {"wavelet": {"columns": SERIES}}, "PyWavelets", wavelet, "complete"),
    job("drop_constant", "drop_constant", "feature-engine", drop_constant),
    job("drop_correlated", on_numbers("drop_correlated"), "feature-engine", drop_correlated),
    job("drop_sparse", {"drop_sparse": {"threshold": 0.03}}, "pandas", drop_sparse),
    job("drop_identifiers", "drop_identifiers", "pandas", drop_identifiers),
    Job("inverse", scale_and_back, {"scikit-learn": peer(scaler_and_back)}, agree()),
]
