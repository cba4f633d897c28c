import argparse
import os
from importlib import import_module

NAMES = {
    "accuracy": "the card, the rules and their peers; it writes the manual's tables and picture",
    "engine": "evaluations per second against Operon and NumPy; the eight algorithms; Table 13",
    "ceiling": "how far the engine is from what the machine can read and count",
    "rules": "the time to fit rules and a card, against a random forest",
    "cards": "ScorecardClassifier's speed against LightGBM and FasterRisk",
    "card_evolution": "whether evolving a card on the area of its hull helps",
    "estimates": "stated against true rates, with weights, counts and groups",
    "ablation": "what teaching and evolution each contribute",
    "ensembles": "MOGAECClassifier against forests and LightGBM, and what evolution adds",
    "members": "MOGAEC's member evaluations against scikit-learn, and its memory",
    "selector": "EnsembleSelector against greedy forward selection",
    "scale": "a million rows against LightGBM, and ten million",
    "streaming": "predict and evaluate on ten million rows, against DuckDB alone",
    "interfaces": "every feature through every interface, on small and large inputs",
    "growth": "the time for ten times the rows, columns or categories",
    "studies": "the study runner's overhead, and its speed-up on two workers",
}

parser = argparse.ArgumentParser(
    description="\n".join(f"{name:16}{purpose}" for name, purpose in NAMES.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("names", nargs="*", help="all of them by default")
parser.add_argument("--data", action="append", help="a folder of data sets; others are downloaded")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
    os.environ[variable] = "1"
for name in arguments.names or NAMES:
    print(f"\n## {name}: {NAMES[name]}\n", flush=True)
    import_module(f"benchmarks.{name}").run(tuple(arguments.data or ()))
