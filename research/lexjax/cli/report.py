"""`lexjax report`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import tyro

import lexjax as lx
from lexjax.files import check_writable, replacing
from lexjax.settings import check_range

_BY_SUFFIX = {
    ".txt": "terminal",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".html": "html",
}


def report(
    results: Annotated[Path, tyro.conf.arg(metavar="FOLDER")],
    /,
    format: Literal["terminal", "markdown", "latex", "csv", "html"] | None = None,
    out: Path | None = None,
    plots: Literal["png", "pdf", "svg"] | None = None,
    intervals: tyro.conf.FlagConversionOff[bool] = True,
    top: int | None = None,
) -> None:
    """Make a table, a page or plots from the Records of an experiment or a sweep.

    Args:
        results: A folder that `lexjax run` or `lexjax sweep` wrote.
        format: None: go by the name of --out, or else terminal.
        out: The file to write. None: standard output.
        plots: Also write the plots, in this format, to the folder's plots/.
        intervals: Whether the table shows intervals.
        top: Show only this many rows of each table.
    """
    if top is not None:
        check_range("top", top, 1)
    if out:
        check_writable(out := out.expanduser())
        if out.suffix.lower() == ".json" or not (format or out.suffix.lower() in _BY_SUFFIX):
            raise lx.InputError(
                f"--out {out} is not named like a report. End it in {', '.join(_BY_SUFFIX)}."
            )
    loaded = lx.load_results(results)
    chosen = format or (_BY_SUFFIX[out.suffix.lower()] if out else "terminal")
    table = lx.results_table(loaded, chosen, intervals=intervals, top=top)
    if out:
        with replacing(out) as partial:
            partial.write_text(table + "\n", "utf-8")
    else:
        print(table)
    for path in lx.save_plots(loaded, plots) if plots else ():
        print(f"Wrote {path}", file=sys.stderr)
