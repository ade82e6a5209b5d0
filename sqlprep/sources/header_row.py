"""Tells a row of names from a row of data, by what stands below it."""

import re
from collections import Counter
from itertools import pairwise

from sqlprep.sources.options import Request
from sqlprep.sources.records import Record, kind_of


def column_kind(rows: list[Record], place: int) -> str:
    kinds = Counter(kind_of(row.cells[place]) for row in rows[:30] if place < len(row.cells))
    del kinds["blank"]
    return max(kinds, key=kinds.__getitem__, default="blank")


def _pairs(row: Record, below: list[Record]) -> list[tuple[str, str]]:
    """For each column of numbers or dates: what the row holds there, and what the column does."""
    full = [each for each in below[:60] if len(each.filled) > 1] or below
    pairs = ((kind_of(cell), column_kind(full, place)) for place, cell in enumerate(row.cells[:300]))
    return [(own, column) for own, column in pairs if column in ("number", "date") and own != "blank"]


def names_values(row: Record, below: list[Record]) -> bool:
    """Whether it is a row of names above numbers or dates."""
    pairs = _pairs(row, below)
    return bool(pairs) and (all(own != column for own, column in pairs) or is_series(row, below))


def is_series(row: Record, below: list[Record]) -> bool:
    """Names such as 2019, 2020, 2021, or the 0, 1, 2 that pandas writes."""
    cells = [cell for cell in row.filled if kind_of(cell) != "word"]
    if not cells or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = list(map(int, cells))
    if all(1800 <= number <= 2200 for number in numbers):
        steps = {later > earlier for earlier, later in pairwise(numbers) if later != earlier}
        under = [cell for each in below[:30] for cell in each.filled if kind_of(cell) == "number"]
        are_data = bool(under) and all(re.fullmatch(r"(1[89]|2[01])\d\d", cell) for cell in under)
        return len(steps) == 1 and len(set(numbers)) == len(numbers) and not are_data
    return len(numbers) > 2 and numbers == list(range(len(numbers)))


def _has_lone_word(row: Record, below: list[Record]) -> bool:
    """Whether it has a word atop a column that has only numbers or dates."""
    full = [each.cells for each in below if len(each.filled) > 1]
    for place in (place for place, cell in enumerate(row.cells[:300]) if kind_of(cell) == "word"):
        kinds = {kind_of(cells[place]) for cells in full if place < len(cells)} - {"blank"}
        if kinds and "word" not in kinds:
            return True
    return False


def _is_only_quoted(row: Record, below: list[Record]) -> bool:
    """Whether its numbers stand in quotes, and none below do."""
    quoted = re.compile(r'"[-+.\d]+"')
    return len(quoted.findall(row.raw)) >= list(map(kind_of, row.cells)).count("number") > 0 and not any(
        quoted.search(each.raw) for each in below
    )


def has_known_names(row: Record, request: Request) -> bool:
    known = {name.lower() for name in request.options.names or request.schema}
    return 2 * len(known.intersection(map(str.lower, row.filled))) > len(known) > 0


def is_header(row: Record, below: list[Record], request: Request) -> bool:
    if has_known_names(row, request):
        return True
    if request.found.get("header") is False:
        return False
    if pairs := _pairs(row, below):
        unlike = sum(own != column for own, column in pairs)
        return 2 * unlike > len(pairs) or any(test(row, below) for test in (_has_lone_word, is_series, _is_only_quoted))
    if request.options.names:
        return False
    if not below:
        return all(kind_of(cell) in ("word", "blank") for cell in row.cells) or is_series(row, below)
    others = [each.cells for each in below if each.cells != row.cells]
    recurring = sum(
        any(cells[place : place + 1] == [cell] for cells in others) for place, cell in enumerate(row.cells) if cell
    )
    return 2 * recurring <= len(row.cells) or len(row.cells) == 1  # names do not come again as values


def is_units(row: Record, header: Record, below: list[Record], request: Request) -> bool:
    """Such as `,kg,m/s`: words above two or more columns of numbers, and no value that the row could be data for."""
    if request.options.types or row.broken or len(row.cells) > len(header.cells):
        return False
    units = []
    for place, cell in enumerate(map(str.strip, row.cells)):
        if kind_of(cell) == "blank" or cell in request.options.missing_cells:
            continue
        fitted = request.schema.get(header.cells[place].strip())
        kinds = {kind_of(each.cells[place]) for each in below[:60] if place < len(each.cells) and len(each.filled) > 1}
        if re.match(r"\W*\d", cell) or (fitted and fitted.kind == "text"):
            return False
        if kinds - {"blank"} in ({"number"}, {"date"}):
            units.append(cell)
        elif not re.fullmatch(r"-|\(.*\)|\[.*\]", cell):
            return False
    return len(units) > 1 and set(units) != {"-"}
