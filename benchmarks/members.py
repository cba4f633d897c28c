"""scikit-learn fits and predicts a sample of the very members that the paper's search scored."""

import warnings

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from benchmarks.common import header, in_process, row, timed
from benchmarks.datasets import load
from evohull import MOGAECClassifier
from evohull.ensemble import network, traits, tuning
from evohull.ensemble.member_scorer import MemberScorer

SETS = ["iris", "heart-cleveland", "ionosphere", "pima", "tic-tac-toe"]
LARGE_FIT = """
from benchmarks.common import rare_events
from evohull import MOGAECClassifier
MOGAECClassifier("knn", as_published=True, n_generations=10).fit(*rare_events(50_000, 20, 0.3))
"""


def run(folders):
    warnings.simplefilter("ignore")
    MOGAECClassifier("mixed", n_generations=1).fit(*load("iris", folders))
    header("member evaluations a second", "evohull", "looked up", "scikit-learn", "ratio")
    for member, generations in (("knn", 300), ("mlp", 30)):
        for name in SETS:
            model = MOGAECClassifier(member, as_published=True, n_generations=generations)
            seconds, scorer, genomes = fit_and_sample(model, *load(name, folders))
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
    features, classes = scorer._trainer.store
    schedule, _ = traits.network_of(np.empty(0), *features.shape)
    steps = {"max_iter": schedule.n_epochs, "batch_size": network.BATCH, "n_iter_no_change": 99}
    folds = np.arange(len(classes)) % tuning.FOLDS
    for subset, k in genomes:
        if member == "knn":
            peer = KNeighborsClassifier(min(k, np.count_nonzero(subset)), metric="manhattan")
            peer.fit(features[subset], classes[subset]).predict(features)
            continue
        peer = MLPClassifier((network.LANES,), learning_rate_init=schedule.first_rate, **steps)
        for fold in range(tuning.FOLDS):
            if (rows := subset & (folds != fold)).any():
                peer.fit(features[rows], classes[rows]).predict(features[folds == fold])
