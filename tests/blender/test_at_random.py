"""Whatever an animator does, in whatever order, there is no traceback and no action of theirs is lost."""

import random
import re

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.scene.jobs import Running
from support import judge, rigs, stage, stunts

footwork = bpy.ops.footwork
LEFT_OUT = {"save_preset"}  # which writes to the user's folder
SOLVING = {"footwork.solve_take", "footwork.solve_again"}  # which keep what they have solved before a failure


def furnish():
    rig = api.add_character()
    rigs.key_pose(
        rig, "chest", "rotation_quaternion", {-20: (0.9, 0.3, 0, 0), 1: (1, 0, 0, 0), 30: (0.9, 0, 0.2, 0)}
    ).name = "Own"
    rig.footwork.physics.quality, rig.footwork.physics.samples, rig.footwork.plan.budget = "DRAFT", 8, 20
    bpy.context.scene.frame_end, bpy.context.scene.footwork.crowd.count = 24, 1
    add_obstacle("Table", (0, -1.2, 0), (1, 0.6, 0.9))
    add_prop("Mug", (0, -1, 0.9), (0.07, 0.07, 0.13))
    stage.poly_curve([(0, 0), (2, 0)])
    api.place_goal(rig, (2, 1, 0))
    return rig


def arguments(operator, dice):
    """Each is left unset, or gets a value that may or may not make sense."""
    objects, found = [*bpy.data.objects.keys(), "Nothing"], {}
    names = {
        "bone": ["hand.L", "foot.R", "head", "pelvis", "Nothing"],
        "curve": ["Path"],
        "item": ["Mug"],
        "action": ["Own"],
    }
    for each in operator.get_rna_type().properties:
        if each.identifier in ("rna_type", "files", "filter_glob", "directory", "filepath") or dice.random() < 0.4:
            continue
        if each.type == "STRING":
            found[each.identifier] = dice.choice(names.get(each.identifier, objects) * 3 + [dice.choice(objects)])
        elif each.type == "ENUM" and each.enum_items:
            found[each.identifier] = dice.choice(each.enum_items.keys())
        elif each.type == "BOOLEAN":
            found[each.identifier] = dice.random() < 0.5
        elif each.type == "INT":
            found[each.identifier] = dice.randint(-3, 26) if each.identifier.startswith("frame") else dice.randint(0, 2)
        elif each.type == "FLOAT":
            found[each.identifier] = (
                [dice.uniform(-0.6, 0.6) for _ in range(3)] if each.is_array else dice.uniform(0, 2)
            )
    return found


def meddle(dice, reopen):
    """What an animator does between clicks."""
    bpy.context.view_layer.update()  # which lists a removed object as None until then
    scene, objects = bpy.context.scene, sorted(bpy.context.view_layer.objects, key=lambda obj: obj.name)
    chosen, deed = (
        dice.choice(objects),
        dice.choice(["undo"] * 4 + ["redo", "delete", "delete", "reopen", "select", "move", "scrub", "keys"]),
    )
    if deed in ("undo", "redo"):
        return getattr(bpy.ops.ed, deed)() if getattr(bpy.ops.ed, deed).poll() else None
    if deed == "reopen":
        reopen()
    elif deed == "delete" and "Mannequin" not in (chosen.name, chosen.parent and chosen.parent.name):
        stage.activate(chosen)
        bpy.ops.object.delete()
    elif deed == "select":
        stage.activate(chosen)
    elif deed == "move":
        chosen.location.x += dice.uniform(-0.3, 0.3)
    elif deed == "scrub":
        scene.frame_set(dice.randint(1, 40))
    elif deed == "keys":
        settings = scene.objects["Mannequin"].footwork
        settings.output, settings.travel = dice.choice(["ACTION", "NLA"]), dice.choice(["ROOT", "OBJECT", "IN_PLACE"])
    return bpy.ops.ed.undo_push(message=deed)


@pytest.mark.slow
@pytest.mark.parametrize("count", [60, 500])
def test_random_operators_undos_deletions_and_reloads(count, reopen):
    dice, own = random.Random(count), judge.keys(furnish().animation_data.action)
    bpy.ops.ed.undo_push(message="Start")
    done, names = [], sorted(set(dir(footwork)) - LEFT_OUT)
    for _ in range(count):
        while dice.random() < 0.25:
            meddle(dice, reopen)
        if dice.random() < 0.6:
            stage.activate(bpy.context.scene.objects["Mannequin"])
        bpy.context.scene.frame_end = 24
        operator = getattr(footwork, dice.choice(names))
        options, before = arguments(operator, dice), set(bpy.data.actions.keys())
        print(operator.idname_py(), options)
        try:
            operator("EXEC_DEFAULT", True, **options)
            done.append(operator.idname_py())
        except RuntimeError as error:
            assert "Traceback" not in str(error) and re.search(r"; .+\.$", str(error).strip()), error
            assert set(bpy.data.actions.keys()) == before or operator.idname_py() in SOLVING
        now = judge.keys(bpy.data.actions["Own"])  # Key Pose may add to it
        assert bpy.data.actions["Own"].users and all(np.array_equal(now[path][0], own[path][0]) for path in own)
        assert len(bpy.data.scenes) == 1 and not Running.active and not stunts.workers_alive()
    assert len(done) > count / 4 and len(set(done)) > min(count / 8, 30)
