"""Print the JSON Schema of recipe files, for editors."""

import json
from argparse import ArgumentParser, Namespace

from sqlprep.recipe.json_schema import recipe_schema


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def execute(arguments: Namespace) -> None:
    print(json.dumps(recipe_schema(), indent=1))
