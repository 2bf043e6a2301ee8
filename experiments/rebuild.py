"""Makes every table and plot of the experiments again, from the Records in results/.

    python experiments/rebuild.py [--check]

A folder's README.md asks for a table with a pair of lines such as <!-- table --> and <!-- end -->,
and for a plot by showing plots/NAME.png. With --check, it only lists those that are out of date.
"""

import argparse
import io
import re
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import claims
import leaderboard
import numpy as np
from matplotlib.image import imread
from scipy.ndimage import uniform_filter

import lexjax as lx
from lexjax.columns import figure
from lexjax.report.plots import draw
from lexjax.report.summary import summarise

ROOT = Path(__file__).resolve().parent.parent


def winners(results: lx.Results) -> Iterator[str]:
    """Each name's best row by the mean of all tasks."""
    (block,) = summarise(results)
    means = {row.label: statistics.fmean(c.mean for c in row.cells.values()) for row in block.rows}
    yield "| Best of | Settings that are not defaults | Mean | Worst mean |\n|---|---|---|---|"
    for name in dict.fromkeys(row.name for row in block.rows):
        rows = sorted((r for r in block.rows if r.name == name), key=lambda r: means[r.label])
        given = ", ".join(
            f"`{k}={v}`"
            for k, v in rows[-1].records[0].run.given.items()
            if k not in ("words", "pretrained")
        )
        best, worst = (figure(means[row.label]) for row in (rows[-1], rows[0]))
        yield f"| {len(rows)} of {name} | {given or 'none'} | {best} | {worst} |"


TABLES = {
    "table": lambda results: [lx.results_table(results, "markdown").partition("\n\n")[2]],
    "claims": claims.lines,
    "winners": winners,
    "leaderboard": leaderboard.lines,
}
PLOTS = {"claims": claims.plot, "quality-by-time": leaderboard.plot}


def rebuilt(path: Path, folder: Path) -> dict[Path, bytes]:
    """A page and its plots, from the folder's Records."""
    results, page = lx.load_results(folder), path.read_text("utf-8")

    def filled(marked: re.Match[str]) -> str:
        return "\n".join([f"<!-- {marked[1]} -->\n", *TABLES[marked[1]](results), "\n<!-- end -->"])

    page = re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)
    shown = re.findall(r"\(plots/(.*?)\.png\)", page)
    plots = draw(summarise(results), "png", shown)
    plots |= {name: plot(results) for name, plot in PLOTS.items() if name in shown}
    files = {folder / "plots" / f"{name}.png": plots[name] for name in shown}
    return files | {path: page.encode()}


def is_current(path: Path, content: bytes) -> bool:
    if not (path.exists() and path.suffix == ".png"):
        return path.exists() and path.read_bytes() == content
    # Between machines, compression and shading differ, and a line may fall on the next pixel.
    old, new = imread(path), imread(io.BytesIO(content))
    return old.shape == new.shape and np.abs(uniform_filter(old - new, (5, 5, 1))).max() < 0.25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true")
    checks, stale = parser.parse_args().check, []
    pages = {
        page: page.parent
        for page in sorted(ROOT.glob("results/*/README.md"))
        if (page.parent / "records").exists()
    }
    for page, folder in (pages | {ROOT / "README.md": ROOT / "results/leaderboard"}).items():
        for path, content in rebuilt(page, folder).items():
            if not is_current(path, content):
                stale.append(path.relative_to(ROOT))
                if not checks:
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(content)
    for path in stale:
        print(f"{path} is out of date." if checks else f"Wrote {path}")
    sys.exit(checks and bool(stale))


if __name__ == "__main__":
    main()
