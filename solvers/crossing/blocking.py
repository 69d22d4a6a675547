"""Blocks each feat into a sketch, as an animator would. `clearing.py` then fits that to the set.

The numbers are keys: degrees, and metres and seconds on a body of reference size.
"""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, mix, ramp
from ..motion.track import as_points
from .barriers import Block
from .feats import Feat
from .puppet import BANK, HIKE, LEAN, TWIST, end_of, swivel_of
from .sketch import Sketch
from .steps import Laid

HEADROOM = 0.035  # in legs, under a beam
_DEEPEST_LEAN = np.radians(74)  # of a duck
_DEEPEST_DROP = 0.42  # in legs


def block_in(sketch: Sketch, laid: Laid) -> tuple[float, float]:
    """Returns the times between which the motion is changed."""
    high = laid.crossing.barrier.high
    if laid.crossing.feat == Feat.DUCK:
        return _duck(sketch, laid, laid.crossing.block)
    rows = [laid.first + at for at, tread in enumerate(laid.treads) if not tread.is_ghost]
    for row, tread in enumerate(laid.treads, laid.first):
        if tread.height:
            sketch.stand_on_top(row, tread.height, laid)
    if laid.crossing.feat == Feat.VAULT and len(rows) == 2:
        _vault(sketch, laid)
    elif len(rows) > 2:
        _over_the_top(sketch, laid)
    else:
        _stride_over(sketch, laid)
    sketch.watch(laid)
    land = sketch.prints.land
    first = land[laid.first] - (0.65 if laid.crossing.feat == Feat.VAULT else 0.45) * sketch.tempo
    last = land[laid.last + 1] + 0.45 * sketch.tempo
    ducks = _duck(sketch, laid, high) if high else (first, last)
    return min(first, ducks[0]), max(last, ducks[1])


def _stride_over(sketch: Sketch, laid: Laid) -> None:
    """The leading knee comes up in front. The trailing one goes out to the side, and the trunk leans against it."""
    row = laid.first
    height = laid.crossing.block.height / sketch.size
    effort = float(ramp(height, 0.05, 0.6))
    is_leap = laid.crossing.feat == Feat.JUMP
    outward = sketch.outward(row)
    lead = sketch.swing(row - 1, row + 1, sketch.over(laid, row + 1, 0.02 * effort, (0.09, 0.06)))
    trail = sketch.swing(row, row + 2, sketch.over(laid, row, 0.2 * effort, (0.14, 0.14)))
    leading, trailing = (float(mix(*times, share)) for times, share in ((lead, 0.55), (trail, 0.45)))
    first = lead[0] - 0.1 * sketch.tempo
    last = trail[1] + 0.2 * sketch.tempo
    leans = (10, 22) if is_leap else (4, 20)
    sketch.guide[:, LEAN] += np.radians(
        effort * sketch.keyed({first: 0, leading: leans[0], trailing: leans[1], last: 0})
    )
    hikes = np.radians(effort * sketch.keyed({first: 0, leading: -6, trailing: 11, last: 0}))
    sketch.guide[:, HIKE] += outward * hikes
    sketch.guide[:, BANK] += outward * 0.4 * hikes
    sketch.guide[:, swivel_of(sketch.prints.sides[row])] += (
        outward * effort * np.radians(sketch.keyed({trail[0]: 0, trailing: 45, trail[1]: 0}))
    )
    sketch.arms_out(laid, 0.16 * effort * sketch.keyed({first: 0, leading: 1, trailing: 0.9, last: 0}))


