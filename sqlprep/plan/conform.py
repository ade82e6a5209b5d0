"""Matches new data to the columns and types that a recipe was fitted on."""

from sqlprep.core.errors import Error, listing
from sqlprep.core.expr import NULL, Ref, sql
from sqlprep.core.frame import Column
from sqlprep.core.functions import cast, count, count_where
from sqlprep.core.requests import Fit, Rows, aggregate, gather
from sqlprep.core.types import DOUBLE, EXACT_IN_DOUBLE, TEXT, TIMESTAMP, Schema, Type
from sqlprep.steps.values.cast import converted


def absent_column(name: str, of: Type) -> Column:
    return Column(
        name, of, NULL if of.kind == "other" else cast(NULL, DOUBLE if of.kind == "float" else of), absent=True
    )


def conform(rows: Rows, found: Schema, fitted: Schema, target: str | None) -> Fit[list[Column]]:
    if lacking := [name for name in fitted if name not in found and name != target]:
        from difflib import get_close_matches

        spare = {name.lower(): name for name in found if name not in fitted}
        close = get_close_matches(lacking[0].lower(), spare, n=1)
        hint = f"did you mean {spare[close[0]]!r}? Rename it" if close else "add them, or fit without them"
        raise Error(f"the data lacks columns that the recipe was fitted on: {listing(lacking)}; {hint}")
    columns = {name: Column(name, found[name], Ref(name), raw=True) for name in fitted if name in found}
    changed = [name for name in columns if found[name] != fitted[name]]
    retyped = yield from gather(_retyped(rows, columns[name], fitted[name]) for name in changed)
    columns.update(zip(changed, retyped, strict=True))
    return [columns.get(name) or absent_column(name, of) for name, of in fitted.items()]


def _retyped(rows: Rows, column: Column, fitted: Type) -> Fit[Column]:
    """The column in the fitted type, or in a wider one where that would change a value."""
    found = column.type
    fitted = {"float": DOUBLE, "enum": TEXT}.get(fitted.kind, fitted)
    if fitted.kind == "other" or (fitted == TEXT and found.kind in ("text", "enum")):
        return column
    if fitted.holds(found) or fitted == TEXT:
        return _as(column, fitted)
    if found.family == fitted.family == "temporal":
        return _as(column, fitted if fitted.kind == "timestamp" else TIMESTAMP) if found.kind == "date" else column
    if found.family == fitted.family == "numeric":
        return (yield from _renumbered(rows, column, fitted))
    if (yield from aggregate(rows, count(column.value))) == [0]:  # an empty column has whatever type its reader chose
        return column.becomes(cast(NULL, fitted), fitted)
    if fitted.kind == "boolean" and found.family == "numeric":
        if (yield from aggregate(rows, count_where(~sql("common.one_of", column.value, [0, 1])))) == [0]:
            return _as(column, fitted)
    elif found.kind == "boolean" and fitted.family == "numeric":
        return _as(column, fitted)
    elif found.kind in ("text", "enum"):
        return (yield from _from_text(rows, column, fitted))
    raise Error(f"column {column.name!r} was {fitted} when fitted, but is {found} here; cast it first")


def _renumbered(rows: Rows, column: Column, fitted: Type) -> Fit[Column]:
    if fitted == DOUBLE:
        if not column.type.whole_range:
            return _as(column, DOUBLE)
        low, high = -EXACT_IN_DOUBLE, EXACT_IN_DOUBLE
    elif fitted.whole_range:
        low, high = (min(max(end, -(2**63) + 1024), 2**63 - 1024) for end in fitted.whole_range)
    else:
        return column
    misfit = ~sql("common.between", column.value, low, high)
    if not column.type.whole_range:
        misfit |= sql("values/cast.has_fraction", column.value)
    return column if (yield from aggregate(rows, count_where(misfit))) != [0] else _as(column, fitted)


def _from_text(rows: Rows, column: Column, fitted: Type) -> Fit[Column]:
    """Text that is no value of the type stops the query, with the engine's message."""
    if fitted.kind == "date":
        moment, day = _as(column, TIMESTAMP), _as(column, fitted)
        return (
            day if (yield from aggregate(rows, count_where(moment.expr > cast(day.expr, TIMESTAMP)))) == [0] else moment
        )
    if fitted.family != "numeric" or fitted == DOUBLE:
        return _as(column, fitted)
    number = _as(column, DOUBLE)
    fractions = count_where(sql("values/cast.has_fraction", number.expr))
    if not fitted.whole_range or (yield from aggregate(rows, fractions)) != [0]:
        return number
    return _as(column, Type("BIGINT") if Type("BIGINT").holds(fitted) else fitted)


def _as(column: Column, to: Type) -> Column:
    return column.becomes(converted(column, to), to)
