"""Prepare new data with a fitted recipe."""

from argparse import ArgumentParser, Namespace

from sqlprep.cli.arguments import add_output, add_source, check_outputs, deliver, open_source, report_rows
from sqlprep.recipe.fitted_file import load
from sqlprep.report.progress import progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("fitted", metavar="FITTED", help="a file that fit or run --save wrote")
    add_source(parser)
    add_output(parser)


def execute(arguments: Namespace) -> None:
    fitted = load(arguments.fitted)
    with progress("reading"):
        source = open_source(arguments)
        check_outputs(arguments, source, arguments.fitted)
        result = fitted.transform(source)
        account = result.account()
    deliver(result, arguments)
    report_rows(account)
