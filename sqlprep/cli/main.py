"""Parses the command line, and turns errors and warnings into plain lines on standard error."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from sqlprep import __version__
from sqlprep.core.errors import DataWarning, Error, unknown
from sqlprep.report.progress import say

COMMANDS = sorted(path.stem for path in (Path(__file__).parent / "commands").glob("[a-z]*.py"))


def command_module(name: str) -> ModuleType:
    return import_module(f"sqlprep.cli.commands.{name}")


def build_parser(commands: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sqlprep", description="Prepare data for machine learning inside the database."
    )
    parser.add_argument("--version", action="version", version=f"sqlprep {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in commands:
        module = command_module(name)
        assert module.__doc__
        module.configure(subparsers.add_parser(name, help=module.__doc__.splitlines()[0], description=module.__doc__))
    return parser


def execute(argv: Sequence[str]) -> int:
    """Runs a command, and returns its exit status."""
    said: set[str] = set()

    def show_warning(message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, DataWarning) and str(message) not in said:
            said.add(str(message))
            say(f"warning: {message}")

    try:
        if argv and not argv[0].startswith("-") and argv[0] not in COMMANDS:
            raise unknown("command", argv[0], COMMANDS)
        arguments = build_parser(argv[:1] if argv and argv[0] in COMMANDS else COMMANDS).parse_args(argv or ["--help"])
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = show_warning
            status = command_module(arguments.command).execute(arguments)
        sys.stdout.flush()
        return status or 0
    except Error as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("stopped")
        return 130
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"error: {error}")
        return 1


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(execute(sys.argv[1:]))
