"""A perceptron with one hidden ReLU layer, trained by Adam on the softmax loss.

Its weights are one matrix, as wide as the hidden layer: a row for each input, one for the hidden
biases, one for each class, and as many more as hold the classes' biases.
"""

from math import exp, sqrt
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.ensemble.lanes import LANES, ROW_LANES, add_outer, add_products, add_row_products, dot
from evohull.ensemble.neighbours import Classes, Store
from evohull.runtime.compiling import inline, kernel
from evohull.runtime.random import below, shuffle_in, uniform
from evohull.table.encoding import Features

BATCH = 32
_NOISES = 1024
_MOMENTUM, _SQUARE_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8
_WEIGHTS, _GRADIENT, _MEAN, _SQUARE = range(4)


class Schedule(NamedTuple):
    n_epochs: int
    first_rate: float
    last_rate: float
    decay: float  # of the weights, for each unit of the learning rate
    noise: float  # the most that is added to each input


class Work(NamedTuple):
    matrices: Features  # the weights, and Adam's three companions to them
    hidden: Features  # the hidden layer's values, and the loss's slope in each
    scores: Features
    inputs: Features
    noise: Features  # any run of it is added to a row's inputs
    scales: Features  # that they are first multiplied by

    @classmethod
    def sized(cls, n_features: int, n_classes: int) -> "Work":
        matrices = 4, *weights_shape(n_features, LANES, n_classes)
        shapes = matrices, (2, LANES), n_classes, n_features, n_features + _NOISES
        zeros = (np.zeros(shape, dtype=np.float32) for shape in shapes)
        return cls._make([*zeros, np.ones(n_features, dtype=np.float32)])


