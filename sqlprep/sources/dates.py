"""Which columns of text are dates, and whether the day or the month comes first."""

import re

from sqlprep.core.errors import Error
from sqlprep.core.expr import Expr, Shared, sql
from sqlprep.core.types import DATE, TIMESTAMP, Type
from sqlprep.sources.survey import Conversion, Survey, Surveyed, unanimous

ORDERS = {"day_first": ("%d", "%m"), "month_first": ("%m", "%d")}
# These match a cell's shape, in which every digit is a 9.
_DAYS = [
    (r"9999([-/.])99?\1(?:99?)", r"%Y\1%m\1%d"),
    (r"99?([-/.])99?\1(?:9999)", r"{0}\1{1}\1%Y"),
    (r"99?/99?/99", r"{0}/{1}/%y"),
    (r"99([-.])99\1(?:99)", r"{0}\1{1}\1%y"),
    *(
        (rf"99?([-/ ])[A-Za-z]{letters}\1(?:{digits})", rf"%d\1{month}\1{year}")
        for letters, month in (("{3}", "%b"), ("{4,}", "%B"))
        for digits, year in (("9999", "%Y"), ("99", "%y"))
    ),
    (r"[A-Za-z]{3} 99?(,?) 9999", r"%b %d\1 %Y"),
    (r"[A-Za-z]{4,} 99?(,?) 9999", r"%B %d\1 %Y"),
]
_TIME = re.compile(r"(?:([T ])99?:99(?:(:99)(\.9{1,9})?)?( ?[AaPp][Mm])?( ?(?:Z|[-+]99(?::?99)?))?)?")


def as_dates(columns: list[Surveyed], survey: Survey) -> dict[str, Conversion]:
    columns = [column for column in columns if not column.wanted or column.wanted.family == "temporal"]
    ways = {column.name: _ways(column, survey) for column in columns}
    questions = {
        (column.name, way): survey.unread(column, _parsed(column, formats))
        for column in columns
        for way, formats in ways[column.name].items()
    }
    for column in columns:
        if ORDERS.keys() <= ways[column.name].keys():
            one, other = (_parsed(column, ways[column.name][order]) for order in ORDERS)
            questions[column.name, "differs"] = column, ~one.equals(other)
    cells = dict(zip(questions, survey.first_of(list(questions.values())), strict=True))
    fitting = {name: [way for way in found if cells[name, way] is None] for name, found in ways.items()}
    shown = {name: found[0] for name, found in fitting.items() if len(found) == 1 and found[0] in ORDERS}
    conversions, used = {}, {}
    for column in columns:
        name, found = column.name, fitting[column.name]
        if not found:
            _refuse(column, [cell for way in ways[name] if (cell := cells[name, way])], survey)
            continue
        way, ambiguous = found[0], None
        if way in ORDERS and len(found) > 1 and (ambiguous := cells[name, "differs"]):
            way = _order(column, ambiguous, ways[name], shown, survey)
        if name in shown or ambiguous:
            used[name] = way
        if name in shown and survey.habit("date_order", name, {}) not in (None, way):
            survey.notes.append(f"column {name!r} is {way.replace('_', '-')} here, but was not so when fitted")
        if column.asked and column.wanted == DATE and (timed := {shape for shape in column.values if ":" in shape}):
            raise survey.misfit(column, column.example(timed))
        conversions[name] = _converted(column, ways[name][way], settled=way not in ORDERS or name in used)
    given = survey.request.options.date_format
    if given and not survey.request.schema and not any("given" in found for found in fitting.values()):
        survey.notes.append(f"no column is all dates of the form {given!r}")
    survey.remember("date_order", used)
    return conversions


def _ways(column: Surveyed, survey: Survey) -> dict[str, list[str]]:
    """The lists of formats that the column may be written in."""
    options = survey.request.options
    if not column.values:
        return {"only": options.date_formats(column.name) or ["%Y-%m-%d"]} if column.wanted else {}
    given = options.date_formats(column.name)
    short_years = [each.replace("%Y", "%y") for each in given if re.search(r"[-/. ]%Y", each)]
    ways = {"given": short_years + given} if given else {}
    formats = {_format(shape) for shape in column.values}
    if None in formats or (given and isinstance(options.date_format, dict)):
        return ways
    listed = sorted(filter(None, formats), key=lambda each: ("%y" not in each, each))  # %Y would take 24 as a year
    if not any("{0}" in each for each in listed):
        return ways | {"only": listed}
    return ways | {order: [each.format(*codes) for each in listed] for order, codes in ORDERS.items()}


def _format(shape: str) -> str | None:
    """In strptime's codes, with {0} and {1} for a day and a month that may be either way round."""
    mask = shape.removeprefix("date ")
    for pattern, template in _DAYS if mask != shape else ():
        if (day := re.match(pattern, mask)) and (time := _TIME.fullmatch(mask, day.end())):
            gap, seconds, fraction, half, zone = time.groups("")
            clock = f"{gap}{'%I' if half else '%H'}:%M{seconds and ':%S'}" if gap else ""
            clock += fraction and (".%f" if len(fraction) <= 7 or zone else ".%n")
            return day.expand(template) + clock + (half and half[:-2] + "%p") + (zone and " " * (zone[0] == " ") + "%z")
    return None


def _parsed(column: Surveyed, formats: list[str]) -> Expr:
    return sql("dialect/cells.moment", column.cell, formats, any("%z" in each for each in formats))


def _order(column: Surveyed, cell: str, ways: dict[str, list[str]], shown: dict[str, str], survey: Survey) -> str:
    """For a column that can be read both ways."""
    for given in ways.get("given", ()):
        if found := re.match(r"%-?([dm])", given):
            return "day_first" if found[1] == "d" else "month_first"
    if (fitted := survey.habit("date_order", column.name, shown)) in ORDERS:
        return str(fitted)
    if order := unanimous(shown):
        survey.notes.append(f"column {column.name!r} is read {order.replace('_', '-')}, like {next(iter(shown))!r}")
        return order
    choices = " or ".join(repr(ways[order][0]) for order in ORDERS)
    raise Error(
        f"column {column.name!r}: {survey.shown(column, cell)} may be day-first or month-first, and no other date "
        f"tells; give `date_format` as {choices}, or keep the column as text with `types`"
    )


def _refuse(column: Surveyed, unread: list[str], survey: Survey) -> None:
    """No list of formats reads the whole column."""
    options = survey.request.options
    if column.wanted or (unread and isinstance(options.date_format, dict) and column.name in options.date_format):
        odd = {shape for shape in column.values if not _format(shape)}
        raise survey.misfit(column, unread[0] if unread else column.example(odd))
    if unread and all(map(_format, column.values)):
        cells = " and ".join(map(repr, dict.fromkeys(unread)))
        survey.notes.append(f"column {column.name!r} is text, because no one way of reading dates fits {cells}")


def _converted(column: Surveyed, formats: list[str], settled: bool) -> Conversion:
    codes = "".join(formats)
    of = TIMESTAMP if re.search("%-?[HIMSTXc]", codes) else DATE
    of = (
        Type("TIMESTAMP WITH TIME ZONE") if re.search("%[zZ]", codes) else Type("TIMESTAMP_NS") if "%n" in codes else of
    )
    if column.wanted and column.wanted.kind == "timestamp" and (column.asked or of == DATE):
        of = column.wanted
    moment = Shared(_parsed(column, formats), "moment")
    return Conversion(of, sql("common.cast", moment, of), sql("dialect/cells.is_moment", column.cell, moment, settled))
