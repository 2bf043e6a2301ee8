"""Maps of words, as figures or as a page to explore."""

import json
import string
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lexjax.errors import InputError
from lexjax.extras import require
from lexjax.files import PathLike, check_writable, replacing
from lexjax.report.map_settings import PALETTE, MapSettings
from lexjax.report.projection import NEIGHBOURS, Map, lay_out_map
from lexjax.vectors.queries import neighbours_of_all
from lexjax.vectors.vectors import Vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "pdf", "svg", "html")
_IN_A_FIGURE, _ON_A_PAGE = 300, 10_000


def plot_words(vectors: Vectors, **settings: Any) -> "Figure":
    """A Matplotlib figure of some words in two dimensions. The keywords are `MapSettings`."""
    require("matplotlib", "report")
    from lexjax.report.map_figure import draw_map

    return draw_map(lay_out_map(vectors, MapSettings.from_mapping(_listed(settings)), _IN_A_FIGURE))


def save_map(vectors: Vectors, path: PathLike, **settings: Any) -> None:
    """Writes `plot_words` as .png, .pdf or .svg; or as .html, a page that loads nothing else."""
    path = Path(path).expanduser()
    format = map_format(path)
    if format == "html":
        laid_out = lay_out_map(vectors, MapSettings.from_mapping(_listed(settings)), _ON_A_PAGE)
        content = _page(laid_out).encode()
    else:
        figure = plot_words(vectors, **settings)
        from lexjax.report.figures import rendered

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            content = rendered(figure, format)
        if any("Glyph" in str(warning.message) for warning in caught) and format != "svg":
            warnings.warn("The font lacks some letters. Save as .svg or .html.", stacklevel=2)
    with replacing(path) as partial:
        partial.write_bytes(content)


def map_format(path: Path) -> str:
    check_writable(path)
    if (format := path.suffix.lower()[1:]) not in _FORMATS:
        raise InputError(f"{path} is not named like a map. End it in .{', .'.join(_FORMATS)}.")
    return format


def _listed(settings: dict[str, Any]) -> dict[str, Any]:
    """In Python, a pair may be a tuple."""
    pairs = settings.get("pairs", ())
    return settings | {"pairs": [p if isinstance(p, str) else ":".join(p) for p in pairs]}


def _page(laid_out: Map) -> str:
    vectors, points = laid_out.vectors, laid_out.points - laid_out.points.min(axis=0)
    found = laid_out.near or neighbours_of_all(vectors, NEIGHBOURS)
    data = {
        "words": vectors.words,
        "points": np.round(1e4 * points / points.max()).astype(int).tolist(),
        "colours": laid_out.colours.tolist(),
        "palette": PALETTE,
        "arrows": laid_out.arrows,
        "near": np.stack([found.rows, np.round(1000 * found.scores)], -1).astype(int).tolist(),
        "caption": f"{len(vectors):,} words. {laid_out.caption}.",
    }
    template = string.Template(Path(__file__).with_name("map.html").read_text("utf-8"))
    # With no < in it, a word cannot end the script.
    return template.substitute(data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"))
