"""Seeded buildings, from the street to the top room: python tools/dev.py bench storeys."""

import os

from common import row, run
from footwork import api
from support import buildings

SEEDS = range(*map(int, os.environ.get("FOOTWORK_SEEDS", "1000 1100").split()))


def main() -> None:
    crossed = []
    for seed in SEEDS:
        try:
            figures = buildings.crossed(seed)
        except api.FootworkError as error:
            row(seed, error)
            continue
        if buildings.is_success(figures):
            crossed.append(figures)
            row(seed, figures["kind"])
        else:
            row(seed, *(f"{name} {value}" for name, value in figures.items()))
    row("Crossed", len(crossed), "of", len(SEEDS))
    for name in ("slide_mm", "sink_mm", "hover_mm", "peak"):
        row(f"The worst {name} of those", float(max(each[name] for each in crossed)))


run(main)
