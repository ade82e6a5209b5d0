"""A fitted recipe: the steps with what they learned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlprep.core.dialects import Dialect
from sqlprep.core.errors import Error, listing, warn
from sqlprep.core.expr import Expr
from sqlprep.core.files import PathLike
from sqlprep.core.frame import Frame
from sqlprep.core.relation import Source
from sqlprep.core.requests import Fit, Rows
from sqlprep.core.types import Schema
from sqlprep.engines.table import Table
from sqlprep.plan.conform import absent_column, conform
from sqlprep.plan.ends import first_frame, input_columns
from sqlprep.plan.pipeline import Outcome, apply_all, fit_all
from sqlprep.plan.runner import run
from sqlprep.recipe.emitting import dialect_for, respelled, select_over
from sqlprep.recipe.recipe import Recipe
from sqlprep.recipe.result import result_table
from sqlprep.recipe.surprises import warn_of_surprises
from sqlprep.report import html, terminal
from sqlprep.sources.opening import as_table

if TYPE_CHECKING:
    from sqlprep.engines.change import TableChange
    from sqlprep.recipe.checking import Check
    from sqlprep.recipe.dbt import DbtModel


@dataclass(frozen=True, repr=False)
class Fitted:
    """It holds no connection and never changes, so threads can share it."""

    recipe: Recipe
    schema: Schema  # of the input
    learned: tuple[Any, ...]  # by each step
    reading: Mapping[str, Any] = field(default_factory=dict)  # how the input's file was read
    exact_names: bool = False  # it was fitted where `age` and AGE are different columns
    baseline: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the input's distributions

    @property
    def model(self) -> Any:
        """What the last model step learned, such as a tree."""
        for step, learned in reversed(list(zip(self.recipe.steps, self.learned, strict=True))):
            if callable(model := getattr(step, "model", None)):
                return model(learned)
        raise Error("the recipe has no model; add a step such as tree")

    def table_of(self, data: Any) -> Table:
        """The data before any step. A file is read the way the fitted one was, with the fitted types."""
        table = as_table(data)
        reading = {"options": self.recipe.read, **self.reading}
        return table.reread(self.schema, reading) if table.reread else respelled(table, self.schema)

    def transform(self, data: Any, training: bool = False, warn_of_new: bool = True) -> Table:
        """The prepared rows. With `training`, the training-only steps run too.

        `warn_of_new=False` saves the scan that counts unseen values and new gaps.
        """
        table = self.table_of(data)
        extras = {name: of for name, of in table.schema.items() if name not in self.schema}
        result = result_table(table, self.recipe.steps, self.frames_over(table, training, extras, warn_of_new), extras)
        if passed := [name for name in extras if name in result.schema]:
            warn(f"the recipe was not fitted on {listing(passed)}, so they pass through unchanged, last")
        return result

    def plan_in_place(self, table: Table, training: bool = False) -> "TableChange":
        """Count what DELETE and UPDATE would do to a DuckDB or PostgreSQL table. The result's `run` does it."""
        from sqlprep.recipe.in_place import plan_change

        return plan_change(self, table, training)

    def frames_over(self, table: Table, training: bool, extras: Schema, warn_of_new: bool = True) -> list[Frame]:
        """The frame before each step and after the last, over data at hand. `extras` travel along, hidden."""

        def plan() -> Fit[Outcome]:
            columns = yield from conform(Rows(table.relation), table.schema, self.schema, self.recipe.target)
            frame = first_frame(table.relation, columns, self.recipe.roles, table.database.dialect, training, extras)
            outcome = yield from fit_all(frame, self.recipe.steps, self.learned)
            if warn_of_new and not training:
                yield from warn_of_surprises(self.recipe.steps, self.learned, outcome.frames, self.baseline)
            return outcome

        return run(plan(), table.database).frames

    def check(self, data: Any) -> "Check":
        """How new data differs from the data that this was fitted on."""
        from sqlprep.recipe.checking import check

        return check(self, data)

    def sql(
        self,
        table: str,
        dialect: str = "duckdb",
        training: bool = False,
        target: bool = True,
        exact_names: bool = False,
    ) -> str:
        """One SELECT over the named table, with the learned values inlined. `target=False` if it has no target.

        On Snowflake the column `age` is AGE, unless the recipe was fitted there or `exact_names` is true.
        """
        frames = partial(self.frames, training=training, target=target)
        return select_over(table, dialect_for(dialect, exact_names or self.exact_names), self.recipe.steps, frames)

    def dbt(
        self,
        table: str,
        dialect: str = "duckdb",
        training: bool = False,
        target: bool = True,
        exact_names: bool = False,
    ) -> "DbtModel":
        """`sql` as a dbt model. `table` is a model's name, or `source.table`."""
        from sqlprep.recipe.dbt import dbt_model

        frames = partial(self.frames, training=training, target=target)
        return dbt_model(table, dialect_for(dialect, exact_names or self.exact_names), self.recipe.steps, frames, False)

    def inverse(self, data: Any, like: dict[str, str] | None = None) -> Table:
        """Undo scale, power, ordinal, one_hot, pca and rename on those of the result's columns that the data has.

        `prediction` is in the target's units, and `like={"guess": "price"}` says so of other columns.
        """
        from sqlprep.recipe.inverting import inverse

        return inverse(self, data, like or {})

    def inverse_sql(
        self, table: str, dialect: str = "duckdb", columns: list[str] | None = None, like: dict[str, str] | None = None
    ) -> str:
        """`inverse` as one SELECT over the named table, which has all of the result's columns or else `columns`."""
        from sqlprep.recipe.inverting import inverse_sql

        return inverse_sql(self, table, dialect, columns, like or {})

    def frames(self, table: Expr, dialect: Dialect, training: bool = False, target: bool = True) -> list[Frame]:
        """The frame before each step and after the last, over a table that is not at hand."""
        columns = [
            absent_column(column.name, column.type) if column.name == self.recipe.target and not target else column
            for column in input_columns(self.schema)
        ]
        source = Source(table, [column.name for column in columns if not column.absent])
        return apply_all(
            first_frame(source, columns, self.recipe.roles, dialect, training), self.recipe.steps, self.learned
        )

    def save(self, path: PathLike) -> None:
        from sqlprep.recipe.fitted_file import save

        save(self, path)

    def summary(self) -> list[tuple[str, list[dict[str, Any]]]]:
        """Each step's title, and what it learned as the rows of a table."""
        steps = zip(self.recipe.steps, self.learned, strict=True)
        return [(f"{index + 1}. {step!r}", step.describe(learned)) for index, (step, learned) in enumerate(steps)]

    def __repr__(self) -> str:
        parts = [f"{terminal.printable(title)}\n{terminal.table(rows)}".strip() for title, rows in self.summary()]
        return "\n\n".join([self._headline(), *parts])

    def _repr_html_(self) -> str:
        return html.fragment(html.sections(self._headline(), self.summary()))

    def _headline(self) -> str:
        roles = "".join(f"; {role} {listing(names)}" for role, names in self.recipe.roles.items())
        return f"Fitted on {len(self.schema):,} columns{roles}"
