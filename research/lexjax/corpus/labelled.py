"""A sparse matrix whose rows and columns have names."""

import dataclasses
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lexjax.columns import align
from lexjax.errors import InputError, NotFoundError, UnknownWordError
from lexjax.files import PathLike, check_version, damaged, replacing

FORMAT_VERSION = 1
_PRINTED_ROWS, _PRINTED_COLUMNS = 20, 12
Label = str | int


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LabelledMatrix:
    """`counts["he", "is"]` is a cell, and `counts.matrix` is for SciPy and scikit-learn."""

    matrix: sparse.csr_array
    rows: Sequence[Label]
    """Words, or the numbers of documents."""
    columns: Sequence[Label]
    info: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """How it was made, in values that JSON can hold."""

    def __getitem__(self, labels: tuple[Label, Label]) -> float:
        if not (isinstance(labels, tuple) and len(labels) == 2):
            raise InputError("Give a row's label and a column's. For whole rows, index `.matrix`.")
        row, column = labels
        return float(self.matrix[_index(self.rows, row), _index(self.columns, column)])

    def __repr__(self) -> str:
        """All of a small matrix, and the corner of a large one."""
        corner = self.matrix[:_PRINTED_ROWS][:, :_PRINTED_COLUMNS].toarray()
        lines = [["", *map(str, self.columns[:_PRINTED_COLUMNS])]]
        for label, values in zip(self.rows, corner.tolist(), strict=False):
            lines.append([str(label), *(f"{v:.0f}" if v % 1 == 0 else f"{v:.3f}" for v in values)])
        if corner.shape == self.matrix.shape:
            return align(lines)
        height, width = self.matrix.shape
        return f"{align(lines)}\n(of {height:,} x {width:,}, with {self.matrix.nnz:,} cells filled)"

    def save(self, path: PathLike) -> None:
        """Writes one file, which `scipy.sparse.load_npz` and `lexjax.load_matrix` both read."""
        header = {
            "format_version": FORMAT_VERSION,
            "rows": list(self.rows),
            "columns": list(self.columns),
            "info": self.info,
        }
        arrays = {name: getattr(self.matrix, name) for name in ("data", "indices", "indptr")}
        arrays["lexjax"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        with replacing(Path(path).expanduser()) as partial, partial.open("wb") as file:
            np.savez(file, format=b"csr", shape=self.matrix.shape, _is_array=True, **arrays)


def load_matrix(path: PathLike) -> LabelledMatrix:
    """Reads what `LabelledMatrix.save` wrote."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise NotFoundError(f"{path} is not a file. Name one that a matrix was saved to.")
    try:
        with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as stored:
            header = json.loads(stored["lexjax"].tobytes())
        matrix = sparse.load_npz(path)
        matrix.check_format()
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise damaged(str(path), error) from error
    check_version(path, header["format_version"], FORMAT_VERSION)
    return LabelledMatrix(matrix, header["rows"], header["columns"], header["info"])


def _index(labels: Sequence[Label], label: Label) -> int:
    try:
        return labels.index(label)
    except ValueError:
        raise UnknownWordError(
            f"{label!r} is not among these {len(labels):,} labels, which start {labels[0]!r}. "
            "Check its spelling and case; if it is a rare word, lower min_count."
        ) from None
