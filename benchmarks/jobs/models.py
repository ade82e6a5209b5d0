"""Distances, clustering, the models other than trees, and evaluation."""

import json
from functools import partial
from pathlib import Path

from job import NUMBERS, Job

PREDICTORS, CONTINUOUS = NUMBERS[1:], NUMBERS[0]
CLUSTERS, ITERATIONS = 8, 20


def _read(source, columns):
    import pandas as pd

    return pd.read_parquet(source, columns=columns)


def _save(out, value):
    Path(out).write_text(json.dumps(value))


def _numbers_agree(ours, theirs, tolerance=1e-6):
    import numpy as np

    np.testing.assert_allclose(*(json.loads(Path(path).read_text()) for path in (ours, theirs)), rtol=tolerance)


def _predicting(*steps, target="y", added="prediction"):
    """Fits, and writes each row's id and answer."""
    return {"id": "id", "target": target, "steps": [*steps, {"select": {"columns": ["id", added]}}]}


def _peer(make, source, out, columns=NUMBERS, target="y", scaled=False):
    frame = _read(source, ["id", *columns, target])
    x = (frame[columns] - frame[columns].mean()) / frame[columns].std() if scaled else frame[columns]
    frame[["id"]].assign(prediction=make().fit(x, frame[target]).predict(x)).to_parquet(out, index=False)


def _estimator(name, **parameters):
    from pkgutil import resolve_name

    return resolve_name(f"sklearn.{name}")(**parameters)


def _sklearn(name, parameters=None, **details):
    return {"scikit-learn": partial(_peer, partial(_estimator, name, **parameters or {}), **details)}


def _predictions_agree(ours, theirs, share=0.9999):
    import numpy as np

    one, other = (_read(path, ["prediction"])["prediction"].to_numpy(float) for path in (ours, theirs))
    assert np.isclose(one, other, rtol=1e-6).mean() >= share


def fit_bayes(source, out):
    import sqlprep as sp

    curves = sp.Recipe(sp.NaiveBayes(NUMBERS), target="y").fit(source).model["features"]
    _save(out, [curves[name]["means"] for name in NUMBERS])


def fit_bayes_sklearn(source, out):
    frame = _read(source, [*NUMBERS, "y"])
    _save(out, _estimator("naive_bayes:GaussianNB").fit(frame[NUMBERS], frame["y"]).theta_.T.tolist())


def fit_linear(source, out):
    import sqlprep as sp

    _save(out, list(sp.Recipe(sp.Linear(PREDICTORS), target=CONTINUOUS).fit(source).model["coefficients"].values()))


def fit_linear_sklearn(source, out):
    frame = _read(source, NUMBERS)
    _save(out, _estimator("linear_model:LinearRegression").fit(frame[PREDICTORS], frame[CONTINUOUS]).coef_.tolist())


def fit_kmeans(source, out):
    import sqlprep as sp

    model = sp.Recipe(sp.KMeans(NUMBERS, k=CLUSTERS, iterations=ITERATIONS), id="id").fit(source).model
    _save(out, {"centres": model["centres"], "source": source})


def fit_kmeans_sklearn(source, out):
    model = _estimator("cluster:KMeans", n_clusters=CLUSTERS, max_iter=ITERATIONS, tol=0, random_state=0)
    _save(out, {"centres": model.fit(_read(source, NUMBERS)).cluster_centers_.tolist(), "source": source})


def _clusters_are_as_tight(ours, theirs):
    """The first centres differ, so the answers need only be as good."""
    from scipy.spatial.distance import cdist

    found = [json.loads(Path(path).read_text()) for path in (ours, theirs)]
    rows = _read(found[0]["source"], NUMBERS).head(100_000)
    one, other = (cdist(rows, each["centres"], "sqeuclidean").min(axis=1).mean() for each in found)
    assert one <= other * 1.05


def hierarchical_scipy(source, out):
    from scipy.cluster.hierarchy import fcluster, linkage

    frame = _read(source, ["id", *NUMBERS])
    frame[["id"]].assign(cluster=fcluster(linkage(frame[NUMBERS], "average"), 5, "maxclust")).to_parquet(out)


def _partitions_agree(ours, theirs):
    from sklearn.metrics import adjusted_rand_score

    assert adjusted_rand_score(*(_read(path, ["cluster"])["cluster"] for path in (ours, theirs))) == 1


def impute_sklearn(source, out):
    frame = _read(source, None)
    frame[NUMBERS] = _estimator("impute:KNNImputer").fit_transform(frame[NUMBERS])
    frame.to_parquet(out, index=False)


