from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from footwork.solvers.character.detect import detect_roles
from footwork.solvers.character.names import meanings, side_of
from footwork.solvers.errors import NotABipedError
from footwork.solvers.rotations import from_vectors
from footwork.solvers.skeleton import Skeleton, Skin
from hypothesis import given, settings
from hypothesis import strategies as st
from support import figures


@pytest.mark.parametrize(
    ("name", "meaning", "side"),
    [
        ("mixamorig12:LeftUpLeg", "thigh", 1),
        ("Bip001 R Calf", "shin", -1),
        ("lShldr", "upper_arm", 1),
        ("DEF-forearm.R.001", "forearm", -1),
        ("ball_l", "toe", 1),
        ("右足首", "foot", -1),
        ("左ひざ", "shin", 1),
    ],
)
def test_names_of_common_schemes(name, meaning, side):
    assert meaning in meanings(name) and side_of(name) == side


@given(st.tuples(*[st.floats(-3, 3)] * 3), st.floats(0.01, 100))
def test_shape_alone_finds_the_body_however_it_lies(turn, scale):
    plain = figures.character()
    numbers = iter(range(100))
    other = figures.character(figures.skeleton(from_vectors(np.array(turn)), scale, lambda _: f"j{next(numbers)}"))
    assert other.stance.roles == plain.stance.roles
    assert other.leg == pytest.approx(plain.leg * scale)


def test_a_snake_is_no_biped():
    heads = np.outer(np.arange(12), (0, 0.1, 0))
    snake = Skeleton(tuple("abcdefghijkl"), tuple(range(-1, 11)), heads, heads, np.tile(np.eye(3), (12, 1, 1)))
    with pytest.raises(NotABipedError, match="no pair of legs"):
        detect_roles(snake, Skin.empty())


class Sketch:
    """The mannequin's skeleton, to add bones to."""

    def __init__(self, keeps=lambda name: True):
        rig = figures.skeleton()
        rows = zip(rig.names, rig.parents, rig.heads, rig.tails, strict=True)
        self.bones = {name: [rig.names[up] if up >= 0 else "", *ends] for name, up, *ends in rows if keeps(name)}

    def split(self, name, share):
        _, head, tail = self.bones[name]
        middle = head + share * (tail - head)
        for bone in self.bones.values():
            bone[0] = name + "+" if bone[0] == name else bone[0]
        self.bones[name][2], self.bones[name + "+"] = middle, [name, middle, tail]

    def chain(self, parent, start, end, count, stem):
        for at, ends in enumerate(pairwise(np.linspace(start, end, count + 1))):
            self.bones[f"{stem}{at}"] = [f"{stem}{at - 1}" if at else parent, *ends]

    def found(self, rename=lambda name, number: f"j{number}"):
        """The bone of each role, by its name in the sketch."""
        names = [name for name, bone in self.bones.items() if not bone[0]]
        for name in names:
            names += [child for child, bone in self.bones.items() if bone[0] == name]
        parents, heads, tails = zip(*(self.bones[name] for name in names), strict=True)
        rig = Skeleton(
            tuple(rename(name, number) for number, name in enumerate(names)),
            tuple(names.index(parent) if parent else -1 for parent in parents),
            np.array(heads),
            np.array(tails),
            np.tile(np.eye(3), (len(names), 1, 1)),
        )
        return figures.character(rig).stance.roles.to_names(replace(rig, names=tuple(names)))


def is_no_finger(name):
    return not name.startswith(("thumb", "index", "middle", "ring", "pinky"))


@given(st.lists(st.none() | st.floats(0.2, 0.6), min_size=4, max_size=4), st.booleans())
def test_limbs_that_are_split_have_their_joints_where_they_were(shares, has_hip_bones):
    sketch = Sketch()
    for side in "LR":
        for part, share in zip(("thigh", "shin", "upper_arm", "forearm"), shares, strict=True):
            if share:
                sketch.split(f"{part}.{side}", share)
        if has_hip_bones:
            thigh = sketch.bones[f"thigh.{side}"]
            sketch.bones[f"hip.{side}"], thigh[0] = ["pelvis", sketch.bones["pelvis"][1], thigh[1]], f"hip.{side}"
    assert sketch.found() == Sketch().found()


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.floats(0.4, 1.7), st.floats(0, 0.6), st.integers(4, 12), st.booleans(), st.sampled_from(["j", "髪", "テール"])
)
def test_tails_of_hair_are_no_arms(length, outward, count, has_fingers, word):
    sketch = Sketch(lambda name: has_fingers or is_no_finger(name))
    for side in (1, -1):
        root = np.array([0.08 * side, 0.03, 1.74])
        sketch.chain("head", root, root + length * np.array([outward * side, 0.2, -1]), count, f"hair{side} ")
    found = sketch.found(lambda name, number: f"{word if 'hair' in name else 'j'}{number}")
    assert found == Sketch().found()


@given(st.floats(0.4, 0.95), st.floats(0.15, 0.6), st.integers(4, 8), st.sampled_from([4, 6, 8, 12]))
def test_the_chains_of_a_skirt_are_no_legs(length, hem, count, chains):
    sketch = Sketch()
    for angle in (np.arange(chains) + 0.5) * 2 * np.pi / chains:
        way = np.array([np.cos(angle), np.sin(angle), 0])
        sketch.chain("pelvis", 0.15 * way + (0, 0, 1), hem * way + (0, 0, 1 - length), count, f"skirt{angle} ")
    assert sketch.found() == Sketch().found()


def test_thighs_that_hang_from_the_spine_leave_the_pelvis_where_it_is():
    sketch = Sketch()
    sketch.bones["thigh.L"][0] = sketch.bones["thigh.R"][0] = "spine_01"
    assert sketch.found() == Sketch().found()


def test_the_hock_of_an_upright_faun_is_no_knee():
    sketch = Sketch()
    for side, x in (("L", 0.09), ("R", -0.09)):
        knee, hock = np.array([(x, -0.2, 0.62), (x, 0.12, 0.38)])
        sketch.bones[f"shin.{side}"][1:] = knee, hock
        foot = sketch.bones[f"foot.{side}"]
        sketch.bones[f"hock.{side}"], foot[0] = [f"shin.{side}", hock, foot[1]], f"hock.{side}"
    assert sketch.found() == Sketch().found()
