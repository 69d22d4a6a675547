import numpy as np
import pytest
from footwork.solvers.character.detect import detect_roles
from footwork.solvers.character.names import meanings, side_of
from footwork.solvers.errors import NotABipedError
from footwork.solvers.rotations import from_vectors
from footwork.solvers.skeleton import Skeleton, Skin
from hypothesis import given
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
