"""The motion type keeps fingers and any number of contacts through all that is done to it."""

from dataclasses import replace

import numpy as np
from footwork.solvers import packing
from footwork.solvers.motion.model import Motion, Touches, chain
from footwork.solvers.rotations import pitch, yaw
from support import figures

BODY = figures.character()
STANCE = BODY.stance
FINGER = next(bone for bone in STANCE.posed if STANCE.parts[bone] == STANCE.arms[0][2] and bone not in STANCE.leaders)
LIMBS = tuple(limb[2] for limb in STANCE.legs + STANCE.arms)


def standing(count):
    turns = np.tile(np.eye(3), (count, len(STANCE.figure), 1, 1))
    return Motion(STANCE.figure, 30.0, np.zeros((count, 3)), turns, np.ones((count, 2), dtype=bool))


def gripping():
    """Nine frames in which a finger curls, and the hands take hold of a rail one after the other."""
    rows = np.arange(9)
    motion = standing(9)
    contacts = np.column_stack([motion.contacts, rows >= 2, rows >= 6])
    touches = Touches(LIMBS, np.tile(["", "", "rail", "rail"], (9, 1)), motion.heads()[:, LIMBS])
    return replace(motion, contacts=contacts, touches=touches, details={FINGER: pitch(0.1 * rows)})


def test_sampling_keeps_fingers_and_four_contacts():
    between = gripping().take(slice(2, None)).at(np.array([0.0, 2.5, 5.0]), 12.0)
    assert np.allclose(between.details[FINGER], pitch([0.2, 0.45, 0.7]), atol=1e-4)
    assert between.contacts[:, 2:].tolist() == [[True, False], [True, False], [True, True]]
    assert between.touches.supports[2].tolist() == ["", "", "rail", "rail"]


def test_moving_carries_the_touched_points_and_leaves_the_fingers():
    moved = gripping().moved(yaw(np.linspace(0, 1, 9)), np.outer(np.arange(9), (1, 2, 0)))
    assert np.allclose(moved.touches.points, moved.heads()[:, LIMBS])
    assert np.array_equal(moved.details[FINGER], gripping().details[FINGER])


def test_a_chain_shares_boundary_rows_and_fills_in_what_one_lacks():
    whole = chain([standing(4), gripping()], STANCE.turns)
    assert len(whole) == 12
    assert np.allclose(whole.details[FINGER][:4], STANCE.turns[FINGER])
    assert np.allclose(whole.details[FINGER][-1], pitch(0.8))
    assert whole.contacts.sum(axis=0).tolist() == [12, 12, 7, 3]
    assert whole.touches.supports[-1, 3] == "rail"


def test_it_is_stored_with_every_bit():
    assert packing.digest(packing.unpack(Motion, packing.pack(gripping()))) == packing.digest(gripping())


def test_a_recording_gives_its_fingers():
    turns = np.tile(STANCE.turns, (2, 1, 1, 1))
    turns[1, FINGER] = pitch(0.5) @ turns[1, FINGER]
    motion = BODY.whole_motion(np.tile(STANCE.heads, (2, 1, 1)), yaw(1.0) @ turns, 30.0)
    assert np.allclose(motion.details[FINGER], turns[:, FINGER])
