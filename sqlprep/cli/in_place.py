"""`--in-place`: change the source itself, once the user has seen the counts and agreed."""

import sys
from argparse import ArgumentParser, Namespace

from sqlprep.core.errors import Error
from sqlprep.engines.table import Table
from sqlprep.recipe.fitted import Fitted
from sqlprep.report.progress import progress, say
from sqlprep.report.terminal import printable
from sqlprep.sources.writing import write, writer_for


def add_in_place_options(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="with --in-place: do not ask")
    parser.add_argument(
        "--dry-run", action="store_true", help="with --in-place: print the counts and statements, and change nothing"
    )


def check_in_place(arguments: Namespace, source: Table) -> None:
    if not arguments.in_place:
        if arguments.yes or arguments.dry_run:
            raise Error("--yes and --dry-run go with --in-place")
    elif arguments.db:
        from sqlprep.recipe.in_place import stored_name

        stored_name(source)
    elif len(source.files) != 1:
        raise Error("--in-place needs one file as the source, or a table of --db")
    else:
        writer_for(source.files[0])


def change_table(fitted: Fitted, source: Table, arguments: Namespace, training: bool) -> None:
    with progress("counting"):
        change = fitted.plan_in_place(source, training)
    say(printable(repr(change)))
    if arguments.dry_run:
        print(change.sql())
    elif change.deleted or change.updated:
        _confirm(arguments)
        with progress("changing"):
            change.run()


def replace_file(table: Table, arguments: Namespace) -> None:
    if arguments.db:
        raise Error("only run and apply can change a table in place; use --create")
    path = table.files[0]
    with progress("counting"):
        rows = table.count()
    say(printable(f"{path}: replace it by {rows:,} rows of {len(table.schema):,} columns"))
    if arguments.dry_run:
        print(table.sql())
        return
    _confirm(arguments)
    with progress("writing"):
        write(table, path)


def _confirm(arguments: Namespace) -> None:
    if arguments.yes:
        return
    if not sys.stdin.isatty():
        raise Error("nothing was changed; add --yes to go ahead, or --dry-run to see the statements")
    print("This cannot be undone. Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Error("nothing was changed")