def _vault(sketch: Sketch, laid: Laid) -> None:
    """Both hands take the weight. The legs swing over at the side of the leading one, whose hand then lets go."""
    prints = sketch.prints
    lane = laid.crossing.barrier.lane
    block = laid.crossing.block
    size = sketch.size
    tempo = sketch.tempo
    row = laid.first
    support = int(prints.sides[row])
    out = -sketch.outward(row)
    plants = prints.land[row]
    lifts = prints.lift[row]
    lands = prints.land[laid.last]
    settles = prints.land[laid.last + 1]

    def during(share: float) -> float:
        return float(mix(lifts, lands, share))

    # Between close walls the legs cannot swing wide, so the hips go higher and the knees come through tucked.
    sides = np.array(laid.crossing.barrier.sides)[::out] / size
    shift = float(np.clip(sides[0] - 0.72, min(0.45 - sides[1], 0), 0.1))
    swing = float(np.clip(sides[0] - 0.24, 0.14, 0.6))
    freedom = float(ramp(swing - shift, 0.1, 0.45))
    sketch.calm(plants + 0.1 * tempo, lands)
    stands = sketch.plain.root[sketch.row(plants), 2]
    top = max(lane.floor + block.height + (0.45 - 0.1 * freedom) * size, stands + 0.06 * size)
    rise = (top - stands) / (lands - lifts)
    keys = [
        (float(mix(plants, lifts, 0.4)), stands - 0.06 * size, 0.0),
        (lifts, stands + 0.04 * size, 0.6 * tempo + 1.6 * rise),
        (during(0.48), top, 0.0),
        (lands, stands, -0.6 * tempo - 1.8 * rise),
        (lands + 0.16 * tempo, stands - 0.1 * size, 0.0),
    ]
    sketch.ride(keys, plants - 0.15 * tempo, settles + 0.25 * tempo)
    sideways = sketch.keyed({plants: 0, during(0.5): shift, lands + 0.1 * tempo: 0})
    # The hips go up before they go on.
    late = sketch.keyed({plants - 0.2 * tempo: 0, during(0.25): 0.07 if laid.runs else 0.15, during(0.95): 0})
    sketch.motion.root[:] += as_points((1j * out * sideways - late) * lane.way) * size

    sketch.toes_first(laid.last)
    ankle = block.height + sketch.character.soles[0].ankle[2]
    for leaves, arrives, aside, rise, shares in (
        (row - 1, laid.last, swing, 0.09 + 0.05 * freedom, (0.2, 0.52)),
        (row, laid.last + 1, max(swing - 0.42, shift - 0.06), 0.07, (0.38, 0.7)),
    ):
        via = [
            lane.point(block.near - 0.16 * size, out * aside * size, ankle + rise * size),
            lane.point(block.far + 0.14 * size, out * aside * size, ankle + rise * size),
        ]
        times = [during(share) for share in shares]
        if leaves == row:
            via.append(sketch.beside(laid, 0.36))
            times.append(lands + 0.05 * tempo)
        begins, ends = sketch.swing(leaves, arrives, via, times)
        knees = sketch.keyed({begins: 0, during(shares[0]): 25, during(shares[1]): 15, ends: 0})
        sketch.guide[:, swivel_of(prints.sides[leaves])] += out * freedom * np.radians(knees)

    first = plants - 0.3 * tempo
    last = settles + 0.3 * tempo
    stoop = 32 + 55 * max(1.0 - block.height / size, 0)
    leans = {first: 0, lifts: stoop, during(0.45): stoop - 6, during(0.85): 8, lands + 0.2 * tempo: 14, last: 0}
    sketch.guide[:, LEAN] += np.radians(sketch.keyed(leans))
    sketch.guide[:, BANK] += out * np.radians(
        sketch.keyed({lifts - 0.15 * tempo: 0, during(0.55): 10 + 26 * freedom, lands + 0.15 * tempo: 0})
    )
    sketch.guide[:, TWIST] += out * np.radians(sketch.keyed({lifts - 0.15 * tempo: 0, during(0.45): 14, settles: 0}))

    depth = min((block.near + block.far) / 2, block.near + 0.3 * size)
    grabs = max(sketch.passing(laid, depth - 0.58 * size), plants - 0.05 * tempo)
    sketch.hold(
        laid,
        support,
        depth,
        -out * min(0.31 - shift, sides[1] - 0.13) * size,
        grabs,
        sketch.passing(laid, depth + 0.2 * size),
    )
    lets_go = max(sketch.passing(laid, depth - 0.34 * size), grabs + 0.11 * tempo)
    sketch.hold(
        laid, 1 - support, min(depth, block.near + 0.18 * size), out * (0.24 - 0.1 * freedom) * size, grabs, lets_go
    )
    sketch.arms_out(laid, (0.1 + 0.2 * freedom) * sketch.keyed({lets_go: 0, during(0.65): 1, last: 0}), (1 - support,))
    sketch.arms_out(laid, 0.15 * sketch.keyed({during(0.6): 0, lands: 1, last: 0}), (support,))


