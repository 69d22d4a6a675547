"""Limbs go round the character's own body."""

import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair, add_door
from support import takes


def crossings(rig):
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    return [each.subject for each in api.check_motion(rig, frames[0], frames[-1]) if each.kind == "SELF"]


@pytest.mark.slow
@pytest.mark.parametrize(("hinge", "width", "seat"), [((1.05, -2.8), -0.9, 0.45), ((-0.45, -3.5), 0.9, 0.42)])
def test_a_hand_on_its_way_to_a_door_or_a_lap_goes_through_neither_hips_nor_thigh(rig, hinge, width, seat):
    api.add_beat(rig, "DOOR", target=add_door("Door", (*hinge, 0), width=width)[0])
    api.add_beat(rig, "SIT", target=add_chair("Chair", (2, hinge[1] - 3, 0), seat, 1.5 * (width < 0)))
    api.add_beat(rig, "STAND_UP")
    assert not crossings(rig)


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [90, -90, 180, -150])
def test_a_turn_from_a_stop_takes_no_foot_through_the_other_shin(rig, degrees):
    takes.go(rig, 0, -3)
    api.add_beat(rig, "TURN", angle=np.radians(degrees))
    assert not crossings(rig)
