"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlprep.core.errors import Error

PathLike = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, and beside it in a checkout.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a place that cannot be written, or that the work reads."""
    final = Path(path).expanduser()
    if final.is_dir():
        raise Error(f"{path} is a folder; name a file to write")
    if not final.parent.is_dir():
        raise Error(f"cannot write {path}: the folder {final.parent} does not exist")
    if final.exists() and any(Path(source).exists() and final.samefile(source) for source in inputs):
        raise Error(f"{path} is an input of this job; write to another file")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yields a draft to write, which takes the file's place only if all goes well."""
    check_output(path)
    final = Path(path).expanduser().resolve()
    # The ending keeps a draft that a killed process leaves behind out of any glob for data files.
    draft = final.with_name(f".sqlprep-{os.urandom(6).hex()}.part")
    try:
        if final.exists() and not final.is_file():
            raise Error(f"{path} is not a regular file; leave the output out to write to a pipe")
        draft.touch()
        if final.exists():
            shutil.copymode(final, draft)
        yield draft
        draft.replace(final)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_text(text, "utf-8")


def read_bytes(path: PathLike, most: int) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    if len(content) > most:
        raise Error(f"{path} is larger than the limit of {most >> 20} MB")
    return content
