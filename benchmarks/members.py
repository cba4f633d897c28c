"""scikit-learn fits and predicts a sample of the very members that a fit evaluated."""

import warnings

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from benchmarks.common import header, in_process, load, row, timed
from evohull import MOGAECClassifier
from evohull.ensemble import network
from evohull.ensemble.member_scorer import MemberScorer

SETS = ["iris", "heart-cleveland", "ionosphere", "pima", "tic-tac-toe"]
LARGE_FIT = """
from benchmarks.common import rare_events
from evohull import MOGAECClassifier
MOGAECClassifier(n_generations=10).fit(*rare_events(50_000, 20, 0.3))
"""


def run(folder):
    warnings.simplefilter("ignore")
    MOGAECClassifier("mixed", n_generations=1).fit(*load("iris", folder))
    header("member evaluations a second", "evohull", "looked up", "scikit-learn", "ratio")
    for member, generations in (("knn", 300), ("mlp", 60)):
        for name in SETS:
            model = MOGAECClassifier(member, n_generations=generations)
            seconds, scorer, genomes = fit_and_sample(model, *load(name, folder))
            theirs = len(genomes) / timed(rerun, member, scorer, genomes)[0]
            ours = model.n_evaluations_ / seconds
            row(
                f"{member}, {name}",
                ours,
                f"{model.n_recalled_ / model.n_evaluations_:.0%}",
                theirs,
                ours / theirs,
            )
    seconds, gigabytes, _ = in_process("-c", LARGE_FIT)
    print(f"\n50,000 rows × 20 columns, 10 generations: {seconds:.0f} s, peak {gigabytes:.2f} GB")


def fit_and_sample(model, X, y):
    answers, scorers, genomes = MemberScorer.answers, [], []

    def answer_and_keep(scorer, batch):
        scorers.append(scorer)
        if len(batch.ks):
            place = len(genomes) * 37 % len(batch.ks)
            genomes.append((batch.subsets[place].copy(), batch.ks[place]))
        return answers(scorer, batch)

    MemberScorer.answers = answer_and_keep
    try:
        return timed(model.fit, X, y)[0], scorers[0], genomes
    finally:
        MemberScorer.answers = answers


def rerun(member, scorer, genomes):
    features, classes = scorer.store
    for subset, k in genomes:
        peer = KNeighborsClassifier(min(k, np.count_nonzero(subset)), metric="manhattan")
        if member == "mlp":
            steps = {
                "max_iter": network.EPOCHS,
                "batch_size": network.BATCH,
                "n_iter_no_change": 99,
            }
            peer = MLPClassifier(
                (network.HIDDEN,), learning_rate_init=network.LEARNING_RATE, **steps
            )
        peer.fit(features[subset], classes[subset]).predict(scorer.scored_rows)
