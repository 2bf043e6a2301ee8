"""lexjax's own format: one safetensors file, so that replacing it is a single atomic step."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError, NotFoundError
from lexjax.files import check_version, damaged, replacing
from lexjax.vectors.matrices import is_sparse
from lexjax.vectors.subwords import Hashing, Subwords

FILE_NAME = "vectors.safetensors"
FORMAT_VERSION = 1
_SPARSE_PARTS = ("data", "indices", "indptr")


def write(folder: Path, vectors: Any) -> None:
    matrix, subwords = vectors.matrix, vectors.subwords
    # These are tensors because safetensors limits the size of its header.
    texts = {"words": json.dumps(vectors.words), "info": json.dumps(vectors.info)}
    tensors = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
    header = {
        "format_version": FORMAT_VERSION,
        "tokenizer": vectors.tokenizer and dataclasses.asdict(vectors.tokenizer),
    }
    if is_sparse(matrix):
        header["shape"] = matrix.shape
        tensors |= {f"matrix.{part}": getattr(matrix, part) for part in _SPARSE_PARTS}
    else:
        tensors["matrix"] = matrix
    if vectors.counts is not None:
        tensors["counts"] = np.asarray(vectors.counts, np.int64)
    if subwords:
        header["subwords"] = subwords.hashing._asdict()
        tensors |= {"subwords.used": subwords.used, "subwords.table": subwords.table}
    tensors |= {f"model.{name}": array for name, array in vectors.model.items()}
    tensors = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    with replacing(folder / FILE_NAME) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors, {"lexjax": json.dumps(header)}))


def read(path: Path) -> dict[str, Any]:
    """The arguments of `Vectors`, from a folder or from the file in it."""
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file():
        raise NotFoundError(f"{file} does not exist. Name a folder that vectors were saved to.")
    try:
        with safetensors.safe_open(file, "numpy") as stored:
            if "lexjax" not in (stored.metadata() or {}):
                raise InputError(f"{file} was not saved by lexjax. Name a folder of its vectors.")
            header = json.loads(stored.metadata()["lexjax"])
            check_version(file, header["format_version"], FORMAT_VERSION)
            tensors = {name: stored.get_tensor(name) for name in stored.offset_keys()}
            words, info = (json.loads(tensors[name].tobytes()) for name in ("words", "info"))
    except (safetensors.SafetensorError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise damaged(str(file), error) from error
    for tensor in tensors.values():
        tensor.flags.writeable = False

    def under(prefix: str) -> dict[str, np.ndarray]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    hashing = header.get("subwords")
    return {
        "words": words,
        "matrix": _sparse(under("matrix."), header, file)
        if "shape" in header
        else tensors["matrix"],
        "counts": tensors.get("counts"),
        "tokenizer": header["tokenizer"] and Tokenizer(**header["tokenizer"]),
        "subwords": hashing and Subwords(Hashing(**hashing), **under("subwords.")),
        "model": under("model."),
        "info": info,
    }


def _sparse(parts: dict[str, np.ndarray], header: dict[str, Any], file: Path) -> Any:
    from scipy import sparse

    try:
        matrix = sparse.csr_array(tuple(map(parts.get, _SPARSE_PARTS)), tuple(header["shape"]))
        matrix.check_format()  # SciPy's products trust the indices.
    except ValueError as error:
        raise damaged(str(file), error) from error
    return matrix
