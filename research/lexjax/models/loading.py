"""Opening anything that gives vectors: saved ones, or a pretrained model."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lexjax.errors import InputError
from lexjax.extras import require
from lexjax.files import PathLike
from lexjax.models.sources import is_checkpoint
from lexjax.vectors import vectors as saved
from lexjax.vectors.encoder import Encoder, StaticEncoder
from lexjax.vectors.formats.settings import Reading
from lexjax.vectors.vectors import Vectors

if TYPE_CHECKING:
    from lexjax.models.network import Network

_LAYER_OF_A_CHECKPOINT = 1


def load(path: PathLike, **reading: Any) -> Vectors:
    """Reads saved vectors, another tool's file, a name from `lexjax data`, or a BERT model.

    The keywords are `limit`, `encoding` and `encoding_errors`. A BERT model gives the whole words
    among its pieces, each alone, at layer 1.
    """
    if not is_checkpoint(path):
        return saved.load(path, **reading)
    from lexjax.models.spelling import WordPieces

    limit, network = Reading.from_mapping(reading).limit, load_network(path)
    assert isinstance(network.spelling, WordPieces)
    words = [piece for piece in network.spelling.pieces if piece.isalnum()][:limit]
    (matrix,) = network.by_layer([[word] for word in words], [_LAYER_OF_A_CHECKPOINT])
    return Vectors(words, matrix - matrix.mean(axis=0), model=network.to_arrays())


def loaded(source: Vectors | PathLike) -> Vectors:
    return load(source) if isinstance(source, str | os.PathLike) else saved.as_vectors(source)


def load_encoder(source: Vectors | PathLike) -> Encoder:
    """The model behind some vectors, or a BERT model. That of static vectors ignores context."""
    if not isinstance(source, Vectors) and is_checkpoint(source):
        require("flax", "contextual")
        from lexjax.models.bert import read_bert

        return read_bert(source)
    vectors = saved.as_vectors(source)
    encoder: Encoder
    if "network" in vectors.model:
        require("flax", "contextual")
        from lexjax.models.network import Network

        encoder = Network.from_arrays(vectors.model)
    elif "checkpoint" in vectors.model:
        encoder = load_encoder(vectors.model["checkpoint"].tobytes().decode())
    else:
        return StaticEncoder(vectors)
    encoder.chosen_layer = vectors.info.get("settings", {}).get("layer")
    return encoder


def reference_to(checkpoint: str) -> dict[str, np.ndarray]:
    """Stands in `Vectors.model` for a BERT model, which is too large to store with each run."""
    folder = Path(checkpoint).expanduser()
    name = str(folder.resolve()) if folder.exists() else checkpoint
    return {"checkpoint": np.frombuffer(name.encode(), np.uint8)}


def load_network(source: PathLike) -> "Network":
    if isinstance(encoder := load_encoder(source), StaticEncoder):
        raise InputError(f"{source} holds static vectors. Name a masked LM, ELMo or a BERT model.")
    return encoder  # type: ignore[return-value]
