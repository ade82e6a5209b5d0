"""Print a fitted recipe as one SELECT."""

from argparse import ArgumentParser, Namespace

from sqlprep.core.dialects import DIALECTS
from sqlprep.recipe.fitted_file import load


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("fitted", metavar="FITTED", help="a file that fit or run --save wrote")
    parser.add_argument("--table", metavar="NAME", required=True, help="the table that the SQL reads")
    parser.add_argument("--dialect", metavar="D", default="duckdb", help=", ".join(DIALECTS))
    parser.add_argument("--training", action="store_true", help="include the training-only steps")
    parser.add_argument("--no-target", action="store_true", help="the table has no target column")


def execute(arguments: Namespace) -> None:
    print(load(arguments.fitted).sql(arguments.table, arguments.dialect, arguments.training, not arguments.no_target))
