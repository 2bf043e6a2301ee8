"""`lexjax data`."""

import contextlib
import shutil
from typing import Annotated, Literal

import tyro

from lexjax.columns import align
from lexjax.errors import InputError, NotFoundError, did_you_mean


def data(
    action: Literal["list", "fetch", "words", "clean"] = "list",
    names: Annotated[tuple[str, ...], tyro.conf.arg(metavar="NAME")] = (),
    /,
) -> None:
    """List the named corpora, benchmarks and vectors, fetch some, or free the cache.

    Args:
        action: list shows the catalogue; fetch downloads; words prints those of some tasks;
            clean deletes the encoded corpora and compiled steps.
        names: What to fetch or list. `clean trained` deletes checkpoints and runs' vectors.
    """
    from lexjax.corpus.cache import corpus_cache
    from lexjax.datasets.catalogue import DATASETS
    from lexjax.datasets.finding import find, is_here
    from lexjax.files import compiled_folder, trained_folder

    if action == "clean":
        folders = {(): [corpus_cache(), compiled_folder()], ("trained",): [trained_folder()]}
        if names not in folders:
            raise InputError("`lexjax data clean` takes no names, or only the word trained.")
        for folder in folders[names]:
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(folder)
            print(f"Deleted {folder}")
        return
    if action == "words":
        _print_words(names)
        return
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
    else:
        if not chosen:
            raise InputError("Say what to fetch, as in `lexjax data fetch text8`.")
        for dataset in chosen:
            print(*find(dataset), sep="\n")


def _print_words(names: tuple[str, ...]) -> None:
    from lexjax.corpus.tokenizer import Tokenizer
    from lexjax.evaluation.harness import load_tasks
    from lexjax.evaluation.score import Protocol

    if not names:
        raise InputError("Name the tasks, as in `lexjax data words simlex ws353`.")
    texts = {
        text for task in load_tasks(names, Protocol()) for own in task.subjects() for text in own
    }
    print(*sorted(set(Tokenizer()(" ".join(texts)))), sep="\n")
