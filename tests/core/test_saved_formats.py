"""Files saved in each released format still open, and give the rows that they gave then.

`fixtures/formats/N.json.gz` holds a fitted file for each step's examples, with its result on `N.parquet`. These files
never change: a change to what a step learns needs a new format and a migration.
"""

import gzip
import json

import pytest
from support import FIXTURES, rows, same

import sqlprep as sp
from sqlprep.recipe.fitted_file import FORMAT

SAVED = {
    version: json.loads(gzip.decompress((FIXTURES / f"formats/{version}.json.gz").read_bytes()))
    for version in range(1, FORMAT + 1)
}


@pytest.mark.parametrize(("version", "name"), [(version, name) for version in SAVED for name in SAVED[version]])
def test_an_old_file_gives_its_old_rows(version, name, tmp_path):
    saved = SAVED[version][name]
    (tmp_path / "old.json").write_text(saved["file"], "utf-8")
    fitted = sp.load(tmp_path / "old.json")
    assert fitted.baseline["rows"] == 64
    result = fitted.transform(FIXTURES / f"formats/{version}.parquet").to_arrow()
    assert result.column_names == saved["columns"]
    for row, wanted in zip(rows(result), saved["rows"], strict=True):
        assert all(map(same, row, wanted)), (row, wanted)
