"""Puts together the controls of a rig: which they are, what carries them, and what else must keep still."""

from collections.abc import Sequence
from dataclasses import replace

from ..character.roles import ARM, SIDES, Roles
from ..skeleton import Skeleton
from .bones import Bones, dependencies
from .choosing import Choice
from .controls import Controls, markers, plain_controls
from .probing import ARMATURE_OBJECT, Neutral, Probe
from .spaces import Trials, with_spaces
from .survey import Survey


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


def choose(survey: Survey, roles: Roles, posed: Sequence[int], corrections: dict[str, str]) -> Choice:
    return Choice(survey, roles, posed, corrections, () if roles.legs else ik_limbs(survey.bones, survey.skeleton))


def probed_controls(probe: Probe, choice: Choice, roles: Roles, posed: Sequence[int]) -> Controls:
    skeleton = choice.survey.skeleton
    trials = Trials(probe, skeleton, choice.keyed, choice.solved, {choice.root, choice.centre, *choice.handles})
    keyed = choice.with_slides(set(filter(trials.is_carried, choice.keyed)))
    keyed = with_spaces(trials, keyed, {choice.centre, *choice.handles, *choice.corrections.values()})
    followed = {control.follows: name for name, control in reversed(keyed.items()) if control.turns}
    jobs = {
        job: name if name in keyed or not name else followed.get(choice.keyed[name].follows, "")
        for job, name in choice.jobs.items()
    }
    off = [job for job, name in choice.corrections.items() if not name and job in jobs]
    parts = ("arm_ik", *ARM)
    idle_arms = [
        arm for side, arm in zip(SIDES, roles.arms, strict=False) if any(f"{side}_{part}" in off for part in parts)
    ]
    controls = Controls(
        keyed=keyed,
        neutral=probe.neutral,
        root=choice.root,
        centre=choice.centre,
        solved=tuple(choice.solved),
        stretchy=choice.stretchy,
        left_alone=frozenset(bone for arm in idle_arms for bone in (arm[0], *skeleton.descendants(arm[0]))),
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
