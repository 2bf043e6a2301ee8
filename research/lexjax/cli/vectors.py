"""`lexjax query`, `convert` and `plot`: the commands on one set of vectors."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import tyro

import lexjax as lx
from lexjax.columns import align
from lexjax.files import check_apart
from lexjax.report.map_settings import MapSettings
from lexjax.vectors.formats.settings import Format, Reading

Source = Annotated[str, tyro.conf.arg(metavar="VECTORS")]
_DEFAULT_READING, _DEFAULT_MAP = Reading(), MapSettings()


def query(
    vectors: Source,
    expression: Annotated[list[str], tyro.conf.arg(metavar="EXPRESSION")],
    /,
    topn: int = 10,
    metric: Literal["cosine", "euclidean", "3cosmul"] = "cosine",
    odd_one_out: bool = False,
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Print the words nearest to a word, or to a sum such as "king - man + woman".

    Args:
        vectors: A saved folder, another tool's file, or a name from `lexjax data`.
        expression: Words joined by + and -.
        topn: How many words to print.
        metric: What they are ranked by.
        odd_one_out: Print the one of the given words that fits least.
    """
    loaded, text = lx.load(vectors, **vars(reading)), " ".join(expression)
    if odd_one_out:
        print(align([[loaded.doesnt_match(text.split())]]))
    else:
        (nearest,) = loaded.neighbours([text], topn, metric=metric)
        print(align([[word, f"{score:.4f}"] for word, score in nearest]))


def convert(
    vectors: Annotated[str, tyro.conf.arg(metavar="IN")],
    out: Annotated[Path, tyro.conf.arg(metavar="OUT")],
    /,
    format: Format | None = None,
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Write vectors in another format.

    Args:
        vectors: A saved folder, another tool's file, or a name from `lexjax data`.
        out: The file or folder to write.
        format: None: word2vec's for .txt, .vec and .bin, gensim's for .kv, and else lexjax's.
    """
    from lexjax.models.sources import deciding_files
    from lexjax.vectors.formats.exports import files_of, format_for

    chosen = format_for(out, format)
    check_apart(files_of(out, chosen), *deciding_files(vectors))
    loaded = lx.load(vectors, **vars(reading))
    loaded.export(out, chosen)
    print(f"Saved {len(loaded):,} words of dim {loaded.dim} to {out} ({chosen})", file=sys.stderr)


def plot(
    vectors: Source,
    /,
    out: Path,
    settings: MapSettings = _DEFAULT_MAP,
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Draw a map of words.

    Args:
        vectors: A saved folder, another tool's file, or a name from `lexjax data`.
        out: A .png, .pdf or .svg figure, or an .html page to search and explore.
    """
    from lexjax.report.maps import map_format

    map_format(out.expanduser())
    lx.save_map(lx.load(vectors, **vars(reading)), out, **vars(settings))
    print(f"Wrote {out}", file=sys.stderr)
