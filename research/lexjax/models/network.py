"""`Network`: a Flax model with its weights and spelling, as an `Encoder` and as plain arrays."""

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import jax
import numpy as np
from flax import traverse_util
from jaxtyping import Array, Float, Int
from scipy import sparse

from lexjax.corpus.tokenizer import Tokenizer
from lexjax.errors import InputError
from lexjax.models import bilm, packing, transformer
from lexjax.models.spelling import MASK, Characters, WordPieces
from lexjax.settings import check_range
from lexjax.threads import map_ahead
from lexjax.vectors.encoder import Encoder

KEY = "network"
_KINDS: dict[str, Any] = {
    "Transformer": (transformer.Transformer, transformer.Shape, WordPieces),
    "BiLM": (bilm.BiLM, bilm.Shape, Characters),
}


class Network(Encoder):
    """A word's vector is the mean of its pieces'. `tokenizer` is its corpus's; BERT has none."""

    def __init__(
        self,
        module: Any,
        weights: Any,
        spelling: WordPieces | Characters,
        tokenizer: Tokenizer | None,
    ) -> None:
        self.module = module.clone(shape=dataclasses.replace(module.shape, dtype="float32"))
        self.weights, self.spelling, self.tokenizer = weights, spelling, tokenizer
        self.dim, self.last_layer = module.shape.dim, module.shape.layers

    def __repr__(self) -> str:
        return (
            f"Encoder({type(self.module).__name__}, dim {self.dim}, layers 0 to {self.last_layer})"
        )

    def split_string(self, text: str) -> list[str]:
        if self.tokenizer is None and isinstance(self.spelling, WordPieces):
            return self.spelling.split(text)
        return super().split_string(text)

    def to_arrays(self) -> dict[str, np.ndarray]:
        header = {
            "kind": type(self.module).__name__,
            "shape": dataclasses.asdict(self.module.shape),
            "spelling": dataclasses.asdict(self.spelling),
            "tokenizer": self.tokenizer and dataclasses.asdict(self.tokenizer),
        }
        arrays = traverse_util.flatten_dict({KEY: jax.device_get(self.weights)}, sep=".")
        return {KEY: np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        header = json.loads(arrays[KEY].tobytes())
        module, shape, spelling = _KINDS[header["kind"]]
        weights = {name: array for name, array in arrays.items() if name.startswith(f"{KEY}.")}
        return cls(
            module(shape(**header["shape"])),
            traverse_util.unflatten_dict(weights, sep=".")[KEY],
            spelling(**header["spelling"]),
            header["tokenizer"] and Tokenizer(**header["tokenizer"]),
        )

    @functools.cached_property
    def _variables(self) -> Any:
        return jax.device_put({"params": self.weights})

    def by_layer(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Float[np.ndarray, "layers words dim"]:
        units, counts = self._spell([word for sentence in sentences for word in sentence])
        bounds = np.append(0, np.cumsum(counts))
        lengths = np.diff(bounds[np.cumsum([0, *map(len, sentences)])]).tolist()
        frame, shape = self.spelling.frame, self.module.shape
        # The negative numbers in a batch's sources count from the end of this.
        table = np.concatenate([units, frame[::-1], np.zeros((1, *units.shape[1:]), np.int32)])
        owners = np.repeat(np.arange(len(counts)), counts)
        found = np.zeros((len(layers), len(counts), self.dim), np.float32)
        variables = self._variables

        def run(batch: packing.Batch) -> tuple[packing.Batch, list[np.ndarray]]:
            hidden = _hidden(
                self.module, tuple(layers), variables, table[batch.sources], batch.segments
            )
            return batch, jax.device_get(hidden)

        # Two at a time, so that one's small operations overlap the other's large ones.
        batches = packing.batches(lengths, shape.length, bool(len(frame)))
        for (sources, _, is_kept), hidden in map_ahead(run, batches):
            words, slots = np.unique(owners[sources[is_kept]], return_inverse=True)
            shares = (1 / counts[words[slots]]).astype(np.float32), (slots, np.flatnonzero(is_kept))
            averaging = sparse.csr_array(shares, (len(words), sources.size))
            for total, states in zip(found, hidden, strict=True):
                total[words] += averaging @ states.reshape(-1, self.dim)
        return found

    def _spell(
        self, words: Sequence[str]
    ) -> tuple[Int[np.ndarray, "units ..."], Int[np.ndarray, " words"]]:
        """What its corpus's tokenizer would have dropped, such as punctuation, has no units."""
        split = self.tokenizer or (lambda word: [word])
        parts = {word: [word] if word == MASK else split(word) for word in set(words)}
        numbers = {part: n for n, part in enumerate({p for some in parts.values() for p in some})}
        units, sizes = self.spelling.spell(list(numbers))
        rows = np.split(np.arange(len(units)), np.cumsum(sizes))
        spelt = {
            word: [row for p in some for row in rows[numbers[p]].tolist()]
            for word, some in parts.items()
        }
        counts = np.array([len(spelt[word]) for word in words], int)
        return units[[row for word in words for row in spelt[word]]], counts

    def fill_mask(self, text: str, topn: int = 5) -> list[list[tuple[str, float]]]:
        """For each [MASK] in the text, the likeliest pieces and their probabilities."""
        if not isinstance(self.spelling, WordPieces) or "head" not in self.weights:
            raise InputError(
                "This model has no masked-language-model head, so it cannot fill masks."
            )
        check_range("topn", topn, 1)
        words = [word for part in text.split(MASK) for word in [MASK, *self.split(part)]][1:]
        if MASK not in words:
            raise InputError(f"The text has no {MASK}. Put one where a word is missing.")
        ids, frame = self._spell(words)[0], self.spelling.frame
        room, filled = self.module.shape.length - len(frame), []
        for place in np.flatnonzero(ids == self.spelling.mask).tolist():
            first = max(0, min(place - room // 2, len(ids) - room))
            row = np.concatenate([frame[:1], ids[first : first + room], frame[1:]])
            blank = np.zeros(
                min(packing.power_of_two(len(row)), room + len(frame)) - len(row), np.int32
            )
            segments = np.append(np.ones_like(row), blank)[None]
            at = np.array([[place - first + len(frame) // 2]])
            chances = np.asarray(
                _chances(self.module, self._variables, np.append(row, blank)[None], segments, at)
            )
            best = np.argsort(-chances[: len(self.spelling.pieces)], kind="stable")[:topn]
            filled.append([(self.spelling.pieces[id], float(chances[id])) for id in best])
        return filled


@functools.partial(jax.jit, static_argnums=(0, 1))
@jax.default_matmul_precision("highest")
def _hidden(
    module: Any, layers: tuple[int, ...], variables: Any, units: Array, segments: Array
) -> list[Array]:
    hidden = module.apply(variables, units, segments, max(layers), method="hidden")
    return [hidden[layer] for layer in layers]


@functools.partial(jax.jit, static_argnums=0)
@jax.default_matmul_precision("highest")
def _chances(module: Any, variables: Any, ids: Array, segments: Array, at: Array) -> Array:
    return jax.nn.softmax(module.apply(variables, ids, segments, at)[0, 0])
