"""A running jump is no sharper than the band allows."""

import numpy as np
import pytest
from footwork.solvers.arrays import spans
from footwork.solvers.behaviour import generated
from footwork.solvers.behaviour.kinds import State
from footwork.solvers.footprints.layout import beside
from footwork.solvers.footprints.pace import natural_paces
from footwork.solvers.footprints.prints import Gait
from footwork.solvers.footprints.solve import solve
from footwork.solvers.footprints.style import Style
from footwork.solvers.footprints.timing import natural_timing
from footwork.solvers.motion.poses import peak_acceleration
from footwork.solvers.motion.track import as_points
from footwork.solvers.world.terrain import FlatGround
from hypothesis import given, settings
from hypothesis import strategies as st
from support import figures

BODY = figures.character()


def sharpness(motion):
    """Over its longest flight, and half a second either side."""
    flights = spans(~motion.contacts.any(axis=1))
    start, stop = flights[np.diff(flights).argmax()]
    return peak_acceleration(BODY, motion.take(slice(start - 15, stop + 15)))


@settings(max_examples=8)
@given(st.floats(2.8, 4.2), st.floats(1.5, 2.0), st.booleans())
def test_a_leap_from_prints_lands_softly(speed, stretch, on_both_feet):
    paces = natural_paces(BODY, Style(), Gait.RUN, speed)
    step = paces[Gait.RUN].step
    run_up = [(share * step, Gait.RUN) for share in (0.45, 0.7, 0.9, 1, 1)]
    onward = [(stretch * step, Gait.JUMP), (0, Gait.JUMP)]
    if not on_both_feet:
        onward = [(stretch * step, Gait.RUN), *run_up[::-1], (0, Gait.WALK)]
    lengths, gaits = np.transpose([(0, Gait.WALK)] * 2 + run_up + onward)
    prints = beside(as_points(np.cumsum(lengths)), 0 * lengths, np.arange(len(gaits)) % 2, 0.14, gaits.astype(int))
    assert sharpness(solve(natural_timing(prints, BODY, paces), BODY, Style(), FlatGround(), 30).motion) <= 110


@pytest.mark.parametrize("state", [State.WALK, State.JOG])
def test_the_planners_leap_lands_softly(state):
    take = generated.jump(BODY, Style(), 30, state)
    assert sharpness(take.track.carry(take.local)) <= 110
