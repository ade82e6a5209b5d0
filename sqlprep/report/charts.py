"""One look for every chart, drawn by matplotlib with no screen."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlprep.core.errors import Error
from sqlprep.core.files import PathLike, whole_file

COLOURS = ["#3b6ea5", "#e08a2e", "#4a9a6a", "#c4504e", "#8467ad", "#8a6d5a", "#c774ae", "#7f7f7f"]
INK, FAINT = "#30363d", "#c9ced6"
_STYLE: Any = {
    "text.parse_math": False,  # users' dollar signs stay dollar signs
    "svg.fonttype": "none",  # text stays text, in the reader's own fonts
    "svg.hashsalt": "sqlprep",
    "font.size": 9,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], FAINT),
}

Drawing = Callable[[Any], None]  # draws on a matplotlib Figure


def picture(
    drawing: Drawing, size: tuple[float, float], form: str = "svg", layout: str | None = "constrained"
) -> bytes:
    """The size is in inches. Without a layout, the drawing places its own axes, which is much quicker."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # matplotlib's font only measures the text
        figure = Figure(size, layout=layout)  # type: ignore[arg-type]
        drawing(figure)
        bare = dict.fromkeys(["Creator", "Date", "Format", "Type"]) if form == "svg" else None
        figure.savefig(content := io.BytesIO(), format=form, dpi=150, metadata=bare)
    return content.getvalue()


def svg(drawing: Drawing, size: tuple[float, float], layout: str | None = "constrained") -> str:
    """An <svg> element, which can be a file or stand inside HTML."""
    text = picture(drawing, size, "svg", layout).decode()
    return text[text.index("<svg") :]


def save_picture(drawing: Drawing, size: tuple[float, float], path: PathLike) -> None:
    form = Path(path).suffix.lower().lstrip(".")
    if form not in ("svg", "png", "pdf"):
        raise Error(f"cannot tell the format of {path}; end its name with .svg, .png or .pdf")
    with whole_file(path) as draft:
        draft.write_bytes(picture(drawing, size, form))
