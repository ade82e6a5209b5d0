"""A recipe as a scikit-learn transformer."""

from typing import Any

import numpy as np
import pyarrow as pa

from sqlprep.core.dialects import DUCKDB
from sqlprep.core.errors import Error
from sqlprep.core.expr import Name
from sqlprep.core.selectors import as_list
from sqlprep.engines.table import Table
from sqlprep.recipe.recipe import Recipe
from sqlprep.sources.frames import library, to_pandas
from sqlprep.sources.opening import as_table

library("sklearn")
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

_ROW = "sqlprep row"
_NOT_FEATURES = ("target", "id", "weight", "ignore", "marker")


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`y` becomes the recipe's target, and the result holds the features only: no target, id or split.

    scikit-learn pairs rows with `y` by position, so a step that drops or repeats rows is an error here. The columns of
    an array are named x0, x1, ...
    """

    def __init__(self, recipe: Recipe | None = None) -> None:
        self.recipe = recipe

    def fit(self, X: Any, y: Any = None) -> "Transformer":
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Unlike `fit` and then `transform`, it encodes targets out of fold."""
        return self._features(self._fit(X, y), X)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        data = _numbered(X, list(getattr(self, "feature_names_in_", [])))
        return self._features(
            self.fitted_.transform(data.select([n for n in data.column_names if n in self.fitted_.schema])), X
        )

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array(self.features_, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _fit(self, X: Any, y: Any) -> Table:
        recipe, data = self.recipe or Recipe(), _numbered(X, [])
        self.n_features_in_ = data.num_columns - 1
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(data.column_names[:-1], dtype=object)
        target = recipe.target or (None if y is None else "sqlprep target")
        if y is not None and target not in data.column_names:
            if len(y) != data.num_rows:
                raise Error(f"X has {data.num_rows:,} rows, but y has {len(y):,}")
            data = data.append_column(target, pa.array(np.asarray(y).reshape(len(y)), from_pandas=True))
        ignored = [*as_list(recipe.ignore), _ROW]
        recipe = Recipe(*recipe.steps, target=target, id=list(recipe.id), weight=recipe.weight, ignore=ignored)
        self.fitted_, result = recipe.fit_with_result(data)
        made = self.fitted_.frames(Name("data"), DUCKDB)[-1].columns.values()
        self.features_ = [column.name for column in made if column.role not in _NOT_FEATURES and not column.absent]
        return result

    def _features(self, result: Table, X: Any) -> Any:
        rows = result.to_arrow()
        size = len(X) if hasattr(X, "__len__") else rows.num_rows
        if _ROW not in rows.column_names or not np.array_equal(rows[_ROW].to_numpy(), np.arange(size)):
            changers = [place for place, _ in result.lineage.row_steps] if result.lineage else []
            steps = " or ".join(changers) or "a step"
            raise Error(f"{steps} drops or repeats rows, so they would no longer match y; run it before the pipeline")
        features = rows.select(self.features_)
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if wanted == "polars":
            return library("polars").from_arrow(features)
        if wanted == "pandas":
            frame = to_pandas(features)
            return frame.set_axis(X.index) if hasattr(X, "iloc") else frame
        arrays = [column.to_numpy() for column in features.columns]
        return np.column_stack(arrays) if arrays else np.empty((size, 0))


def _numbered(X: Any, names: list[str]) -> pa.Table:
    if hasattr(X, "iloc"):
        X = X.reset_index(drop=True)
    elif not hasattr(X, "columns"):
        array = np.asarray(X, dtype=object if isinstance(X, list) else None)
        if array.ndim != 2 or (names and len(names) != array.shape[1]):
            raise Error(f"X must be a frame, or an array of rows{f' with {len(names)} columns' * bool(names)}")
        names = names or [f"x{index}" for index in range(array.shape[1])]
        X = pa.table([pa.array(column, from_pandas=True) for column in array.T], names)
    data = as_table(X).to_arrow()
    return data.append_column(_ROW, pa.array(np.arange(data.num_rows)))
