"""ELMo's two language models over characters (Peters et al. 2018, arXiv:1802.05365)."""

import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from lexjax.models.products import Dense, product
from lexjax.models.spelling import Characters

Hidden = Float[Array, "rows width dim"]
Spellings = Int[Array, "rows width characters"]
_CHARACTER_DIM = 16
_FILTER_SHARES = {2: 1 / 8, 3: 1 / 4, 4: 3 / 8, 5: 1 / 4}  # By width.
_HIGHWAYS = 2


@dataclasses.dataclass(frozen=True, kw_only=True)
class Shape:
    targets: int
    """How many words it predicts."""
    dim: int
    """Of both directions side by side."""
    layers: int
    cells: int
    filters: int
    length: int = 128
    """The most words that it reads at once."""
    dtype: str = "float32"


class WordEncoder(nn.Module):
    """Convolutions over characters, their highest responses, highway layers and a projection."""

    shape: Shape

    @nn.compact
    def __call__(self, spellings: Spellings) -> Float[Array, "rows width half"]:
        s = self.shape
        characters = nn.Embed(
            Characters.COUNT, _CHARACTER_DIM, embedding_init=nn.initializers.normal(1)
        )(spellings)
        responses = []
        for width, share in _FILTER_SHARES.items():
            room = spellings.shape[-1] - width + 1
            windows = jnp.concatenate([characters[..., i : i + room, :] for i in range(width)], -1)
            responses.append(
                Dense(max(1, round(s.filters * share)), dtype=s.dtype)(windows).max(axis=-2)
            )
        x = nn.relu(jnp.concatenate(responses, axis=-1))
        for _ in range(_HIGHWAYS):
            gates, changed = jnp.split(Dense(2 * x.shape[-1], dtype=s.dtype)(x), 2, axis=-1)
            carried = nn.sigmoid(gates + 1)
            x = carried * x + (1 - carried) * nn.relu(changed)
        return nn.LayerNorm(dtype=jnp.float32)(Dense(s.dim // 2, dtype=s.dtype)(x))


class LSTM(nn.Module):
    """With a projection. It forgets everything where `is_first`."""

    shape: Shape

    @nn.compact
    def __call__(
        self, x: Float[Array, "width rows half"], is_first: Bool[Array, "width rows"]
    ) -> Float[Array, "width rows half"]:
        s, init = self.shape, nn.initializers.lecun_normal()
        recurrent = self.param("recurrent", init, (s.dim // 2, 4 * s.cells)).astype(s.dtype)
        projection = self.param("projection", init, (s.cells, s.dim // 2)).astype(s.dtype)

        def step(
            state: tuple[Array, Array], now: tuple[Array, Array]
        ) -> tuple[tuple[Array, Array], Array]:
            cells, output = (jnp.where(now[1][:, None], 0, part) for part in state)
            gates = (now[0] + product(output, recurrent)).astype(jnp.float32)
            enter, forget, candidate, show = jnp.split(gates, 4, axis=-1)
            cells = nn.sigmoid(forget + 1) * cells + nn.sigmoid(enter) * jnp.tanh(candidate)
            output = product((nn.sigmoid(show) * jnp.tanh(cells)).astype(s.dtype), projection)
            return (cells, output), output

        start = jnp.zeros((x.shape[1], s.cells)), jnp.zeros(x.shape[1:], s.dtype)
        inputs = Dense(4 * s.cells, dtype=s.dtype)(x)
        return jax.lax.scan(step, start, (inputs, is_first))[1].astype(jnp.float32)


class BiLM(nn.Module):
    """The directions share the word encoder and the output table, and never see each other."""

    shape: Shape

    def setup(self) -> None:
        s = self.shape
        self.words = WordEncoder(s)
        self.forward, self.backward = ([LSTM(s) for _ in range(s.layers)] for _ in range(2))
        self.table = self.param("table", nn.initializers.normal(0.02), (s.targets, s.dim // 2))
        self.bias = self.param("bias", nn.initializers.zeros, (s.targets,))

    def hidden(
        self, spellings: Spellings, segments: Int[Array, "rows width"], depth: int
    ) -> list[Hidden]:
        """Layers 0 to `depth`, each the forward state and then the backward one."""
        words, directions = self.words(spellings).swapaxes(0, 1), []
        for stack, way in (self.forward, 1), (self.backward, -1):
            in_order = segments.T[::way]
            is_first = in_order != jnp.roll(in_order, 1, axis=0)
            layers = [words[::way]]
            for number, lstm in enumerate(stack[:depth]):
                layers.append(lstm(layers[-1], is_first) + (layers[-1] if number else 0))
            directions.append([layer[::way].swapaxes(0, 1) for layer in layers])
        return [jnp.concatenate(pair, axis=-1) for pair in zip(*directions, strict=True)]

    def __call__(
        self, spellings: Spellings, segments: Int[Array, "rows width"]
    ) -> Float[Array, "2 rows pairs half"]:
        """For each pair of neighbours: the states that predict the second and the first."""
        forward, backward = jnp.split(
            self.hidden(spellings, segments, self.shape.layers)[-1], 2, -1
        )
        return jnp.stack([forward[:, :-1], backward[:, 1:]])
