"""The steps between any two stands."""

import numpy as np
from footwork.solvers.blocking.reading import standing_at
from footwork.solvers.blocking.steps import steps_between
from footwork.solvers.footprints.style import Style
from hypothesis import given
from hypothesis import strategies as st
from support import figures

angles = st.floats(-3.1, 3.1)


@given(st.floats(0.3, 6), angles, angles, st.floats(1.0, 3.0))
def test_the_feet_take_turns_end_on_the_ground_and_keep_to_their_time(distance, direction, turn, slack):
    character = figures.character()
    a = standing_at(0.0, 0j, 0.0, 0.0, character)
    b = standing_at(1.0 + slack + distance, distance * np.exp(1j * direction), 0.0, turn, character)
    events, course = steps_between(a, b, None, character, Style())
    events.sort(key=lambda each: each.time)
    assert [each.lands for each in events] == [False, True] * (len(events) // 2)
    assert len(events) >= 4 and np.diff([each.side for each in events[::2]]).all()
    assert a.time < events[0].time and events[-1].time < b.time
    assert abs(course.places[0] - a.place) < 1e-9 and abs(course.places[-1] - b.place) < 1e-9
    assert abs(np.exp(1j * course.headings[-1]) - np.exp(1j * turn)) < 1e-6
