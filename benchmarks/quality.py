"""Contact and gait figures on the sample rigs: python tools/dev.py bench quality"""

import numpy as np
from common import row, run
from footwork import api
from support import gaits, judge, rigs, stage


def contacts(name: str, terrain: str, depth: float = 0.0) -> str:
    stage.fresh_scene()
    rig, names = (rigs.generate_rigify(), rigs.RIGIFY_NAMES) if name == "Rigify" else stage.load_character(name)
    ground, length = stage.terrain(terrain, api.setup_character(rig), depth)
    take = judge.record(rig, names, stage.walk(length))
    feet, peak = judge.measure().feet(take, ground), judge.measure().peak_acceleration(take)
    return f"{feet['slide_mm']:.1f} / {feet['sink_mm']:.1f} / {feet['hover_mm']:.1f} / {peak:.0f}"


def main() -> None:
    row("Slide / sink / hover in mm / peak acceleration in m/s²", "Level", "15° slope", "Stairs")
    for name in (*stage.RIGS, "mannequin", "Rigify"):
        row(name, *(contacts(name, terrain) for terrain in ("level", "slope", "stairs")))
    row("human-female, 25 cm treads", "", "", contacts("human-female", "stairs", 0.25))

    found: dict[str, list[dict[str, float]]] = {"WALK": [], "RUN": []}
    for name in ("human-female", "AnimationLibrary"):
        stage.fresh_scene()
        rig, names = stage.load_character(name)
        for gait, speed in gaits.SPEEDS:
            found[gait].append(gaits.steady_figures(rig, names, gait, speed))
    row("Figure", "Walk", "Band", "Run", "Band")
    for figure in list(gaits.BANDS["WALK"])[:-2]:
        cells = []
        for gait, takes in found.items():
            values = np.array([take[figure] for take in takes])
            cells += [f"{values.min():.3g} to {values.max():.3g}", "{} to {}".format(*gaits.BANDS[gait][figure])]
        row(f"`{figure}`", *cells)


run(main)
