"""A recipe as a dbt model, with its entry in schema.yml."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString as Quoted

from sqlprep.compile.quoting import column_spelling
from sqlprep.core.dialects import Dialect
from sqlprep.core.errors import Error
from sqlprep.core.expr import Verbatim
from sqlprep.core.files import PathLike, check_output, read_bytes, whole_file
from sqlprep.recipe.emitting import Frames, printed
from sqlprep.recipe.lineage import descriptions
from sqlprep.steps.base import Step

LARGEST_SCHEMA = 16 << 20


@dataclass(frozen=True)
class DbtModel:
    sql: str
    name: str  # of the model, unless `write` gives it another
    description: str
    columns: dict[str, str]  # each with its description

    @property
    def schema(self) -> str:
        """The text of a schema.yml with this model alone."""
        return self._schema(self.name, {})

    def write(self, path: PathLike) -> None:
        """Write the model's .sql file, and schema.yml beside it. One that is there keeps its other models and tests."""
        file = Path(path).expanduser()
        if file.suffix != ".sql":
            raise Error(f"{path} must end in .sql, as a dbt model does")
        check_output(file)
        beside = file.with_name("schema.yml")
        try:
            existing = _yaml().load(read_bytes(beside, LARGEST_SCHEMA)) if beside.exists() else None
            schema = self._schema(file.stem, existing or {})
        except (YAMLError, TypeError, AttributeError, KeyError) as error:
            raise Error(f"{beside} is not a dbt schema ({error}); mend it, or write to another folder") from None
        with whole_file(file) as model_draft, whole_file(beside) as schema_draft:
            model_draft.write_text(self.sql + "\n", "utf-8")
            schema_draft.write_text(schema, "utf-8")

    def _schema(self, name: str, content: Any) -> str:
        content.setdefault("version", 2)
        models = content["models"] = content.get("models") or []
        model = next((entry for entry in models if entry["name"] == name), None)
        if model is None:
            models.append(model := {"name": name})
        model["description"] = escaped(self.description)
        earlier = {entry["name"]: entry for entry in model.get("columns") or []}
        model["columns"] = []
        for column, description in self.columns.items():
            entry = earlier.get(escaped(column), {})
            # In quotes, or dbt would read a column named `no` as false.
            entry.update(name=Quoted(escaped(column)), description=escaped(description), quote=True)
            model["columns"].append(entry)
        text = io.StringIO()
        _yaml().dump(content, text)
        return text.getvalue()


def escaped(text: str) -> str:
    """Text that Jinja gives back unchanged. A raw block would not do: the text could end it."""
    return re.sub("[{\r]", lambda found: "{{ '{' }}" if found[0] == "{" else r"{{ '\r' }}", text)


def dbt_model(table: str, dialect: Dialect, steps: Sequence[Step], frames: Frames, fits_itself: bool) -> DbtModel:
    if not re.fullmatch(r"[\w -]+(\.[\w -]+)?", table):
        raise Error(f"{table!r} is not a name in dbt; write MODEL for ref(), or SOURCE.TABLE for source()")
    parts = table.split(".")
    call = f"{{{{ {'ref' if len(parts) == 1 else 'source'}({', '.join(map(repr, parts))}) }}}}"
    mark = f"table_{os.urandom(16).hex()}"  # no value can hold it
    made = frames(Verbatim(mark), dialect)
    statistics = "Its statistics are worked out at each run" if fits_itself else "Its learned values are fixed"
    return DbtModel(
        escaped(printed(made[-1], steps)).replace(mark, call),
        re.sub(r"\W", "_", f"{parts[-1]}_prepared"),
        f"{table}, prepared by sqlprep: {', '.join(step.kind() for step in steps) or 'no steps'}. {statistics}.",
        {column_spelling(name, dialect): text for name, text in descriptions(made[: len(steps) + 1], steps).items()},
    )


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
