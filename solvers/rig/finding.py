"""Puts together the controls of a rig: which they are, what carries them, and what else must keep still."""

from collections.abc import Sequence
from dataclasses import replace

from ..character.roles import Roles
from ..skeleton import Skeleton
from .bones import Bones, dependencies
from .choosing import Chooser
from .controls import Controls, markers, plain_controls
from .effects import Effect
from .probing import ARMATURE_OBJECT, Neutral, Probe
from .spaces import Trials, with_spaces


def with_strays(skeleton: Skeleton, roles: Roles, posed: Sequence[int]) -> list[int]:
    """The bones to be moved, and those of the body that would otherwise be left behind."""
    strays = [bone for bone in skeleton.strays if roles.pelvis in skeleton.lineage(bone)]
    return list(dict.fromkeys([*posed, *strays]))


def ik_limbs(bones: Bones, skeleton: Skeleton) -> list[tuple[int, ...]]:
    """The upper, lower and end bone of each chain that an IK constraint may bend."""
    lowers = sorted({skeleton.carriers.get(name, -1) for name, bone in bones.items() if bone.reaches_for} - {-1})
    return [
        (skeleton.parents[bone], bone, next(iter(skeleton.children[bone]), bone))
        for bone in lowers
        if skeleton.parents[bone] >= 0
    ]


def own_controls(bones: Bones, neutral: Neutral, skeleton: Skeleton, roles: Roles, posed: Sequence[int]) -> Controls:
    """Of a rig whose body has no constraints or drivers."""
    keyed, root = plain_controls(bones, skeleton, roles, posed)
    controls = Controls(keyed, neutral, root=root, centre=skeleton.names[roles.pelvis], is_plain=True)
    return _completed(controls, bones, skeleton, roles, posed)


def chosen(
    probe: Probe,
    skeleton: Skeleton,
    effects: dict[str, Effect],
    roles: Roles,
    posed: Sequence[int],
    corrections: dict[str, str],
) -> Chooser:
    chooser = Chooser(probe.bones, probe.neutral, skeleton, effects, corrections)
    chooser.choose(roles, posed, () if roles.legs else ik_limbs(probe.bones, skeleton))
    return chooser


def probed_controls(probe: Probe, chooser: Chooser, roles: Roles, posed: Sequence[int]) -> Controls:
    skeleton = chooser.skeleton
    trials = Trials(probe, skeleton, chooser.keyed, chooser.solved, {chooser.root, chooser.centre, *chooser.handles})
    keyed = chooser.with_slides(set(filter(trials.is_carried, chooser.keyed)))
    keyed = with_spaces(trials, keyed, {chooser.centre, *chooser.handles, *chooser.corrections.values()})
    followed = {control.follows: name for name, control in reversed(keyed.items()) if control.turns}
    jobs = {
        job: name if name in keyed or not name else followed.get(chooser.keyed[name].follows, "")
        for job, name in chooser.jobs.items()
    }
    controls = Controls(
        keyed=keyed,
        neutral=probe.neutral,
        root=chooser.root,
        centre=chooser.centre,
        solved=tuple(chooser.solved),
        stretchy=chooser.stretchy,
        jobs=jobs,
    )
    return _completed(controls, probe.bones, skeleton, roles, posed)


def _completed(controls: Controls, bones: Bones, skeleton: Skeleton, roles: Roles, posed: Sequence[int]) -> Controls:
    names = skeleton.names
    feet = {bone for leg in roles.legs for bone in (leg[2], *skeleton.descendants(leg[2]))}
    limbs = {bone for limb in roles.legs + roles.arms for bone in limb[:2]}
    twists = {bone for limb in limbs for bone in skeleton.children[limb]}
    body = {*posed, *feet, *twists}
    skin = [name for name, bone in skeleton.stand_ins.items() if bone in body and bones[name].deforms]
    skin = [] if controls.is_plain else skin
    keyed = controls.keyed | markers(bones, skeleton, roles, controls.keyed)
    resting = dependencies(bones, [*(names[bone] for bone in body), *skin]) - keyed.keys()
    resting = {name for name in resting if not (bones[name].is_driven or bones[name].is_outside)}
    on_feet = [name for name, bone in skeleton.carriers.items() if bone in feet and (name in skin or name in names)]
    scaled = [name for name in bones if name in resting]
    return replace(
        controls,
        keyed={name: keyed[name] for name in bones if name in keyed},
        neutral=controls.neutral.only([*names, *keyed, *skin, *controls.stretchy, *scaled, ARMATURE_OBJECT]),
        resting=resting,
        holding_feet=dependencies(bones, on_feet),
        skin=tuple(skin),
    )
