"""Says why a rig does not do what its keys ask, and what would mend that."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np

from ...solvers.arrays import norm
from ...solvers.character.roles import label
from ...solvers.rig.bones import Bone, dependencies, distances, lineage
from ...solvers.rig.channels import is_outside, title_of
from ...solvers.rig.correcting import Corrector, Miss
from ..set.stillness import Stillness
from ..settings.controls import control_corrections
from .outside import owner_of, path_of, pointers


class _Doubt(IntEnum):
    """How likely a constraint is to be the cause, likeliest first."""

    FOREIGN = 0  # it goes by an object that is no control
    LIMITING = 1  # it holds a keyed control back
    IDLE = 2  # it goes by bones that no keyed control moves
    OWN = 3  # it is on a keyed control, or on a bone that has none
    NARROW = 4  # it is a limit on a joint under IK


def explain(rig: Any, corrector: Corrector, misses: list[Miss]) -> str:
    """Returns one sentence."""
    suspects = [(*suspect, miss) for miss in misses for suspect in _suspects(rig, corrector, miss.bone)]
    doubt, cause, miss = min(suspects, key=lambda each: each[0], default=(_Doubt.NARROW, "", misses[0]))
    if doubt != _Doubt.FOREIGN:
        cause = _general_cause(rig, corrector) or cause
    if not cause and corrector.controls.is_plain:
        cause = "the bones above it are connected or scaled so that it cannot get there; disconnect or unscale them"
    cause = cause or "no control that was found takes it there; choose its control under Controls"
    what = f"be torn {miss.distance:.2f} m from" if miss.is_torn else f"be {miss.distance:.2f} m off"
    return f'"{miss.bone}" would {what} its place, because {cause}.'


def _general_cause(rig: Any, corrector: Corrector) -> str:
    if active := [constraint for constraint in rig.constraints if constraint.enabled and constraint.influence]:
        return f'constraint "{active[0].name}" moves the armature; switch it off and solve again'
    if rig.parent and Stillness().place(rig.parent) > -np.inf:
        return f'its parent "{rig.parent.name}" moves; clear the parent, or mute its animation while you bake'
    corrections = {job: name for job, name in control_corrections(rig).items() if job in corrector.controls.jobs}
    if off := next((job for job, name in corrections.items() if not name and job != "root"), ""):
        return f"the control for {label(off)} is switched off; switch it on under Controls"
    if job := next((job for job, name in corrections.items() if name), ""):
        return f'"{title_of(corrections[job])}" cannot be the control for {label(job)}; clear it under Controls'
    return ""


def _suspects(rig: Any, corrector: Corrector, name: str) -> Iterator[tuple[_Doubt, str]]:
    """Yields what bears on a bone, nearest first, each as a cause with its cure."""
    bones = corrector.bones
    keyed = corrector.controls.keyed.keys()
    steered = {control.follows for control in corrector.controls.keyed.values()}
    steered |= {bone for limb in corrector.controls.solved for bone in limb}
    line = lineage(bones, name)
    for each in distances(bones, [name]):
        bone = bones[each]
        if (
            each in keyed
            and each not in corrector.unlocked
            and all(bone.locked_rotation)
            and corrector.controls.keyed[each].turns
        ):
            yield _Doubt.LIMITING, f'"{title_of(each)}" is locked; unlock its rotation and solve again'
        for title, kind in bone.constraints:
            constraint = owner_of(rig, each).constraints[title]
            others = {getattr(holder, pointer) for holder, pointer, _ in pointers(constraint)} - {rig}
            if other := next((obj for obj in others if obj.type == "ARMATURE"), None):
                yield _Doubt.FOREIGN, f'it follows the armature "{other.name}"; select that one instead'
                continue
            if kind == "IK" and (target := _left_behind(corrector, bone)):
                yield _Doubt.FOREIGN, f'its IK target "{title_of(target)}" is far away; move it to the limb'
                continue
            if any(path_of(obj) not in keyed for obj in others) and kind not in ("CHILD_OF", "ARMATURE", "SPLINE_IK"):
                doubt = _Doubt.FOREIGN
            elif kind.startswith("LIMIT") or kind == "FLOOR":
                doubt = _Doubt.LIMITING if each in keyed else _Doubt.IDLE
            elif keyed.isdisjoint(dependencies(bones, bone.steered_by)):
                doubt = _Doubt.IDLE
            elif each in keyed or (each == name and corrector.skeleton.carriers.get(name) not in steered):
                doubt = _Doubt.OWN
            else:
                continue
            yield doubt, f'constraint "{title}" on "{title_of(each)}" overrides the keys; switch it off and solve again'
        is_mechanism = not (each in line or bone.has_shape) or not keyed.isdisjoint(
            dependencies(bones, bone.steered_by)
        )
        if bone.is_driven and (each in keyed or not is_mechanism):
            yield _Doubt.IDLE, f'a driver on "{each}" overrides the keys; switch it off and solve again'
        if not bone.is_outside and _has_ik_limit(rig.pose.bones[each]):
            yield _Doubt.NARROW, f'the IK limit on "{each}" stops the limb; widen it and solve again'


def _left_behind(corrector: Corrector, lower: Bone) -> str:
    """The Empty that its IK reaches for, if that lies too far from the limb to have been found as its control."""
    empty = next(filter(is_outside, distances(corrector.bones, filter(None, [lower.reaches_for]))), "")
    is_far = empty and norm(corrector.bones[empty].head - lower.tail) > 0.5 * lower.length
    is_solved = any(corrector.skeleton.carriers.get(lower.name) in limb for limb in corrector.controls.solved)
    return empty if is_far and not is_solved else ""


def _has_ik_limit(bone: Any) -> bool:
    return bone.is_in_ik_chain and any(
        getattr(bone, f"use_ik_limit_{axis}") and not getattr(bone, f"lock_ik_{axis}") for axis in "xyz"
    )
