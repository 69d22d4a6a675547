"""Where the travel goes, and how many keys are written."""

import numpy as np
import pytest
from support import judge, rigs, stage
from support.stage import PLAIN_NAMES


@pytest.mark.parametrize(("has_root", "kind"), [(True, "glb"), (True, "fbx"), (False, "glb"), (False, "fbx")])
@pytest.mark.parametrize("travel", ["ROOT", "OBJECT", "IN_PLACE"])
def test_travel_goes_to_one_place_and_survives_export(rig, scene, travel, has_root, kind, tmp_path):
    if not has_root:
        with rigs.editing(rig) as bones:
            bones.remove(bones["root"])
    rig.footwork.travel = travel
    frames = stage.walk(2)
    scene.frame_end, carrier = frames[-1], "root" if has_root else "pelvis"

    def position(frame):
        world = judge.joints(rig, ["pelvis"], [frame])[0, 0]
        return np.array([world[:2], rig.location.xy, rig.pose.bones[carrier].head.xy])

    travelled = np.linalg.norm(position(frames[-1]) - position(frames[0]), axis=1)
    assert travelled == pytest.approx({"ROOT": (2, 0, 2), "OBJECT": (2, 2, 0), "IN_PLACE": (0, 0, 0)}[travel], abs=0.06)
    baked = judge.joints(rig, PLAIN_NAMES, frames[::7])
    assert np.ptp(baked[:, 2] - baked[:, 0], axis=0).max() > 0.3, "the legs swing"
    imported = stage.exported_and_imported(kind, str(tmp_path / f"walk.{kind}"))
    assert judge.farthest(judge.joints(imported, PLAIN_NAMES, frames[::7]), baked) < 0.001


@pytest.mark.slow
def test_changing_the_travel_leaves_none_of_the_old_behind(rig, scene):
    rig.location = (1, 2, 0)
    frames = stage.walk(3)[::10]
    first = judge.joints(rig, PLAIN_NAMES, frames)
    for travel in ("OBJECT", "OBJECT", "IN_PLACE", "ROOT"):
        rig.footwork.travel = travel
        stage.bake(keep_start=True)
        joints = judge.joints(rig, PLAIN_NAMES, frames)
        if travel == "IN_PLACE":
            assert np.abs(joints[:, 0, :2] - (1, 2)).max() < 0.2
        else:
            assert judge.farthest(joints, first) < 1e-4
    assert rig.location[:] == (1, 2, 0)


@pytest.mark.parametrize("tolerance", [0.005, 0.03])
def test_thinned_keys_stay_within_the_tolerance_and_planted(rig, tolerance):
    frames, bones = stage.walk(5), rig.pose.bones.keys()
    dense, count = judge.joints(rig, bones, frames), sum(map(len, judge.keys(rig.footwork.bake).values()))
    rig.footwork.key_tolerance = tolerance
    stage.bake(keep_start=True)
    assert judge.farthest(judge.joints(rig, bones, frames), dense) <= tolerance
    assert sum(map(len, judge.keys(rig.footwork.bake).values())) < 0.6 * count
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, frames))