def _over_the_top(sketch: Sketch, laid: Laid) -> None:
    """The trunk leans over the upper foot both going up and coming down. On a short top the knee stays bent."""
    prints = sketch.prints
    block = laid.crossing.block
    size = sketch.size
    tempo = sketch.tempo
    row = laid.first
    effort = float(ramp(block.height / size, 0.0, 0.6))
    sketch.toes_first(laid.last)
    clambers = laid.crossing.feat == Feat.VAULT
    for leaves in range(row - 1, laid.last):
        goes_up = leaves <= row
        comes_down = leaves + 2 >= laid.last
        out = (0.22 if clambers else 0.04) * goes_up
        near, far = sketch.over(laid, leaves + 2, out, (0.1, 0.07 + 0.05 * goes_up))
        if clambers and leaves == laid.last - 1:
            lands = prints.land[laid.last]
            times = [float(mix(prints.lift[leaves], lands, 0.5)), lands + 0.04 * tempo]
            sketch.swing(leaves, leaves + 2, [far, sketch.beside(laid, 0.3)], times)
        elif goes_up or comes_down:
            sketch.swing(leaves, leaves + 2, [near] * goes_up + [far] * comes_down)
    if clambers:
        _clamber(sketch, laid)
        return
    steps_up = prints.land[row + 1]
    lands = prints.land[laid.last]
    is_short = laid.last == row + 2
    risen = prints.lift[row] + (0.3 + 0.2 * effort) * tempo
    sinks = max(prints.lift[laid.last - 2] + 0.1 * tempo, risen + 0.03 * tempo)
    height = block.height * (1 - 0.3 * effort * is_short)
    lifts = {steps_up - 0.15 * tempo: 0, prints.lift[row]: 0.18 * height, risen: height, sinks: height}
    sketch.motion.root[:, 2] += sketch.keyed(
        lifts | {lands: 0.16 * height, lands + 0.22 * tempo: -0.05 * height, lands + 0.6 * tempo: 0}
    )
    # The hips stay back as they come down, or the upper leg would kneel.
    late = sketch.keyed({prints.lift[laid.last - 2]: 0, lands - 0.15 * tempo: 0.1, lands + 0.45 * tempo: 0})
    sketch.motion.root[:] -= np.outer(late * effort * size, as_points(laid.crossing.barrier.lane.way))
    first = prints.land[row] - 0.1 * tempo
    last = prints.land[laid.last + 1] + 0.15 * tempo
    leans = {first: 0, prints.lift[row]: 27, risen: 8 + 10 * is_short, sinks: 6 + 12 * is_short, lands: 14, last: 0}
    sketch.guide[:, LEAN] += np.radians(effort * sketch.keyed(leans))
    sketch.arms_out(laid, 0.13 * effort * sketch.keyed({first: 0, steps_up: 0.6, lands: 1, last: 0}))


def _clamber(sketch: Sketch, laid: Laid) -> None:
    """It hops up with both hands on the top, crosses that bent, and drops from a crouch."""
    prints = sketch.prints
    block = laid.crossing.block
    size = sketch.size
    tempo = sketch.tempo
    row = laid.first
    plants = prints.land[row]
    lifts = prints.lift[row]
    mounts = prints.land[row + 1]
    drops = prints.lift[laid.last - 1]
    lands = prints.land[laid.last]
    top = laid.crossing.barrier.lane.floor + block.height
    stands = sketch.plain.root[sketch.row(plants - 0.4 * tempo), 2]
    crouched = max(top + 0.36 * size, stands + 0.1 * size)
    climb = (crouched - stands) / (mounts - lifts)
    fall = (top + 0.46 * size - stands) / (lands - drops)
    pull = sketch.character.gravity * (lands - drops) / 2
    tallest = top + float(np.interp((drops - mounts) / tempo, [0.6, 2.0], [0.56, 0.84])) * size
    keys = [
        (float(mix(plants, lifts, 0.4)), stands - 0.1 * size, 0.0),
        (lifts, stands + 0.05 * size, 1.05 * climb),
        (mounts, crouched, 0.45 * climb),
        ((mounts + drops) / 2, tallest, 0.0),
        (drops, top + 0.46 * size, min(pull - fall, 0.0)),
        (lands, stands, -min(fall + pull, 2.6 * tempo)),
        (lands + 0.2 * tempo, stands - 0.2 * size, 0.0),
    ]
    last = prints.land[laid.last + 1] + 0.4 * tempo
    sketch.ride(keys, plants - 0.4 * tempo, last)
    upright = float(np.interp((drops - mounts) / tempo, [0.6, 2.0], [38, 15]))
    leans = {plants - 0.4 * tempo: 0, lifts: 30, mounts: 62, (mounts + drops) / 2: upright, drops: 34, lands: 12}
    sketch.guide[:, LEAN] += np.radians(sketch.keyed(leans | {lands + 0.22 * tempo: 22, last: 0}))
    for side in range(2):
        outward = 1 - 2 * side
        sketch.hold(
            laid, side, block.near + 0.2 * size, outward * 0.27 * size, lifts - 0.15 * tempo, mounts + 0.03 * tempo
        )
    sketch.arms_out(laid, 0.22 * sketch.keyed({mounts: 0, drops: 0.6, lands: 1, last: 0}))


