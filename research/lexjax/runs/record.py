"""`Record`: all that is known of one run, as a JSON file with its per-item outcomes beside it."""

import dataclasses
import datetime
import json
import math
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from jaxtyping import Float

from lexjax.errors import InputError, NotFoundError
from lexjax.files import check_version, replacing, trained_folder
from lexjax.runs.run import Run

FORMAT_VERSION = 1
Status = Literal["finished", "stopped", "diverged", "failed"]


@dataclasses.dataclass(kw_only=True)
class Record:
    path: Path
    run: Run
    status: Status = "finished"
    """Stopped by Hyperband. A run that failed is tried again; one that diverged is not."""
    error: str | None = None
    chosen: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The settings that were filled in or rounded."""
    derived: dict[str, float] = dataclasses.field(default_factory=dict)
    measures: dict[str, float] = dataclasses.field(default_factory=dict)
    """What the method measured on held-out text."""
    hardware: dict[str, Any] = dataclasses.field(default_factory=dict)
    versions: dict[str, str] = dataclasses.field(default_factory=dict)
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    losses: list[list[float]] = dataclasses.field(default_factory=list)
    """Pairs of progress and loss."""
    vectors_hash: str | None = None
    vocabulary: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The `source` and `hash` of the word list that it was scored on."""
    scores: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    curve: int = 0
    """How many times it was to be scored in the course of training."""
    stopping_rule: str | None = None
    """A hash of the rule that stopped it."""
    neighbours: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    written: str = ""

    @staticmethod
    def place(folder: Path, id: str) -> Path:
        return folder / "records" / f"{id}.json"

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise NotFoundError(f"{path} is not a file. Name a Record in a folder's records/.")
        try:
            fields = json.loads(path.read_bytes())
            check_version(path, fields.pop("format_version"), FORMAT_VERSION)
            return cls(path=path, run=Run(**fields.pop("run")), **fields)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} is not a Record, or is damaged ({error!r:.80}). Restore it, or delete it "
                "and run its file again."
            ) from error

    def write(self, arrays: Mapping[str, np.ndarray] = {}) -> None:
        """`arrays` join those of its scores that are stored already. They are written first."""
        if arrays:
            keys = {score["key"] for score in self.scores.values()}
            names = {f"{key}.{part}" for key in keys for part in ("outcomes", "influences")}
            everything: dict[str, Any] = {**self._arrays(names - arrays.keys()), **arrays}
            with replacing(self.path.with_suffix(".npz")) as partial:
                np.savez_compressed(partial, **everything)
        self.written = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        fields = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        del fields["path"]
        lines = ",\n".join(
            f"{json.dumps(k)}: {json.dumps(v, allow_nan=False)}" for k, v in fields.items()
        )
        with replacing(self.path) as partial:
            partial.write_text(f"{{\n{lines}\n}}\n")

    @property
    def store(self) -> Path:
        """The folder of its vectors, if they were kept and are on this machine."""
        return Path(self.run.vectors) if self.run.vectors else trained_folder() / self.run.id

    def value(self, task: str) -> float:
        """NaN unless the run finished and the task gave a number."""
        value = self.scores.get(task, {}).get("value")
        return value if value is not None and self.status == "finished" else math.nan

    @property
    def time(self) -> float:
        """Seconds from the encoded corpus to the vectors, without compiling."""
        if "training" not in self.seconds:
            return math.nan
        return sum(self.seconds.get(part, 0) for part in ("preparing", "training", "exporting"))

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the method and the corpus, as they were used."""
        return self.run.corpus_settings | self.run.settings | self.chosen | self.run.given

    def outcomes(self, task: str) -> Float[np.ndarray, " asked"]:
        """Each item's cosine, or 1 if right and 0 if wrong; NaN if unanswered."""
        name = f"{self.scores[task]['key']}.outcomes"
        return self._arrays([name])[name]

    def influences(self, tasks: Iterable[str]) -> dict[str, Float[np.ndarray, " units"]]:
        names = {task: f"{self.scores[task]['key']}.influences" for task in tasks}
        arrays = self._arrays(set(names.values()))
        return {task: arrays[name] for task, name in names.items()}

    def _arrays(self, names: Iterable[str]) -> dict[str, np.ndarray]:
        if not names:
            return {}
        path = self.path.with_suffix(".npz")
        try:
            with np.load(path) as stored:
                return {name: stored[name] for name in names}
        except (FileNotFoundError, zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
            raise InputError(
                f"{path} is missing or damaged ({error!r:.80}). Restore it, or delete {self.path} "
                "and run its file again."
            ) from error


def coarse(influences: Float[np.ndarray, " units"]) -> Float[np.ndarray, " units"]:
    """To 8 significant bits, which is plenty for a variance and compresses far better."""
    fractions, exponents = np.frexp(influences.astype(np.float32))
    return np.ldexp(np.round(fractions * 256) / 256, exponents)
