"""A beat starts from the motion that is under way, and hands over without stopping."""

from itertools import product

import bpy
import pytest
from support import joins, rigs, rooms, stage
from support.joins import KINDS, TRAVELLING


@pytest.fixture(scope="module")
def files():
    return {}


@pytest.fixture
def cast(files, request, tmp_path_factory):
    """Opens a character that has the actions for cycles and keys. Returns the rig and its names."""

    def load(name="human-female"):
        if name not in files:
            is_plain = name != "rigify"
            rig, names = rooms.at_rest(name) if is_plain else (request.getfixturevalue(name), rigs.RIGIFY_NAMES)
            joins.give_actions(rig, names)
            files[name] = str(tmp_path_factory.mktemp("joins") / "cast.blend"), rig.name, names
            bpy.ops.wm.save_as_mainfile(filepath=files[name][0], copy=True)
        path, rig_name, names = files[name]
        bpy.ops.wm.open_mainfile(filepath=path)
        return stage.activate(bpy.data.objects[rig_name]), names

    return load


def assert_joined(join):
    assert max(join.slide_mm, join.sink_mm, join.hover_mm) <= 5, join
    assert join.wider_acceleration <= 85, join


@pytest.mark.parametrize(("first", "second"), list(product(KINDS, repeat=2)))
@pytest.mark.parametrize("name", ["human-female", "rigify"])
def test_every_ordered_pair_of_beats_is_joined(cast, name, first, second, record_property):
    rig, names = cast(name)
    join = joins.judged(rig, names, *joins.solved_pair(rig, first, second))
    record_property("join", join)
    assert_joined(join)
    assert join.kept_speed >= 0.7 or not {first, second} <= set(TRAVELLING), join
