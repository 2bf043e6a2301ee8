"""`lexjax data`."""

import shutil
from typing import Annotated, Literal

import tyro

from lexjax.columns import align
from lexjax.errors import InputError, NotFoundError, did_you_mean


def data(
    action: Literal["list", "fetch", "clean"] = "list",
    names: Annotated[tuple[str, ...], tyro.conf.arg(metavar="NAME")] = (),
    /,
) -> None:
    """List the named corpora and benchmarks, fetch some, or delete the encoded corpora.

    Args:
        action: list shows the catalogue; fetch downloads and prints paths; clean frees the cache.
        names: The data sets to fetch, or to list.
    """
    from lexjax.corpus.cache import corpus_cache
    from lexjax.datasets.catalogue import DATASETS
    from lexjax.datasets.finding import find, is_here

    for name in names:
        if name.lower() not in DATASETS:
            raise NotFoundError(
                f"No data set is named {name!r}.{did_you_mean(name, DATASETS)} "
                "`lexjax data` lists them."
            )
    chosen = [DATASETS[name.lower()] for name in names]
    if action == "list":
        lines = [
            [d.name, "yes" if is_here(d) else "no", d.description, d.credit, d.licence]
            for d in chosen or DATASETS.values()
        ]
        print(align([["name", "here", "content", "credit", "licence"], *lines], ruled=True))
    elif action == "fetch":
        if not chosen:
            raise InputError("Say what to fetch, as in `lexjax data fetch text8`.")
        for dataset in chosen:
            print(*find(dataset), sep="\n")
    elif chosen:
        raise InputError("`lexjax data clean` takes no names: it deletes every encoded corpus.")
    else:
        shutil.rmtree(corpus_cache(), ignore_errors=True)
        print(f"Deleted the encoded corpora in {corpus_cache()}")
