import numpy as np
from footwork.solvers.footprints.checks import find_problems
from footwork.solvers.footprints.footfalls import prints_along
from footwork.solvers.footprints.pace import natural_paces
from footwork.solvers.footprints.stepping import body_track
from footwork.solvers.footprints.style import Style
from footwork.solvers.motion.track import as_places
from hypothesis import given
from hypothesis import strategies as st
from support import figures

BODY = figures.character()
ANGLES = st.floats(-3.1, 3.1)


@given(st.floats(0.05, 5), ANGLES, ANGLES, st.booleans())
def test_any_move_is_a_few_steps_that_a_body_can_take(distance, first, last, faces_ahead):
    faces_ahead = distance > 2 or (faces_ahead and distance > 0.3)
    track = body_track(np.array([0, distance + 0j]), first, last, BODY.leg, faces_ahead)
    paces = natural_paces(BODY, Style())
    prints = prints_along(track, BODY, paces)
    assert not find_problems(prints, BODY, np.zeros(len(prints), dtype=bool))
    assert abs(as_places(prints.positions[-2:]).mean() - distance) < 0.01
    turning = np.abs(np.diff(track.headings)).sum()
    assert len(prints) - 2 <= 3.5 + distance / (0.6 if faces_ahead else 0.22) / BODY.size + turning / np.radians(70)
