"""`--in-place`: change the source itself."""

from argparse import Namespace

from sqlprep.core.errors import Error
from sqlprep.engines.table import Table
from sqlprep.sources.writing import write


def check_in_place(arguments: Namespace, source: Table) -> None:
    if arguments.in_place and (arguments.db or len(source.files) != 1):
        raise Error("--in-place needs one file as the source")


def replace_file(table: Table) -> None:
    write(table, table.files[0])
