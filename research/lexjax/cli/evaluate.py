"""`lexjax eval`."""

import json as json_module
from typing import Annotated

import tyro

import lexjax as lx
from lexjax.evaluation.score import DEFAULT_TASKS, Protocol

_DEFAULT_PROTOCOL = Protocol()


def evaluate(
    vectors: Annotated[list[str], tyro.conf.arg(metavar="VECTORS")],
    /,
    tasks: Annotated[tuple[str, ...], tyro.conf.arg(metavar="NAME_OR_FILE ...")] = DEFAULT_TASKS,
    sections: bool = False,
    json: bool = False,
    protocol: tyro.conf.FlagConversionOff[Protocol] = _DEFAULT_PROTOCOL,
) -> None:
    """Score vectors on similarity and analogy tasks. Several are compared on their shared words.

    Args:
        vectors: Saved folders, or word2vec or GloVe files.
        tasks: Names from `lexjax data`, or files of rated pairs or of analogies.
        sections: Show each section of an analogy task too.
        json: Print JSON rather than a table.
    """
    from lexjax.evaluation.tasks import load_task

    if not vectors or not tasks:
        raise lx.InputError("There is nothing to score. Run `lexjax eval VECTORS --tasks NAME`.")
    loaded = [load_task(task) for task in tasks]  # A wrong name shows before a long load.
    scores = lx.compare({path: lx.load(path) for path in vectors}, loaded, **vars(protocol))
    if json:
        plain = {name: [score.as_dict() for score in row] for name, row in scores.items()}
        print(json_module.dumps(plain, indent=2))
    else:
        print(lx.score_table(scores, sections))
