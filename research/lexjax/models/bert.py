"""Reading BERT checkpoints in Hugging Face's format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from lexjax.errors import InputError, LexjaxError, NotFoundError
from lexjax.files import PathLike, damaged, read_text
from lexjax.models.network import Network
from lexjax.models.sources import CONFIG, WEIGHTS, checkpoint_file
from lexjax.models.spelling import WordPieces
from lexjax.models.transformer import Shape, Transformer

_IS_EXACT = {"gelu": True, "gelu_new": False, "gelu_pytorch_tanh": False}
_SIZES = {
    "pieces": "vocab_size",
    "dim": "hidden_size",
    "layers": "num_hidden_layers",
    "heads": "num_attention_heads",
    "inner": "intermediate_size",
    "length": "max_position_embeddings",
}


def read_bert(name: PathLike) -> Network:
    shape = _shape(name)
    try:
        spelling = _spelling(name)
        pieces = spelling.pieces
    except LexjaxError:
        raise
    except Exception as error:  # The library raises nothing narrower.
        raise damaged(f"The tokenizer of {name}", error) from error
    if len(pieces) > shape.pieces:
        raise InputError(
            f"{name} has more pieces in its vocabulary than in its config. Replace it."
        )
    path = _file(name, WEIGHTS, "Save it as one safetensors file: lexjax reads no pickle.")
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            weights = _weights(_Tensors(stored, path), shape)
    except safetensors.SafetensorError as error:
        raise damaged(str(path), error) from error
    return Network(Transformer(shape), weights, spelling, None)


def _file(name: PathLike, file: str, fix: str) -> Path:
    if (path := checkpoint_file(name, file)) is None:
        raise NotFoundError(f"{name} has no {file}. {fix}")
    return path


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (TypeError, ValueError) as error:
        raise damaged(str(path), error) from error


def _shape(name: PathLike) -> Shape:
    config = _json(_file(name, CONFIG, "Name a model in Hugging Face's format."))
    expected = {
        "model_type": "bert",
        "position_embedding_type": "absolute",
        "is_decoder": False,
        "tie_word_embeddings": True,
    }
    for key, value in expected.items():
        if config.get(key, value) != value:
            raise InputError(
                f"{name} has {key}={config[key]!r}. Only BERT, with {value!r}, can be read."
            )
    activation = config.get("hidden_act", "gelu")
    if activation not in _IS_EXACT:
        raise InputError(f"{name} has hidden_act={activation!r}. Only GELU can be read.")
    for key in _SIZES.values():
        if not (isinstance(config.get(key), int) and config[key] > 0):
            raise InputError(f"The {CONFIG} of {name} gives no {key}. Name a BERT model.")
    sizes: dict[str, Any] = {ours: config[theirs] for ours, theirs in _SIZES.items()}
    epsilon = config.get("layer_norm_eps", 1e-12)
    return Shape(**sizes, is_bert=True, epsilon=epsilon, exact_gelu=_IS_EXACT[activation])


def _spelling(name: PathLike) -> WordPieces:
    import tokenizers

    if path := checkpoint_file(name, "tokenizer.json"):
        if _json(path).get("model", {}).get("type", "WordPiece") != "WordPiece":
            raise InputError(f"The tokenizer of {name} is not WordPiece. Name a model whose is.")
        return WordPieces(read_text(path))
    vocabulary = _file(name, "vocab.txt", "It needs that or a tokenizer.json.")
    path = checkpoint_file(name, "tokenizer_config.json")
    options = _json(path) if path else {}
    tokenizer = tokenizers.BertWordPieceTokenizer(
        str(vocabulary),
        lowercase=options.get("do_lower_case", True),
        strip_accents=options.get("strip_accents"),
        handle_chinese_chars=options.get("tokenize_chinese_chars", True),
    )
    return WordPieces(tokenizer.to_str())


class _Tensors:
    """By their newer names, without the prefix that a model with a head adds."""

    def __init__(self, stored: Any, path: Path) -> None:
        self._stored, self._path = stored, path
        self.names = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): name
            for name in stored.offset_keys()
        }

    def get(self, name: str, *shape: int | None) -> np.ndarray:
        if name not in self.names:
            raise InputError(
                f"{self._path} lacks the tensor {name}. Replace it with a whole BERT model."
            )
        tensor = self._stored.get_tensor(self.names[name])
        if len(shape) != tensor.ndim or any(
            a not in (None, b) for a, b in zip(shape, tensor.shape, strict=True)
        ):
            raise InputError(
                f"{name} in {self._path} has the shape {tensor.shape}, not its config's {shape}."
            )
        return tensor.astype(np.float32, copy=False)

    def dense(self, name: str, inputs: int, outputs: int) -> dict[str, np.ndarray]:
        kernel = np.ascontiguousarray(self.get(f"{name}.weight", outputs, inputs).T)
        return {"kernel": kernel, "bias": self.get(f"{name}.bias", outputs)}

    def norm(self, name: str, dim: int) -> dict[str, np.ndarray]:
        return {
            "scale": self.get(f"{name}.LayerNorm.weight", dim),
            "bias": self.get(f"{name}.LayerNorm.bias", dim),
        }


def _weights(tensors: _Tensors, s: Shape) -> dict[str, Any]:
    # Every text is of the first type, so that type's vector is added to the positions'.
    first_type = tensors.get("embeddings.token_type_embeddings.weight", None, s.dim)[0]
    weights: dict[str, Any] = {
        "pieces": tensors.get("embeddings.word_embeddings.weight", s.pieces, s.dim),
        "positions": tensors.get("embeddings.position_embeddings.weight", s.length, s.dim)
        + first_type,
        "first_norm": tensors.norm("embeddings", s.dim),
    }
    for number in range(s.layers):
        layer = f"encoder.layer.{number}"
        weights[f"blocks_{number}"] = {
            **{
                n: tensors.dense(f"{layer}.attention.self.{n}", s.dim, s.dim)
                for n in ("query", "key", "value")
            },
            "attention_out": tensors.dense(f"{layer}.attention.output.dense", s.dim, s.dim),
            "attention_norm": tensors.norm(f"{layer}.attention.output", s.dim),
            "up": tensors.dense(f"{layer}.intermediate.dense", s.dim, s.inner),
            "down": tensors.dense(f"{layer}.output.dense", s.inner, s.dim),
            "inner_norm": tensors.norm(f"{layer}.output", s.dim),
        }
    if any(name.startswith("cls.predictions.") for name in tensors.names):
        weights["head"] = {
            "dense": tensors.dense("cls.predictions.transform.dense", s.dim, s.dim),
            "norm": tensors.norm("cls.predictions.transform", s.dim),
            "bias": tensors.get("cls.predictions.bias", s.pieces),
        }
    return weights
