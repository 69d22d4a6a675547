"""Chooses the controls that an animator would use, from what each bone has been seen to do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..arrays import norm
from ..character.roles import ARM, LEG, SIDES, Roles, label
from ..errors import FootworkError
from ..skeleton import Skeleton
from .bones import Bones, dependencies, lineage
from .channels import title_of
from .controls import TRAVEL, Control
from .effects import Effect
from .probing import Neutral

_MECHANISM = re.compile(r"(?i)(^|[^a-z])(mch|org|vis|mech)([^a-z]|$)")
_FOLLOWING = {"ARMATURE", "COPY_TRANSFORMS", "COPY_LOCATION", "COPY_ROTATION", "TRANSFORM", "STRETCH_TO", "ACTION"}
_NEAR_HIPS = 0.45  # in legs: a control that carries the body from farther off is a root
_AT_JOINT = 0.05  # in the lengths of its limb
_LESS_INVITING = 1.2  # in appeal: what it costs a control to be hidden, and a little more
_STILL = 0.3  # of a control's turn: the most that the joint before its own may take
_SOME = 0.05  # the least share of a limb that IK, or FK, must have to get keys


class Chooser:
    """`corrections` are the animator's own choices by job, where "" leaves the job undone."""

    def __init__(
        self,
        bones: Bones,
        neutral: Neutral,
        skeleton: Skeleton,
        effects: dict[str, Effect],
        corrections: dict[str, str],
    ) -> None:
        self.bones = bones
        self.skeleton = skeleton
        self.effects = effects
        self.corrections = corrections
        self.neutral = neutral
        self.heads = np.array([neutral.head(name) for name in skeleton.names])
        self.has_shapes = any(bones[name].has_shape for name in effects)
        self.has_shown = any(bones[name].is_shown for name in effects)
        self.depth = cache(lambda name: len(dependencies(bones, [name])))
        self.targeting = {each for bone in bones.values() for each in lineage(bones, bone.reaches_for)}
        self.keyed: dict[str, Control] = {}
        self.jobs: dict[str, str] = {}
        self.solved: list[tuple[int, ...]] = []
        self.stretchy: dict[str, tuple[int, ...]] = {}
        self.spine: list[int] = []
        self.handles: list[str] = []
        self.root = ""
        self.centre = ""

    def appeal(self, name: str, sliding: bool = False) -> float:
        """How much it looks like a control. Above 0, an animator would use it."""
        bone = self.bones[name]
        is_locked = all(bone.locked_location if sliding else bone.locked_rotation)
        return (
            2.0 * bone.has_shape
            + 1.0 * (bone.is_shown or not self.has_shown)
            + 1.0 * bone.is_outside
            - 0.4 * bone.deforms
            - 0.3 * any(kind in _FOLLOWING for _, kind in bone.constraints)
            - 4.0 * (is_locked + bone.is_driven + bool(_MECHANISM.search(title_of(name))))
        )

    def _ranked(self, names: Iterable[str], sliding: bool = False, outermost: bool = False) -> list[str]:
        """Of equally inviting controls, one that bends the spine over several joints comes first."""

        def spread(name: str) -> int:
            effect = self.effects[name]
            return (
                0
                if sliding
                else sum(effect.spins.get(bone, 0) > 0.15 and not effect.turns(bone) for bone in self.spine)
            )

        sign = 1 if outermost else -1
        return sorted(names, key=lambda name: (-self.appeal(name, sliding), -spread(name), sign * self.depth(name)))

    def _give(self, job: str, ranked: Sequence[str], control: Control) -> str:
        """Gives the job to the animator's choice, or to the best of these."""
        name = self.corrections.get(job, next(iter(ranked), ""))
        if name and name not in self.effects:
            cause = "moves no part of the body as the rig is set" if name in self.bones else "does not exist"
            raise FootworkError(
                f'"{title_of(name)}", chosen as the control for {label(job)}, {cause}; choose another under Controls.'
            )
        if job:
            self.jobs[job] = name
        if name:
            self.keyed[name] = control
        return name

    def choose(self, roles: Roles, posed: Sequence[int], limbs: Sequence[tuple[int, ...]] = ()) -> None:
        """`limbs` are those that IK may bend, on a body that has no legs and arms in its roles."""
        jobs = _jobs_of(self.skeleton, roles)
        self.spine = self.skeleton.path(roles.pelvis, roles.chest) if roles.chest >= 0 else []
        named = [(limb, f"{side}_leg", f"{side}_knee") for side, limb in zip(SIDES, roles.legs, strict=False)]
        named += [(limb, f"{side}_arm", f"{side}_elbow") for side, limb in zip(SIDES, roles.arms, strict=False)]
        named += [(limb, "", "") for limb in limbs]
        ends = [limb[2] for limb, _, _ in named]
        owners = self._owners(roles, set(posed), ends)
        self._carry_body(roles, owners, ends)
        done = set()
        for limb, job, guide_job in named:
            done |= self._solve_limb(limb, job and f"{job}_ik", guide_job, ends, owners, jobs)
        needed = {roles.pelvis, *self.skeleton.strays, *(bone for limb, _, _ in named for bone in limb[:3])}
        toes = {leg[3] for leg in roles.legs}
        for bone in (bone for bone in posed if bone not in done):
            may_be_hidden = bone in needed or not (self.has_shapes or bone in toes)
            self._turn(bone, jobs.get(bone, ""), owners.get(bone, []), may_be_hidden)

    def _turn(self, bone: int, job: str, owners: list[str], may_be_hidden: bool) -> None:
        """The most inviting control takes the turn, and the last one before the bone takes what is left of it."""
        spare = [name for name in owners if name not in self.keyed]
        usable = [name for name in spare if self.appeal(name) > 0]
        is_served = any(control.follows == bone and control.turns for control in self.keyed.values())
        ranked = self._ranked(usable or (spare if may_be_hidden and not is_served else []))
        name = self._give(job, ranked, Control(bone))
        if usable and name and job not in self.corrections:
            alike = [each for each in usable if self.appeal(each) > self.appeal(name) - _LESS_INVITING]
            self.keyed.setdefault(max(alike, key=self.depth), Control(bone))

    def _owners(self, roles: Roles, posed: set[int], ends: list[int]) -> dict[int, list[str]]:
        """By bone, the controls that turn it and not the joint before it."""
        skeleton = self.skeleton
        spine = self.spine
        trunk = {roles.pelvis, *spine, *skeleton.lineage(roles.head)} if roles.legs else posed
        owners: dict[int, list[str]] = {}
        for name, effect in self.effects.items():
            turned = [bone for bone in effect.shares if bone in posed and effect.turns(bone)]
            if not turned:
                continue
            depths = [len(skeleton.lineage(bone)) for bone in turned]
            tops = [bone for bone, depth in zip(turned, depths, strict=True) if depth == min(depths)]
            if (
                effect.turns(roles.pelvis) and spine and not effect.turns(roles.chest)
            ):  # it hangs the hips from the waist
                tops = [[roles.pelvis, *filter(effect.turns, spine)][-1]]
            may_move_parent = tops[0] in trunk or tops[0] in ends
            if len(tops) == 1 and (may_move_parent or effect.spins.get(skeleton.parents[tops[0]], 0.0) < _STILL):
                owners.setdefault(tops[0], []).append(name)
        neck = skeleton.path(roles.chest, roles.head)[:-1] if min(roles.chest, roles.head) >= 0 else []
        for bone, others in ((roles.chest, spine[-2::-1]), (roles.head, neck[::-1]), (roles.pelvis, spine)):
            if bone >= 0 and not self._has_usable(owners.get(bone, []), bone == roles.pelvis and roles.chest):
                giver = next((each for each in others if self._has_usable(owners.get(each, []))), -1)
                if giver >= 0 and all(self.effects[name].turns(bone) for name in owners[giver]):
                    owners[bone] = owners.get(bone, []) + owners.pop(giver)  # where one turns both, this matters more
        return owners

    def _has_usable(self, names: list[str], sparing: int = 0) -> bool:
        """With `sparing`, only those count that do not turn that bone."""
        return any(self.appeal(name) > 0 and not (sparing > 0 and self.effects[name].turns(sparing)) for name in names)

    def _carry_body(self, roles: Roles, owners: dict[int, list[str]], ends: list[int]) -> None:
        """Finds the root, and the control that moves the whole trunk."""
        pelvis = roles.pelvis
        chest = roles.chest if roles.chest >= 0 else pelvis
        size = norm(self.heads[ends] - self.heads[pelvis]).max() if ends else np.inf
        carriers = [name for name, effect in self.effects.items() if effect.slides(pelvis)]
        whole = [name for name in carriers if self.effects[name].slides(chest)]
        near = [name for name in carriers if norm(self.neutral.head(name) - self.heads[pelvis]) < _NEAR_HIPS * size]
        usable = [name for name in near if self.appeal(name, sliding=True) > 0]
        tiers = (
            [name for name in usable if name in whole and self.effects[name].turns(chest)],
            [name for name in usable if name in whole],
            usable,
            [name for name in near if name in whole],
            carriers,
        )
        ranked = self._ranked(next((tier for tier in tiers if tier), []), sliding=True, outermost=True)
        self.centre = self._give("body", ranked, Control(pelvis))

        above = dependencies(self.bones, [self.centre]) - {self.centre} if self.centre else set()
        roots = [name for name in whole if name in above and self.effects[name].turns(pelvis)]
        carried = {name: sum(map(self.effects[name].slides, ends)) for name in roots}
        roots = [name for name in roots if name not in near or (ends and carried[name] == len(ends))]
        roots = self._ranked((name for name in roots if self.appeal(name, True) > 0), sliding=True, outermost=True)
        self.root = self._give("root", sorted(roots, key=lambda name: -carried[name]), Control(TRAVEL))

        outer = above | {self.root}
        owners[pelvis] = [name for name in owners.get(pelvis, []) if name not in outer]
        hips = [name for name in owners[pelvis] if not self.effects[name].turns(chest) and self.appeal(name) > 0]
        if hips and self.centre and self.centre not in hips:  # the hips swing about a joint, which it must then carry
            trunk = [pelvis, *self.skeleton.path(pelvis, chest)]
            pivot = self.neutral.head(self._ranked(hips)[0])
            self.keyed[self.centre] = Control(min(trunk, key=lambda bone: norm(self.heads[bone] - pivot)))

    def _reach_of(self, name: str, limb: tuple[int, ...]) -> float:
        """The share of its slide that the end of the limb follows by bending, or 0."""
        effect = self.effects[name]
        upper, lower, end = limb[:3]
        if upper not in effect.swings:
            return 0.0
        shifts = np.array([effect.shift(upper), effect.shift(lower), effect.shift(end)])
        joints = self.heads[[upper, lower, end]]
        if end == lower:  # a chain with no bone after it
            joints[2] = self.bones[self.skeleton.names[lower]].tail
            shifts[2] += np.cross(effect.swing(lower), joints[2] - joints[1])
        share = effect.share_of_slide(shifts[2])
        moved = share * norm(effect.slide)
        stretch = np.abs(norm(np.diff(joints + shifts, axis=0)) - norm(np.diff(joints, axis=0))).max()
        is_bent = norm(effect.swing(upper)) > 0.01 * share and norm(shifts[1] - shifts[2]) > 0.25 * moved
        is_anchored = norm(shifts[0]) < (0.5 if name in self.targeting else 0.05) * moved  # IK may reach up the trunk
        return share if share > _SOME and is_bent and is_anchored and stretch < 0.5 * moved else 0.0

    def _solve_limb(
        self,
        limb: tuple[int, ...],
        job: str,
        guide_job: str,
        ends: list[int],
        owners: dict[int, list[str]],
        jobs: dict[int, str],
    ) -> set[int]:
        """Finds the limb's IK controls, if it has any. Returns the bones that then need no other."""
        upper, lower, end = limb[:3]
        others = [each for each in ends if each != end]
        reaches = {name: self._reach_of(name, limb) for name in self.effects}
        handles = [name for name, reach in reaches.items() if reach and name not in self.keyed]
        handles = [name for name in handles if not any(map(self.effects[name].slides, others))]
        handles = [name for name in handles if self.appeal(name, sliding=True) > 0 or not self._is_blocked(name)]
        most = max(map(reaches.__getitem__, handles), default=0.0)
        handles = self._ranked((name for name in handles if reaches[name] > 0.8 * most), sliding=True, outermost=True)
        if not handles and self.corrections.get(job) in self.bones.keys() - self.effects.keys():
            return set()  # a correction that waits for the limb to be in IK again
        handle = self._give(job, handles, Control(end))
        if not handle:
            return set()
        self.solved.append(limb[:3])
        self.handles.append(handle)
        self._guide(limb, guide_job, set(handles))
        done = {upper, lower}
        if self.effects[handle].shares.get(end, 0.0) > 0.5 * most:
            done |= {end, *self._roll(limb, handle, owners, jobs)}
        elif all(self.bones[handle].locked_rotation):
            self.keyed[handle] = Control(end, turns=False)
        if most and most < 1 - 3 * _SOME:  # it is partly in FK
            for bone in limb[:3]:
                owners[bone] = self._blended_owners(bone, 1 - most, handles)
            for toe in (toe for toe in limb[3:] if toe >= 0 and not owners.get(toe)):
                either = self._blended_owners(toe, min(most, 1 - most), handles)
                self.keyed |= {name: Control(toe) for name in either if self.appeal(name) > 0}
            return set()
        return done

    def _is_blocked(self, name: str) -> bool:
        """Whether it is the mechanism of a control that something else has taken over."""
        above = (self.bones[each] for each in lineage(self.bones, name)[1:])
        return any(bone.has_shape and bone.constraints and not self._can_slide(bone.name) for bone in above)

    def _can_slide(self, name: str) -> bool:
        return name in self.effects and bool(self.effects[name].slide.any() and self.effects[name].shifts)

    def _blended_owners(self, bone: int, share: float, handles: list[str]) -> list[str]:
        near = _AT_JOINT * self.bones[self.skeleton.names[bone]].length
        return [
            name
            for name, effect in self.effects.items()
            if name not in handles and norm(self.neutral.head(name) - self.heads[bone]) < near
            if effect.shares.get(bone, 0.0) > 0.6 * share and effect.spins.get(self.skeleton.parents[bone], 0.0) < _SOME
        ]

    def _roll(self, limb: tuple[int, ...], handle: str, owners: dict[int, list[str]], jobs: dict[int, str]) -> set[int]:
        """A reverse foot with no control for the toe bends it by lifting the heel. Returns the toe, if so."""
        foot, toe = limb[2], limb[3] if len(limb) > 3 else -1
        if toe < 0 or not self.effects[handle].turns(toe):
            return set()
        rolls = [name for name in owners.get(foot, []) if self.effects[name].spins.get(toe, 0.0) < 0.3]
        rolls = [name for name in rolls if self.appeal(name) > 0 and self.effects[name].swept.get(toe, 0.0) < 0.01]
        job = jobs.get(toe, "")
        bends = max(map(self.appeal, owners.get(toe, [])), default=0.0)
        rolls = self._ranked(name for name in rolls if self.appeal(name) > bends + _LESS_INVITING or bends <= 0)
        if not (self.corrections[job] in owners.get(foot, []) if job in self.corrections else rolls):
            return set()
        self._give(job, rolls, Control(foot, moves=False, only_unlocked=True))
        self.keyed[handle] = Control(toe)
        return {toe}

    def _guide(self, limb: tuple[int, ...], job: str, handles: set[str]) -> None:
        """Finds the pole target or, if there is none, the control that swivels the limb."""
        upper, lower, end = limb[:3]
        length = norm(np.diff(self.heads[[upper, lower, end]], axis=0)).sum()
        poles = []
        swivels = []
        for name, effect in self.effects.items():
            if name in handles or name in self.keyed or not (upper in effect.spins or upper in effect.swings):
                continue
            swing = effect.swing(upper)
            stays = max(norm(effect.shift(upper)), norm(effect.shift(end)) * (end != lower)) < 0.1 * norm(effect.slide)
            if stays and norm(swing) > 0.005 and norm(effect.swing(lower) - swing) < 0.3 * norm(swing):
                poles.append(name)
            is_there = norm(self.neutral.head(name) - self.heads[upper]) < _AT_JOINT * length
            if is_there and min(effect.spins.get(upper, 0.0), effect.spins.get(lower, 0.0)) > 0.15:
                swivels.append(name)
        chosen = self.corrections.get(job)
        if chosen in swivels or not (poles or chosen):
            usable = (name for name in swivels if self.appeal(name) > 0)
            self._give(job, self._ranked(usable), Control(upper, moves=False, only_unlocked=True, is_guide=True))
        else:
            self._give(job, self._ranked(poles, sliding=True), Control(upper, turns=False, is_guide=True))
        for name in sorted(dependencies(self.bones, [self.skeleton.names[lower]])):
            is_there = norm(self.neutral.head(name) - self.heads[upper]) < _AT_JOINT * length
            is_unscaled = np.allclose(self.neutral.scale(name), 1)
            if self.bones[name].stretches and is_there and is_unscaled and self.appeal(name) > 0:
                self.stretchy[name] = limb[:3]

    def with_slides(self, is_carried: set[str]) -> dict[str, Control]:
        """A control that the joint above carries, or whose slide does nothing, only turns."""

        def slides(name: str, control: Control) -> bool:
            if name in (self.centre, self.root, *self.handles) or control.is_guide:
                return control.moves
            has_effect = bool(self.effects[name].shifts or self.effects[name].swings)
            is_locked = all(self.bones[name].locked_location)
            return control.moves and has_effect and not is_locked and name not in is_carried

        return {name: replace(control, moves=slides(name, control)) for name, control in self.keyed.items()}


def _jobs_of(skeleton: Skeleton, roles: Roles) -> dict[int, str]:
    """What to call the turning of each main bone."""
    if not roles.legs:
        return {}
    spine = skeleton.path(roles.pelvis, roles.chest) if roles.chest >= 0 else []
    jobs = {bone: f"spine_{count}" for count, bone in enumerate(spine, 1)}
    jobs |= {bone: "neck" for bone in skeleton.path(roles.chest, roles.head)[:-1][:1] if roles.head >= 0}
    jobs |= {roles.head: "head", roles.chest: "chest", roles.pelvis: "hips"}
    for parts, limbs in ((LEG, roles.legs), (ARM, roles.arms)):
        for side, limb in zip(SIDES, limbs, strict=False):
            jobs |= {bone: f"{side}_{part}" for bone, part in zip(limb, parts, strict=True)}
    for side, arm in zip(SIDES, roles.arms, strict=False):
        jobs |= dict.fromkeys(skeleton.path(roles.chest, arm[0])[:-1][:1], f"{side}_shoulder")
    return jobs