def _columns_agree(columns, ours, theirs):
    import numpy as np

    np.testing.assert_allclose(_read(ours, columns), _read(theirs, columns), rtol=1e-6)


def distances(source, out):
    import sqlprep as sp

    sp.distances(source, id="id", columns=NUMBERS).write(out)


def distances_scipy(source, out):
    import numpy as np
    import pandas as pd
    from scipy.spatial.distance import pdist

    frame = _read(source, ["id", *NUMBERS])
    a, b = (frame["id"].to_numpy()[places] for places in np.triu_indices(len(frame), 1))
    pd.DataFrame({"a": a, "b": b, "value": pdist(frame[NUMBERS])}).to_parquet(out, index=False)


def evaluate(source, out):
    import sqlprep as sp

    found = sp.evaluate(sp.Recipe(sp.Scale(NUMBERS), sp.NaiveBayes(NUMBERS), target="y", id="id"), source)
    _save(out, [found.accuracy, found.auc])


def evaluate_sklearn(source, out):
    from sklearn.model_selection import cross_validate
    from sklearn.pipeline import make_pipeline

    frame = _read(source, [*NUMBERS, "y"])
    model = make_pipeline(_estimator("preprocessing:StandardScaler"), _estimator("naive_bayes:GaussianNB"))
    found = cross_validate(model, frame[NUMBERS], frame["y"], cv=10, scoring=["accuracy", "roc_auc"])
    _save(out, [found["test_accuracy"].mean(), found["test_roc_auc"].mean()])


_SCALE = {"scale": {"columns": NUMBERS}}
_ALL = {"columns": NUMBERS}

JOBS = [
    Job("fit naive_bayes", fit_bayes, {"scikit-learn": fit_bayes_sklearn}, _numbers_agree, "complete"),
    Job("fit linear", fit_linear, {"scikit-learn": fit_linear_sklearn}, _numbers_agree, "complete"),
    Job("fit kmeans", fit_kmeans, {"scikit-learn": fit_kmeans_sklearn}, _clusters_are_as_tight, "complete"),
    Job(
        "naive_bayes",
        _predicting({"naive_bayes": _ALL}),
        _sklearn("naive_bayes:GaussianNB"),
        _predictions_agree,
        "complete",
    ),
    Job(
        "linear",
        _predicting({"linear": {"columns": PREDICTORS}}, target=CONTINUOUS),
        _sklearn("linear_model:LinearRegression", columns=PREDICTORS, target=CONTINUOUS),
        _predictions_agree,
        "complete",
    ),
    Job(
        "logistic",
        _predicting({"logistic": _ALL}),
        _sklearn("linear_model:LogisticRegression", scaled=True),
        partial(_predictions_agree, share=0.995),
        "complete",
    ),
    Job(
        "knn",
        _predicting(_SCALE, {"knn": _ALL}),
        _sklearn("neighbors:KNeighborsClassifier", scaled=True),
        _predictions_agree,
        "complete",
        rows=5_000,
    ),
    Job(
        "svm",
        _predicting(_SCALE, {"svm": _ALL}),
        _sklearn("svm:SVC", scaled=True),
        partial(_predictions_agree, share=0.995),
        "complete",
        rows=5_000,
    ),
    Job(
        "mlp",
        _predicting({"mlp": _ALL}),
        _sklearn(
            "neural_network:MLPClassifier",
            {"hidden_layer_sizes": [16], "solver": "lbfgs", "alpha": 1.0, "random_state": 0},
            scaled=True,
        ),
        partial(_predictions_agree, share=0.9),
        "complete",
        rows=20_000,
    ),
    Job(
        "hierarchical",
        _predicting({"hierarchical": {**_ALL, "k": 5}}, added="cluster"),
        {"SciPy": hierarchical_scipy},
        _partitions_agree,
        "complete",
        rows=2_000,
    ),
    Job(
        "impute knn",
        {"steps": [{"impute": {**_ALL, "method": "knn", "using": NUMBERS}}]},
        {"scikit-learn": impute_sklearn},
        partial(_columns_agree, NUMBERS),
        rows=5_000,
    ),
    Job(
        "distances",
        distances,
        {"SciPy": distances_scipy},
        partial(_columns_agree, ["a", "b", "value"]),
        "complete",
        rows=5_000,
        command=["distances", "{source}", "--id", "id", "-o", "{out}", "--columns", *NUMBERS],
    ),
    Job(
        "evaluate",
        evaluate,
        {"scikit-learn": evaluate_sklearn},
        partial(_numbers_agree, tolerance=0.02),
        "complete",
        rows=1_000_000,
    ),
]
