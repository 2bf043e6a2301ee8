"""ELMo's learned mix of layers, for any `Encoder`."""

import numpy as np
from jaxtyping import Float
from scipy import optimize, special

from lexjax.errors import InputError
from lexjax.evaluation.context import SenseTask, encoded
from lexjax.evaluation.task import Task
from lexjax.evaluation.tasks import load_task
from lexjax.files import PathLike
from lexjax.vectors.encoder import Encoder


def learn_mix(encoder: Encoder, task: Task | PathLike = "wic") -> Float[np.ndarray, " layers"]:
    """Weights for `encode`'s `layer`, with which cosines best tell the training senses apart.

    They are softmax(s), each over its layer's mean length. s is fitted by logistic regression.
    """
    task = load_task(task)
    if not isinstance(task, SenseTask):
        raise InputError(f"{task.name} has no training pairs to learn a mix from. Give 'wic'.")
    left, right = sides = encoded(encoder, task.training, range(encoder.last_layer + 1))
    lengths = np.linalg.norm(sides, axis=-1).mean(axis=(0, 2))
    # With every product of two layers known, a mix's cosines need no vectors.
    products = [
        a.swapaxes(0, 1) @ b.transpose(1, 2, 0)
        for a, b in [(left, right), (left, left), (right, right)]
    ]
    signs = np.where(task.training_labels, 1, -1)

    def loss(point: Float[np.ndarray, " _"]) -> float:
        weights = special.softmax(point[2:]) / lengths
        across, first, second = (product @ weights @ weights for product in products)
        cosines = across / np.sqrt(first * second + 1e-12)
        margins = signs * (
            point[0] * (cosines - cosines.mean()) / (cosines.std() + 1e-6) + point[1]
        )
        return -special.log_expit(margins).mean() + 1e-4 * point[2:] @ point[2:]

    best = optimize.minimize(loss, np.append(1, np.zeros(1 + len(lengths))), method="L-BFGS-B").x
    return special.softmax(best[2:]) / lengths
