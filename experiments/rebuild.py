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
import numpy as np
from matplotlib.image import imread

import lexjax as lx
from lexjax.columns import figure
from lexjax.report.plots import draw
from lexjax.report.summary import summarise

RESULTS = Path(__file__).resolve().parent.parent / "results"


def winners(results: lx.Results) -> Iterator[str]:
    """Each name's best row by the mean of all tasks."""
    (block,) = summarise(results)
    means = {row.label: statistics.fmean(c.mean for c in row.cells.values()) for row in block.rows}
    yield "| Best of | Settings that are not defaults | Mean | Worst mean |\n|---|---|---|---|"
    for name in dict.fromkeys(row.name for row in block.rows):
        rows = sorted((r for r in block.rows if r.name == name), key=lambda r: means[r.label])
        given = ", ".join(f"`{k}={v}`" for k, v in rows[-1].records[0].run.given.items())
        best, worst = (figure(means[row.label]) for row in (rows[-1], rows[0]))
        yield f"| {len(rows)} of {name} | {given} | {best} | {worst} |"


TABLES = {
    "table": lambda results: [lx.results_table(results, "markdown").partition("\n\n")[2]],
    "claims": claims.lines,
    "winners": winners,
}


def rebuilt(folder: Path) -> dict[Path, bytes]:
    results, page = lx.load_results(folder), (folder / "README.md").read_text("utf-8")

    def filled(marked: re.Match[str]) -> str:
        return "\n".join([f"<!-- {marked[1]} -->\n", *TABLES[marked[1]](results), "\n<!-- end -->"])

    page = re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)
    shown = re.findall(r"\(plots/(.*?)\.png\)", page)
    plots = draw(summarise(results), "png", shown)
    plots |= {"claims": claims.plot(results)} if "claims" in shown else {}
    files = {folder / "plots" / f"{name}.png": plots[name] for name in shown}
    return files | {folder / "README.md": page.encode()}


def is_current(path: Path, content: bytes) -> bool:
    if not (path.exists() and path.suffix == ".png"):
        return path.exists() and path.read_bytes() == content
    # Compression and shading differ a little between machines.
    old, new = imread(path), imread(io.BytesIO(content))
    return old.shape == new.shape and np.abs(old - new).max() < 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true")
    checks, stale = parser.parse_args().check, []
    for page in sorted(RESULTS.glob("*/README.md")):
        files = rebuilt(page.parent) if (page.parent / "records").exists() else {}
        for path, content in files.items():
            if not is_current(path, content):
                stale.append(path.relative_to(RESULTS.parent))
                if not checks:
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(content)
    for path in stale:
        print(f"{path} is out of date." if checks else f"Wrote {path}")
    sys.exit(checks and bool(stale))


if __name__ == "__main__":
    main()
