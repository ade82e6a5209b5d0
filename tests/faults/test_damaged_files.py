"""Damaged recipe files and fitted files give an sp.Error or a result, never a traceback.

SQLPREP_TEST_DAMAGES sets how many of each are tried.
"""

import contextlib
import json
import os
import random

import pytest
from awkward import EXAMPLES, TABLE, example
from support import FIXTURES

import sqlprep as sp

COUNT = int(os.environ.get("SQLPREP_TEST_DAMAGES", 300))
PIECES = [
    *b"{ } [ ] : , - # &a *a !!set !!binary | > ' \" ? << --- .nan 1e999 2001-99-99 null 0o9".split(),
    b"\n",
    b"\t",
    b"\xff",
    b"\0",
]
VALUES = [
    None,
    True,
    0,
    -1,
    2**70,
    0.5,
    1e308,
    "",
    "x",
    "id",
    "'; --",
    "\ud800",
    [],
    [[]],
    [None],
    ["a", 1],
    {},
    {"a": 1},
    {"$date": 1},
]


def damaged(value, chance):
    """The same JSON with one part replaced or removed."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.12:
        return chance.choice(VALUES)
    copy = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.08:
        del copy[key]
    else:
        copy[key] = damaged(value[key], chance)
    return copy


def test_recipe_text(tmp_path):
    chance, refused = random.Random(0), 0
    for _ in range(COUNT):
        text = bytearray((FIXTURES / "loans.yaml").read_bytes())
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(text))
            text[start : start + chance.choice([0, 1, 8])] = chance.choice(PIECES)
        (tmp_path / "recipe.yaml").write_bytes(text)
        try:
            sp.Recipe.load(tmp_path / "recipe.yaml")
        except sp.Error as error:
            refused += "recipe.yaml" in str(error)
    assert refused > COUNT // 2


@pytest.mark.parametrize("name", EXAMPLES)
def test_parameters(name):
    chance = random.Random(name)
    for _ in range(max(1, COUNT // len(EXAMPLES))):
        data = {**EXAMPLES[name], "steps": [damaged(step, chance) for step in EXAMPLES[name]["steps"]]}
        print(ascii(data))
        with contextlib.suppress(sp.Error):
            assert sp.Recipe.from_dict(data).fit_transform(TABLE).to_arrow().num_columns


@pytest.mark.parametrize("name", EXAMPLES)
def test_fitted_files(name, tmp_path):
    example(name).fit(TABLE).save(path := tmp_path / "fitted.json")
    chance, content = random.Random(name), json.loads(path.read_text("utf-8"))
    for _ in range(max(1, COUNT // len(EXAMPLES))):
        part = chance.choice([*content, "learned", "learned", "learned"])
        path.write_text(json.dumps({**content, part: damaged(content[part], chance)}))
        with contextlib.suppress(sp.Error):
            fitted = sp.load(path)
            assert repr(fitted)
            assert fitted.transform(TABLE).to_arrow().num_columns
            assert repr(fitted.check(TABLE))
