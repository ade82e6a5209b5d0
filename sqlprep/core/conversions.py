"""Changes a value's type by the same rules on every engine. A value that does not fit stops the query."""

import math

from sqlprep.core.errors import Error
from sqlprep.core.expr import Expr, sql
from sqlprep.core.functions import cast, when
from sqlprep.core.types import BIGINT, DOUBLE, TEXT, Type


def can_convert(source: Type, to: Type) -> bool:
    return "temporal" not in (source.family, to.family) or not (
        {source.kind, to.kind} & {"integer", "float", "decimal", "boolean"}
    )


def convert(x: Expr, source: Type, to: Type, what: str = "this value") -> Expr:
    """`x` holds no NaN, and is text if its type is an enum. `what` names it in the error."""
    complaint = f"cannot cast {what} to {to}"
    if not can_convert(source, to):
        raise Error(f"{source} cannot become {to}")
    if to.kind in ("text", "enum"):
        return _as_text(x, source)
    if source.kind in ("text", "enum"):
        text = sql("values/cast.trimmed", x)
        value = _from_text(text, to, complaint)
        return value if to.kind in ("boolean", "float") else _primitive("explained", value, text, to, complaint)
    if source.family == "temporal" and _is_zoned(source) != _is_zoned(to):
        return _primitive("utc_instant", x) if _is_zoned(to) else cast(_primitive("utc_clock", x), to)
    if source.kind == "boolean" and to.kind != "boolean":
        return cast(sql("common.zero_or_one", x), to)
    if source.family != "numeric" or to.holds(source):
        return cast(x, to)
    if to.kind == "boolean":
        return sql("values/cast.number_as_boolean", x)
    if to.kind == "integer":
        return _as_integer(x, source, to, complaint)
    if to.kind == "decimal":
        value = _primitive("double_as_decimal" if source.kind == "float" else "exact_as_decimal", x, to)
        return _primitive("explained", value, cast(x, TEXT), to, complaint)
    return cast(x, to)


def try_convert(x: Expr, source: Type, to: Type) -> Expr | None:
    """Text as a double or an integer, with NULL for what does not fit. None for other types."""
    if source.kind not in ("text", "enum") or not (to == DOUBLE or (to.kind == "integer" and BIGINT.holds(to))):
        return None
    number = sql("values/cast.number_or_null", sql("values/cast.trimmed", x))
    if to.whole_range is None:
        return cast(number, DOUBLE)
    low, high = to.whole_range
    size = cast(number, DOUBLE)
    return convert(when((size > low - 0.5) & (size < high + 0.5), number), TEXT, to)


def _primitive(name: str, *arguments: object) -> Expr:
    return sql(f"dialect/casts.{name}", *arguments)


def _is_zoned(of: Type) -> bool:
    return of.name.endswith("ZONE")


def _as_text(x: Expr, source: Type) -> Expr:
    if source.kind == "boolean":
        return cast(sql("values/cast.boolean_as_text", x), TEXT)
    if source.kind == "decimal":
        return _primitive("decimal_as_text", x, source)
    if source.kind == "float":
        return _primitive("double_as_text", x)
    if _is_zoned(source):
        return sql("values/cast.with_utc_mark", _primitive("timestamp_as_text", _primitive("utc_clock", x)))
    return _primitive(f"{source.kind}_as_text", x) if source.family == "temporal" else cast(x, TEXT)


def _from_text(text: Expr, to: Type, complaint: str) -> Expr:
    if to.kind == "boolean":
        return sql("values/cast.text_as_boolean", text, complaint)
    if to.kind == "float":
        double = sql("values/cast.text_as_double", text, math.inf, -math.inf, complaint)
        return double if to == DOUBLE else cast(double, to)
    if to.kind == "decimal":
        return _primitive("text_as_decimal", sql("values/cast.number_text", text, complaint), to)
    if to.kind == "integer":
        # Only texts such as 2.5 or 1e3 pass through a decimal, which holds fewer digits than the widest integers.
        rounded = _primitive("text_as_decimal", sql("values/cast.number_text", text, complaint), Type("DECIMAL(38,0)"))
        digits = when(sql("values/cast.is_whole_text", text), text, cast(rounded, TEXT))
        if to == BIGINT or not BIGINT.holds(to):
            return _primitive("text_as_integer", digits, to)
        return _as_integer(_primitive("text_as_integer", digits, BIGINT), BIGINT, to, complaint)
    if to.kind == "date":
        return _primitive("text_as_date", sql("values/cast.day_text", text, complaint))
    clock = _primitive("text_as_timestamp", sql("values/cast.clock_text", text, complaint, _is_zoned(to)))
    if not _is_zoned(to):
        return cast(clock, to)
    return _primitive("utc_instant", _primitive("add_minutes", clock, sql("values/cast.minutes_behind", text)))


def _as_integer(x: Expr, source: Type, to: Type, complaint: str) -> Expr:
    if source.whole_range:
        return cast(_within(x, to, complaint), to)
    return cast(_within(_primitive("nearest_whole", x), to, complaint, source.kind == "float"), to)


def _within(x: Expr, to: Type, complaint: str, is_double: bool = False) -> Expr:
    assert to.whole_range
    low, high = to.whole_range
    if is_double and high > 2**53:  # the largest integer would round up to a double that does not fit
        return sql("values/cast.within", x, float(low), math.nextafter(float(high), 0), complaint)
    return sql("values/cast.within", x, max(low, 1 - 10**38), min(high, 10**38 - 1), complaint)
