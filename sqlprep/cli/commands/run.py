"""Fit a recipe and prepare the same data, with the training-only steps."""

from argparse import ArgumentParser, Namespace

from sqlprep.cli.arguments import add_output, add_source, check_outputs, deliver, open_source, report_rows
from sqlprep.recipe.recipe import Recipe
from sqlprep.report.progress import progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", help="a YAML file")
    add_source(parser)
    add_output(parser)
    parser.add_argument("--save", metavar="FITTED", help="also save the fitted recipe")


def execute(arguments: Namespace) -> None:
    recipe = Recipe.load(arguments.recipe)
    with progress("fitting"):
        source = open_source(arguments)
        check_outputs(arguments, source, arguments.recipe)
        fitted, result = recipe.fit_with_result(source)
        account = result.account()
    deliver(result, arguments)
    if arguments.save:
        fitted.save(arguments.save)
    report_rows(account)
