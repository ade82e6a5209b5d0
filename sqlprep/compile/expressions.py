"""Users' expressions: parsed, checked and typed before any data is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import duckdb
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlprep.compile.translation import generate
from sqlprep.core.dialects import DUCKDB, Dialect
from sqlprep.core.errors import Error
from sqlprep.core.expr import Call, Expr, Lit, sql
from sqlprep.core.frame import Column, Frame
from sqlprep.core.functions import cast
from sqlprep.core.types import BIGINT, BOOLEAN, DOUBLE, TEXT, Type, of_duckdb

LONGEST_EXPRESSION = 100_000
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Neg)
_NOT_SCALAR = (exp.Query, exp.Subquery, exp.Table, exp.Command, exp.DDL, exp.DML, exp.Alias, exp.Window, exp.Columns)
_NOT_SCALAR_EITHER = (exp.Explode, exp.Unnest, exp.Placeholder, exp.Parameter, exp.PositionalColumn)
# These give other values on another day, run or machine, or read more than the row.
_UNSTABLE = frozenset(
    """random rand uuid uuidv4 uuidv7 gen_random_uuid now today current_date current_time current_timestamp
    get_current_timestamp get_current_time transaction_timestamp current_localtime current_localtimestamp localtime
    localtimestamp ago setseed nextval currval getenv getvariable current_setting current_query current_user
    current_database current_schema current_catalog sleep_ms write_log unlist""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Formula:
    """An expression whose columns and texts are placeholders. It stands where a template's address would."""

    text: str
    types: tuple[Type, ...]  # of the placeholders

    def text_for(self, dialect: Dialect) -> str:
        return self.text if dialect is DUCKDB else generate(sqlglot.parse_one(self.text, read="duckdb"), dialect)


@dataclass(frozen=True, eq=False)
class Parsed:
    expr: Expr
    type: Type
    columns: list[Column]  # those that it reads

    @property
    def absent(self) -> bool:
        """Whether it reads only columns that this data lacks. To read some such columns is an error."""
        lacking = [column.name for column in self.columns if column.absent]
        if 0 < len(lacking) < len(self.columns):
            raise Error(
                f"the expression reads {lacking[0]!r}, which this data lacks, together with other columns; "
                "add the column, or use it in an expression of its own"
            )
        return bool(lacking)


def parse_condition(text: str, frame: Frame) -> Parsed:
    parsed = parse_expression(text, frame)
    if parsed.type != BOOLEAN:
        raise Error(f"{text!r} gives {parsed.type}, but a condition must be true or false")
    return parsed


def parse_expression(text: str, frame: Frame, aggregate: bool = False) -> Parsed:
    """One scalar expression over the frame's columns, or with `aggregate` one aggregate expression."""
    try:
        tree = _checked(text, aggregate)
        try:
            return _bound(tree.copy(), frame, aggregate, widen=True)
        except duckdb.BinderException:  # dates take only narrow integers
            return _bound(tree.copy(), frame, aggregate, widen=False)
    except RecursionError:
        raise Error("the expression is nested too deeply; split it into several steps") from None
    except (duckdb.Error, SqlglotError) as error:
        reason = str(error).splitlines()[0].split("Error: ")[-1]
        raise Error(f"the expression {text!r:.200} is not valid: {reason}") from None


@lru_cache(maxsize=1024)
def _checked(text: str, aggregate: bool) -> exp.Expr:
    if len(text) > LONGEST_EXPRESSION:
        raise Error(f"the expression is longer than the limit of {LONGEST_EXPRESSION:,} characters")
    trees = sqlglot.parse(text, read="duckdb")
    if (
        len(trees) != 1
        or trees[0] is None
        or not isinstance(trees[0], exp.Condition | exp.Filter | exp.WithinGroup | exp.Interval | exp.AtTimeZone)
    ):
        raise Error(f"{text!r:.200} is not one expression; subqueries and statements are not allowed")
    for node in trees[0].walk():
        node.comments = None
        if isinstance(node, _NOT_SCALAR + _NOT_SCALAR_EITHER) or (
            isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count)
        ):
            raise Error(f"{text!r:.200} must read one row at a time: no subquery, table, window or star")
        if isinstance(node, exp.Func) and (name := _function_name(node)) in _UNSTABLE:
            raise Error(f"{name} would give other rows on each run; write the value out in {text!r:.200}")
        if isinstance(node, exp.AggFunc) and not aggregate:
            raise Error(f"{text!r:.200} must read one row at a time; to summarise rows, use the aggregate step")
    return trees[0]