def _duck(sketch: Sketch, laid: Laid, block: Block) -> tuple[float, float]:
    """The head and the back give first, and the knees for what is lower."""
    lane = laid.crossing.barrier.lane
    size = sketch.size
    depths = np.linspace(0, 1, 9)
    under = slice(
        sketch.row(sketch.passing(laid, block.near - 0.45 * size)), sketch.row(sketch.passing(laid, block.far)) + 1
    )
    rows = np.arange(len(sketch.times))[under][:: max(round(sketch.plain.rate / 10), 1)]
    tried = sketch.puppet.take(np.tile(rows, len(depths)))
    controls, nods = _ducked(sketch, depths.repeat(len(rows)), lane.way)
    posed = replace(tried, strings=replace(tried.strings, nods=nods)).posed(controls)[0]
    tops = sketch.character.outline_points(posed)[..., 2].reshape(len(depths), -1).max(axis=1)
    depth = float(
        np.interp(-(lane.floor + block.height - HEADROOM * sketch.character.leg), np.maximum.accumulate(-tops), depths)
    )
    lean = _DEEPEST_LEAN * depth**0.8
    down = sketch.passing(laid, block.near - (0.12 + 0.6 * np.sin(lean)) * size)
    up = sketch.passing(laid, block.far - 0.3 * np.sin(lean) * size * (1 - depth) + 0.05 * size)
    ease = (0.36 + 0.3 * depth) * sketch.tempo * (0.85 if laid.runs else 1.0)
    first = max(down - ease, min(sketch.times[2], down - 0.1 * sketch.tempo))
    last = min(max(up, down) + 1.1 * ease, sketch.times[-3])
    shares = ramp(sketch.times, first, down) * ramp(sketch.times, last, min(max(up, down), last - 0.1 * sketch.tempo))
    controls, nods = _ducked(sketch, np.array([depth]), lane.way)
    sketch.guide += shares[:, None] * controls
    sketch.strings.nods[:] += shares * nods
    return first - 0.1 * sketch.tempo, last + 0.1 * sketch.tempo


def _ducked(sketch: Sketch, depths: Array, way: complex) -> tuple[Array, Array]:
    """Returns the controls and the nods for ducks from 0, which is upright, to 1."""
    controls = np.zeros((len(depths), sketch.guide.shape[1]))
    controls[:, LEAN] = _DEEPEST_LEAN * depths**0.8
    controls[:, :3] = np.outer(-0.09 * np.sin(controls[:, LEAN]), as_points(way))
    controls[:, 2] = -_DEEPEST_DROP * depths**1.15
    for side in range(2):
        controls[:, swivel_of(side)] = (1 - 2 * side) * 0.22 * depths
    for side in range(len(sketch.character.stance.arms)):
        controls[:, end_of(2 + side)] = np.outer(depths, as_points(way * (0.03 + 0.13j * (1 - 2 * side))) + 0.12 * UP)
    return controls, np.radians(16) * ramp(depths, 0, 0.25) * (1 - 0.6 * depths)
