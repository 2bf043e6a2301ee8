"""lexjax's own format: one safetensors file, so that replacing it is a single atomic step."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from jaxtyping import Float, Int

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError, NotFoundError
from lexjax.files import damaged, replacing

FILE_NAME = "vectors.safetensors"
FORMAT_VERSION = 1


def write(
    folder: Path,
    words: Sequence[str],
    matrix: Float[np.ndarray, "vocab dim"],
    counts: Int[np.ndarray, " vocab"] | None,
    tokenizer: Tokenizer | None,
    info: Mapping[str, Any],
) -> None:
    # The words are a tensor because safetensors limits the size of its header.
    tensors = {"matrix": matrix, "words": np.frombuffer(json.dumps(words).encode(), np.uint8)}
    if counts is not None:
        tensors["counts"] = np.ascontiguousarray(counts, np.int64)
    header = {
        "format_version": FORMAT_VERSION,
        "tokenizer": tokenizer and dataclasses.asdict(tokenizer),
        "info": info,
    }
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
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{file} was saved by a newer lexjax. Upgrade lexjax to read it.")
            tensors = {name: stored.get_tensor(name) for name in stored.offset_keys()}
            words = json.loads(tensors["words"].tobytes())
    except (safetensors.SafetensorError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise damaged(str(file), error) from error
    tensors["matrix"].flags.writeable = False
    return {
        "words": words,
        "matrix": tensors["matrix"],
        "counts": tensors.get("counts"),
        "tokenizer": header["tokenizer"] and Tokenizer(**header["tokenizer"]),
        "info": header["info"],
    }