def weights_shape(n_features: int, n_hidden: int, n_classes: int) -> tuple[int, int]:
    return n_features + 1 + n_classes + -(-n_classes // n_hidden), n_hidden


@kernel
def train(
    rows: Ints, weights: Floats, store: Store, schedule: Schedule, work: Work, random: Words
) -> None:
    """Leave in `work` what is learnt from the rows, which it shuffles."""
    _initialise(work.matrices[_WEIGHTS], len(work.inputs), random)
    for place in range(len(work.noise)):
        work.noise[place] = schedule.noise * (2 * uniform(random) - 1)
    n_updates, last_update = 0, schedule.n_epochs * -(-len(rows) // BATCH)
    for _ in range(schedule.n_epochs):
        for place in range(len(rows)):
            row = shuffle_in(rows, place, random)
            _blur(
                work.inputs, store.features[row], work.scales, work.noise[below(random, _NOISES) :]
            )
            _add_gradient(store.classes[row], np.float32(weights[row]), work)
            if place % BATCH == BATCH - 1 or place == len(rows) - 1:
                fall = (schedule.first_rate - schedule.last_rate) * n_updates / last_update
                n_updates += 1
                rate = schedule.first_rate - fall
                _update(work.matrices, place % BATCH + 1, n_updates, rate, schedule.decay)


class Layer(NamedTuple):
    weights: Features  # by unit, then input
    biases: Features
    values: Features  # by unit, then row of a block


def _layers_of(weights: Features, n_features: int, n_classes: int) -> list[Layer]:
    hidden, rest = (weights[:n_features].T.copy(), weights[n_features]), weights[n_features + 1 :]
    pairs = hidden, (rest[:n_classes], rest[n_classes:].ravel()[:n_classes])
    return [Layer(own, first, np.empty((len(own), ROW_LANES), np.float32)) for own, first in pairs]


def classify(weights: Features, features: Features, n_classes: int) -> Classes:
    """It is quickest if `features` are stored by column."""
    n_rows, n_features = features.shape
    if n_rows < ROW_LANES:
        features = np.concatenate([features, np.zeros((ROW_LANES, n_features), np.float32)])
    answers = np.empty(len(features), dtype=np.int16)
    layers = _layers_of(weights, n_features, n_classes)
    inputs = np.empty((n_features, ROW_LANES), np.float32)
    _classify(answers, np.ascontiguousarray(features.T), inputs, *layers)
    return answers[:n_rows]


@kernel
def _classify(
    out: Classes, features: Features, inputs: Features, hidden: Layer, scores: Layer
) -> None:
    for block in range(0, len(out), ROW_LANES):
        start = min(block, len(out) - ROW_LANES)
        for feature in range(len(inputs)):  # side by side, they do not fight for the cache
            own, given = inputs[feature], features[feature, start:]
            for row in range(ROW_LANES):
                own[row] = given[row]
        _fill(hidden, inputs, np.float32(0))
        _fill(scores, hidden.values, np.float32(-np.inf))
        answers, highest = out[start : start + ROW_LANES], scores.values[0]
        for label in range(len(scores.biases)):
            own = scores.values[label]
            for row in range(len(answers)):
                answers[row] = label if not label or own[row] > highest[row] else answers[row]
                highest[row] = max(highest[row], own[row])


@inline
def _fill(layer: Layer, inputs: Features, least: np.float32) -> None:
    for unit in range(len(layer.biases)):
        values, bias = layer.values[unit], layer.biases[unit]
        for row in range(ROW_LANES):
            values[row] = bias
        add_row_products(values, inputs, layer.weights[unit])
        for row in range(ROW_LANES):
            values[row] = max(values[row], least)


@inline
def _initialise(weights: Features, n_features: int, random: Words) -> None:
    """Glorot's uniform start."""
    reach = sqrt(6 / (n_features + weights.shape[1]))
    for row in range(len(weights)):
        for unit in range(weights.shape[1]):
            weights[row, unit] = reach * (2 * uniform(random) - 1)


@inline
def _blur(out: Features, inputs: Features, scales: Features, noise: Features) -> None:
    for feature in range(len(out)):
        out[feature] = inputs[feature] * scales[feature] + noise[feature]


@inline
def _forward(inputs: Features, work: Work) -> int:
    """Fill the hidden layer and the scores. Returns the class that scores highest."""
    weights, hidden, scores = work.matrices[_WEIGHTS], work.hidden[0], work.scores
    for unit in range(len(hidden)):
        hidden[unit] = weights[len(inputs), unit]
    add_products(hidden, weights, inputs)
    for unit in range(len(hidden)):
        hidden[unit] = max(hidden[unit], np.float32(0))
    outputs, best = weights[len(inputs) + 1 :], 0
    for label in range(len(scores)):
        scores[label] = total = weights[_bias_place(label, work)] + dot(hidden, outputs[label])
        best = label if total > scores[best] else best
    return best


@inline
def _bias_place(label: int, work: Work) -> tuple[int, int]:
    """Of a class's bias in the weights."""
    return len(work.inputs) + 1 + len(work.scores) + label // LANES, label % LANES


@inline
def _add_gradient(truth: int, weight: np.float32, work: Work) -> None:
    inputs, hidden, slopes, scores = work.inputs, work.hidden[0], work.hidden[1], work.scores
    gradient, first_output = work.matrices[_GRADIENT], len(inputs) + 1
    highest, total = scores[_forward(inputs, work)], np.float32(0)
    for label in range(len(scores)):
        scores[label] = exp(max(scores[label] - highest, np.float32(-20)))
        total += scores[label]
    for label in range(len(scores)):
        scores[label] = weight * (scores[label] / total - np.float32(label == truth))
        gradient[_bias_place(label, work)] += scores[label]
    for unit in range(len(slopes)):
        slopes[unit] = 0
    add_products(slopes, work.matrices[_WEIGHTS, first_output:], scores)
    add_outer(gradient[first_output:], hidden, scores)
    for unit in range(len(slopes)):
        slopes[unit] *= np.float32(hidden[unit] > 0)
        gradient[len(inputs), unit] += slopes[unit]
    add_outer(gradient, slopes, inputs)


@inline
def _update(matrices: Features, batch_size: int, n_updates: int, rate: float, decay: float) -> None:
    correction = sqrt(1 - _SQUARE_MOMENTUM**n_updates) / (1 - _MOMENTUM**n_updates)
    step, share = np.float32(rate * correction), np.float32(1 / batch_size)
    kept = np.float32(1 - rate * decay)
    for row in range(matrices.shape[1]):
        weights, gradient = matrices[_WEIGHTS, row], matrices[_GRADIENT, row]
        mean, square = matrices[_MEAN, row], matrices[_SQUARE, row]
        for unit in range(len(weights)):
            # The tiny term keeps idle weights' moments from decaying into slow subnormal floats.
            slope = gradient[unit] * share + np.float32(1e-15)
            mean[unit] += np.float32(1 - _MOMENTUM) * (slope - mean[unit])
            square[unit] += np.float32(1 - _SQUARE_MOMENTUM) * (slope * slope - square[unit])
            spread = np.sqrt(square[unit]) + np.float32(_EPSILON)
            weights[unit] = kept * weights[unit] - step * mean[unit] / spread
            gradient[unit] = 0
