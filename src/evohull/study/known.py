"""The papers' data sets: where to get them, how to recognise them, and their budgets."""

from typing import NamedTuple


class Known(NamedTuple):
    class_counts: tuple[int, ...]  # from the rarest class
    openml_id: int | None
    uci_id: int | None
    table_3: int = 0  # evaluations at population 20
    table_13: int = 0  # and at population 100


KNOWN = {
    "australian": Known((307, 383), 40981, 143, 100_000, 100_000),
    "bands": Known((228, 312), 6332, 32, 150_000, 1_500_000),
    "bcw": Known((241, 458), 15, 15, 50_000, 18_500),
    "crx": Known((307, 383), 29, 27, 50_000, 450_000),
    "german": Known((300, 700), 31, 144, 200_000, 120_000),
    "house-votes": Known((168, 267), 56, 105, 30_000, 24_000),
    "ionosphere": Known((126, 225), 59, 52, 80_000, 80_000),
    "kr-vs-kp": Known((1527, 1669), 3, 22, 200_000, 2_000_000),
    "mammographic": Known((445, 516), None, 161, 60_000, 80_000),
    "monks-1": Known((216, 216), None, None, 200_000, 230_000),
    "monks-2": Known((142, 290), None, None, 1_000_000, 10_000_000),
    "monks-3": Known((204, 228), None, None, 40_000, 190_000),
    "parkinsons": Known((48, 147), 1488, 174, 30_000, 42_000),
    "pima": Known((268, 500), 37, None, 80_000, 180_000),
    "sonar": Known((97, 111), 40, 151, 30_000, 12_000),
    "spect": Known((55, 212), 336, 95, 40_000, 10_000),
    "tic-tac-toe": Known((332, 626), 50, 101, 300_000, 3_000_000),
    "transfusion": Known((178, 570), 1464, 176, 22_000, 35_000),
    "wdbc": Known((212, 357), 1510, 17, 30_000, 21_000),
    "adult": Known((11687, 37155), 1590, 2, 10_000, 300_000),
    "magic04": Known((6688, 12332), 1120, 159, 10_000, 40_000),
    "skin": Known((50859, 194198), 1502, 229, 10_000, 30_000),
    "iris": Known((50, 50, 50), 61, 53),
    "heart-cleveland": Known((13, 35, 36, 55, 164), None, 45),
}
