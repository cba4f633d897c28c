"""A perceptron with one hidden ReLU layer, trained by Adam on the softmax loss.

Its weights are one matrix, HIDDEN wide: a row for each input, one for the hidden biases, one for
each class, and as many more as hold the classes' biases.
"""

from math import exp, sqrt
from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Ints, Words
from evohull.ensemble.neighbours import Classes, Features, Store
from evohull.runtime.compiling import helper, inline, kernel
from evohull.runtime.random import below, uniform

HIDDEN = 16
EPOCHS = 12
BATCH = 32
LEARNING_RATE = 0.03
_MOMENTUM, _SQUARE_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8
_WEIGHTS, _GRADIENT, _MEAN, _SQUARE = range(4)


class Work(NamedTuple):
    matrices: Features  # the weights, and Adam's three companions to them
    hidden: Features  # the hidden layer's values, and the loss's slope in each
    scores: Features
    rows: Ints

    @classmethod
    def sized(cls, n_rows: int, n_features: int, n_classes: int) -> "Work":
        shapes = ((4, *weights_shape(n_features, n_classes)), (2, HIDDEN), n_classes)
        matrices, hidden, scores = (np.zeros(shape, dtype=np.float32) for shape in shapes)
        return cls(matrices, hidden, scores, np.zeros(n_rows + 1, dtype=np.int64))


def weights_shape(n_features: int, n_classes: int) -> tuple[int, int]:
    return n_features + 1 + n_classes + -(-n_classes // HIDDEN), HIDDEN


@kernel
def train(subset: Flags, store: Store, work: Work, random: Words) -> None:
    """Leave in `work` the weights learnt from the subset's rows."""
    rows, n_rows = work.rows, 0
    for row in range(len(subset)):
        rows[n_rows] = row
        n_rows += subset[row]
    _initialise(work.matrices, store.features.shape[1], random)
    n_updates = 0
    for _ in range(EPOCHS):
        for place in range(n_rows):
            other = place + below(random, n_rows - place)
            rows[place], rows[other] = rows[other], rows[place]
            _add_gradient(store.features[rows[place]], store.classes[rows[place]], work)
            if place % BATCH == BATCH - 1 or place == n_rows - 1:
                n_updates += 1
                _update(work.matrices, place % BATCH + 1, n_updates)


@kernel
def classify(out: Classes, features: Features, work: Work) -> None:
    """Answer for each row, with the weights in `work`."""
    for row in range(len(out)):
        out[row] = _forward(features[row], work)


@inline
def _initialise(matrices: Features, n_features: int, random: Words) -> None:
    """Glorot's uniform start."""
    reach = sqrt(6 / (n_features + HIDDEN))
    for row in range(matrices.shape[1]):
        for unit in range(HIDDEN):
            matrices[_WEIGHTS, row, unit] = reach * (2 * uniform(random) - 1)
            for companion in (_GRADIENT, _MEAN, _SQUARE):
                matrices[companion, row, unit] = 0


@inline
def _add_scaled(out: Features, values: Features, factor: float) -> None:
    for unit in range(len(out)):
        out[unit] += factor * values[unit]


@helper
def _forward(inputs: Features, work: Work) -> int:
    """Fill the hidden layer and the scores. Returns the class that scores highest."""
    weights, hidden, scores = work.matrices[_WEIGHTS], work.hidden[0], work.scores
    for unit in range(HIDDEN):
        hidden[unit] = weights[len(inputs), unit]
    for feature in range(len(inputs)):
        _add_scaled(hidden, weights[feature], inputs[feature])
    for unit in range(HIDDEN):
        hidden[unit] = max(hidden[unit], np.float32(0))
    outputs, best = weights[len(inputs) + 1 :], 0
    for label in range(len(scores)):
        total = outputs[len(scores) + label // HIDDEN, label % HIDDEN]
        for unit in range(HIDDEN):
            total += hidden[unit] * outputs[label, unit]
        scores[label] = total
        best = label if total > scores[best] else best
    return best


@inline
def _add_gradient(inputs: Features, truth: int, work: Work) -> None:
    hidden, slopes, scores = work.hidden[0], work.hidden[1], work.scores
    gradient, first_output = work.matrices[_GRADIENT], len(inputs) + 1
    highest, total = scores[_forward(inputs, work)], np.float32(0)
    for label in range(len(scores)):
        scores[label] = exp(max(scores[label] - highest, np.float32(-20)))
        total += scores[label]
    for unit in range(HIDDEN):
        slopes[unit] = 0
    for label in range(len(scores)):
        error = scores[label] / total - np.float32(label == truth)
        _add_scaled(slopes, work.matrices[_WEIGHTS, first_output + label], error)
        _add_scaled(gradient[first_output + label], hidden, error)
        gradient[first_output + len(scores) + label // HIDDEN, label % HIDDEN] += error
    for unit in range(HIDDEN):
        slopes[unit] *= np.float32(hidden[unit] > 0)
        gradient[len(inputs), unit] += slopes[unit]
    for feature in range(len(inputs)):
        _add_scaled(gradient[feature], slopes, inputs[feature])


@inline
def _update(matrices: Features, batch_size: int, n_updates: int) -> None:
    weights, gradient, mean, square = matrices[0], matrices[1], matrices[2], matrices[3]
    correction = sqrt(1 - _SQUARE_MOMENTUM**n_updates) / (1 - _MOMENTUM**n_updates)
    step, share = np.float32(LEARNING_RATE * correction), np.float32(1 / batch_size)
    for row in range(len(weights)):
        for unit in range(weights.shape[1]):
            # The tiny term keeps idle weights' moments from decaying into slow subnormal floats.
            slope = gradient[row, unit] * share + np.float32(1e-15)
            mean[row, unit] += np.float32(1 - _MOMENTUM) * (slope - mean[row, unit])
            square[row, unit] += np.float32(1 - _SQUARE_MOMENTUM) * (slope**2 - square[row, unit])
            spread = np.sqrt(square[row, unit]) + np.float32(_EPSILON)
            weights[row, unit] -= step * mean[row, unit] / spread
            gradient[row, unit] = 0
