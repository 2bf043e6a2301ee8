"""Running a Record again from nothing, and saying what differs."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from lexjax.corpus.corpus import ARRAY_FILES, INDEX_FILE
from lexjax.errors import InputError, naming
from lexjax.files import PathLike, cache_folder
from lexjax.runs.dispatch import dispatching
from lexjax.runs.launching import LaunchSettings
from lexjax.runs.order import Order
from lexjax.runs.record import Record
from lexjax.runs.results import Index
from lexjax.runs.run import Resolver
from lexjax.runs.scoring import columns


class Comparison(NamedTuple):
    group: str
    """'scores', 'vectors', 'data', 'code', 'versions' or 'hardware'."""
    name: str
    recorded: Any
    now: Any

    @property
    def differs(self) -> bool:
        return bool(self.recorded != self.now)


def reproduce(path: PathLike, quiet: bool = False) -> list[Comparison]:
    """Trains and scores the run again, with the settings that were chosen for it then.

    It uses no stored vectors or counts, and leaves the Record as it is.
    """
    old = Record.read(Path(path).expanduser())
    if old.status != "finished":
        raise InputError(f"{path} is of a run that {old.status}, so it has no scores to reproduce.")
    index = Index.read(old.path.absolute().parent.parent)
    if index and old.run.id in index.names:  # It may have scores that its file no longer asks for.
        old.scores = {k: v for k, v in old.scores.items() if k in index.tasks + index.held_out}
    run, resolver = old.run, Resolver()
    values: dict[str, Any] = {"vectors": run.vectors}
    if run.method:
        values = {
            "method": run.method,
            "corpus": run.corpus,
            "seed": run.seed,
            "devices": run.devices,
        }
        values |= run.corpus_settings | run.settings
    cache_folder().mkdir(parents=True, exist_ok=True)
    with naming(path), tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        tasks = [{"name": k, "task": s["task"], **s["protocol"]} for k, s in old.scores.items()]
        order = Order(
            run=resolver.run(values),
            results=Path(scratch),
            corpus=_bare(resolver.corpus(values).folder, Path(scratch)) if run.method else None,
            columns=columns(tasks, {}),
            words=resolver.word_list(old.vocabulary["source"]),
            automatic=old.chosen,
            is_worth_keeping=lambda _: False,
            trained=Path(scratch),
        )
        with dispatching(LaunchSettings(workers=1, quiet=quiet), "") as dispatcher:
            dispatcher.expect(1)
            (new,) = dispatcher.complete([order])
    if new.error:
        raise InputError(f"The run {new.status} this time: {new.error}")
    recorded, now = _facts(old), _facts(new)
    return [Comparison(*key, recorded.get(key), now.get(key)) for key in recorded | now]


def _bare(corpus: Path, scratch: Path) -> Path:
    """The encoded corpus, without the counts and factors that are cached beside it."""
    for name in (*ARRAY_FILES, INDEX_FILE):
        (scratch / name).symlink_to((corpus / name).absolute())
    return scratch


def _facts(record: Record) -> dict[tuple[str, str], Any]:
    groups = {
        "scores": {task: score["value"] for task, score in record.scores.items()},
        "vectors": {"hash": record.vectors_hash},
        "data": {
            "trained from" if record.run.method else "vectors": record.run.data,
            "word list": record.vocabulary["hash"],
            **{f"task {task}": score["data"] for task, score in record.scores.items()},
        },
        "code": {"method": record.run.code},
        "versions": record.versions,
        "hardware": record.hardware,
    }
    return {(group, name): v for group, facts in groups.items() for name, v in facts.items()}
