"""lexjax's own format: one safetensors file, so that replacing it is a single atomic step."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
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


def read(file: Path, limit: int | None = None) -> dict[str, Any]:
    """The arguments of `Vectors`. Its floats are mapped, so processes share one copy."""
    try:
        with safetensors.safe_open(file, "numpy") as stored:
            if "lexjax" not in (stored.metadata() or {}):
                raise InputError(f"{file} was not saved by lexjax. Name a folder of its vectors.")
            header = json.loads(stored.metadata()["lexjax"])
            check_version(file, header["format_version"], FORMAT_VERSION)
            tensors = _mapped_floats(file)
            tensors |= {k: stored.get_tensor(k) for k in stored.offset_keys() if k not in tensors}
        for tensor in tensors.values():
            tensor.flags.writeable = False
        return _arguments(tensors, header, limit)
    except InputError:
        raise
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged(str(file), error) from error


def _mapped_floats(file: Path) -> dict[str, np.ndarray]:
    """Call it once safetensors has checked the file."""
    data = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: data[start:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


def _arguments(tensors: dict[str, np.ndarray], header: Any, limit: int | None) -> dict[str, Any]:
    def under(prefix: str) -> dict[str, np.ndarray]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    words, info = (json.loads(tensors[name].tobytes()) for name in ("words", "info"))
    if "shape" in header:
        from scipy import sparse

        parts = tuple(tensors[f"matrix.{part}"] for part in _SPARSE_PARTS)
        matrix = sparse.csr_array(parts, tuple(header["shape"]))
        matrix.check_format()  # SciPy's products trust the indices.
    else:
        matrix = tensors["matrix"]
    hashing, model = header.get("subwords"), under("model.")
    if limit and limit < len(words):  # The model's other tables no longer fit the words.
        words, matrix = words[:limit], matrix[:limit]
        model = {k: v for k, v in model.items() if k.startswith(("network", "checkpoint"))}
    return {
        "words": words,
        "matrix": matrix,
        "counts": tensors["counts"][:limit] if "counts" in tensors else None,
        "tokenizer": header["tokenizer"] and Tokenizer(**header["tokenizer"]),
        "subwords": hashing and Subwords(Hashing(**hashing), **under("subwords.")),
        "model": model,
        "info": info,
    }