def _function_name(node: exp.Func) -> str:
    return (node.name if isinstance(node, exp.Anonymous) else node.sql_name()).lower()


def _bound(tree: exp.Expr, frame: Frame, aggregate: bool, widen: bool) -> Parsed:
    root = exp.paren(tree, copy=False)
    arguments: list[tuple[Expr, Type]] = []
    read: dict[str, Column] = {}

    def placeholder(expr: Expr, of: Type) -> exp.Expr:
        arguments.append((expr, of))
        return exp.column(f"__p{len(arguments) - 1}__")

    for node in list(root.find_all(exp.Column)):
        first, *fields = node.parts
        column = frame[_spelling(first.name, frame)]
        read[column.name] = column
        value, of = column.value, {"float": DOUBLE, "enum": TEXT}.get(column.type.kind, column.type)
        if (
            widen
            and isinstance(node.parent, _ARITHMETIC)
            and of.kind == "integer"
            and of != BIGINT
            and BIGINT.holds(of)
        ):
            value, of = cast(value, BIGINT), BIGINT
        node.replace(exp.Dot.build([placeholder(value, of), *fields]) if fields else placeholder(value, of))
    for division in list(root.find_all(exp.Div, exp.IntDiv, exp.Mod)):
        # Engines variously fail, give NULL or give infinity. Here it is NULL on all.
        if not (division.right.is_number and float(division.right.to_py())):
            division.set("expression", exp.Nullif(this=division.right.unnest(), expression=exp.Literal.number(0)))
    result = _type_of(root.this.sql("duckdb"), tuple(of for _, of in arguments), aggregate)
    for literal in list(_risky_texts(root)):
        literal.replace(placeholder(Lit(literal.name), TEXT))
    formula = Formula(root.this.sql("duckdb"), tuple(of for _, of in arguments))
    expr: Expr = Call(formula, tuple(value for value, _ in arguments), ())
    if result.kind == "float":
        expr, result = sql("dialect/numbers.without_nan", cast(expr, DOUBLE)), DOUBLE
    elif result.kind == "enum":
        expr = cast(expr, TEXT)
    return Parsed(expr, result, list(read.values()))


def _risky_texts(root: exp.Expr) -> Iterator[exp.Literal]:
    """Texts that must go through the quoting module. The rest stay, so that sqlglot can translate formats."""
    for literal in root.find_all(exp.Literal):
        if literal.is_string and any(mark in literal.name for mark in ("__p", "${", "\n", "\r", "\0", "'", "\\")):
            yield literal


def _spelling(name: str, frame: Frame) -> str:
    """SQL ignores case in names."""
    return name if name in frame.columns else next((c for c in frame.columns if c.lower() == name.lower()), name)


@lru_cache(maxsize=1024)
def _type_of(text: str, types: tuple[Type, ...], aggregate: bool) -> Type:
    """Asks DuckDB's binder, which also finds unknown functions and wrong arguments."""
    with _sandbox().cursor() as cursor:
        columns = [f"CAST(NULL AS {cursor.sqltype(of.name)}) AS __p{index}__" for index, of in enumerate(types)]
        # An aggregate cannot stand beside a bare column, and a scalar cannot stand beside an aggregate.
        beside = "COUNT(*)" if aggregate else "one"
        probe = f"SELECT {text}, {beside} FROM (SELECT {', '.join(['1 AS one', *columns])})"
        return of_duckdb(cursor.sql(probe).types[0])


@cache
def _sandbox() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"enable_external_access": False, "autoinstall_known_extensions": False, "threads": 1})
