"""The style of all figures, and their bytes."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "lexjax",
}
_NO_DATES: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def rendered(figure: Figure, format: str) -> bytes:
    """As "png", "pdf" or "svg". The same figure gives the same bytes."""
    file = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure.savefig(file, format=format, dpi=150, metadata=_NO_DATES.get(format))
    return file.getvalue()
