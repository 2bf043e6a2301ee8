"""A folder of Records, and the index that says which of them its file now asks for."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from lexjax.errors import InputError, NotFoundError
from lexjax.extras import require
from lexjax.files import PathLike, check_version, check_writable, damaged, replacing
from lexjax.runs.record import FORMAT_VERSION, Record

if TYPE_CHECKING:
    import pandas

_INDEX = "index.json"


@dataclasses.dataclass(kw_only=True)
class Index:
    kind: Literal["experiment", "sweep"] = "experiment"
    title: str = ""
    tasks: list[str] = dataclasses.field(default_factory=list)
    names: dict[str, str | None] = dataclasses.field(default_factory=dict)
    """The id of each run, in order, and the name that the file gives its row."""
    neighbours: list[str] = dataclasses.field(default_factory=list)
    metric: str | None = None
    maximize: bool = True
    winner: str | None = None
    """The `row` of a sweep's best runs."""
    held_out: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / _INDEX
        if not path.is_file():
            return None
        try:
            fields = json.loads(path.read_bytes())
            check_version(path, fields.pop("format_version"), FORMAT_VERSION)
            return cls(**fields)
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise damaged(str(path), error) from error

    def write(self, folder: Path) -> None:
        stored = self.read(folder)
        if stored and stored.kind != self.kind:
            raise InputError(f"{folder} holds the results of another {stored.kind}. Give --out.")
        if stored != self:
            with replacing(folder / _INDEX) as partial:
                partial.write_text(
                    json.dumps({"format_version": FORMAT_VERSION, **vars(self)}, indent=1)
                )


@dataclasses.dataclass(frozen=True, repr=False)
class Results:
    """The Records of an experiment or a sweep."""

    folder: Path
    index: Index
    records: list[Record]

    @classmethod
    def of(cls, folder: Path, index: Index) -> Self:
        paths = (Record.place(folder, id) for id in index.names)
        return cls(folder, index, [Record.read(path) for path in paths if path.is_file()])

    def __repr__(self) -> str:
        return f"Results({len(self.records):,} Records in {self.folder})"

    def _repr_html_(self) -> str:
        import lexjax  # Reports are a layer above.

        return lexjax.results_table(self, "notebook")

    def name(self, record: Record) -> str:
        run = record.run
        return self.index.names.get(run.id) or run.vectors or str(run.method).rpartition(":")[2]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each run, and a column for each setting and task."""
        require("pandas", "report")
        import pandas

        tasks = [*self.index.tasks, *self.index.held_out]
        rows = [
            {
                "id": record.run.id,
                "name": self.name(record),
                "method": record.run.method,
                "corpus": record.run.corpus,
                "seed": record.run.seed,
                "status": record.status,
                "seconds": record.time,
                **{task: record.value(task) for task in tasks},
                **record.measures,
                **record.settings,
                "devices": record.run.devices,
            }
            for record in self.records
        ]
        return pandas.DataFrame(rows).set_index("id")


def results_folder(file: PathLike, out: PathLike | None) -> Path:
    folder = Path("results", Path(file).stem) if out is None else Path(out).expanduser()
    check_writable(folder / _INDEX)
    return folder


def load_results(folder: PathLike) -> Results:
    """The Records that the folder's file last asked for. Without an index, all of them."""
    folder = Path(folder).expanduser()
    if index := Index.read(folder):
        results = Results.of(folder, index)
    else:
        records = list(
            map(Record.read, sorted(Record.place(folder, "*").parent.glob("[!.]*.json")))
        )
        tasks = list(dict.fromkeys(task for record in records for task in record.scores))
        results = Results(folder, Index(title=folder.resolve().name, tasks=tasks), records)
    if not results.records:
        raise NotFoundError(
            f"{folder} holds no Records. Name a folder that `lexjax run` or `lexjax sweep` wrote."
        )
    return results
