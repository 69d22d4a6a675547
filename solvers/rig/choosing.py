"""Chooses the controls that an animator would use, from what each bone has been seen to do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import norm
from ..character.roles import ARM, LEG, SIDES, Roles, label
from ..errors import FootworkError
from ..skeleton import Skeleton
from . import limbs
from .bones import dependencies
from .channels import title_of
from .controls import TRAVEL, Control
from .survey import LESS_INVITING, Survey

_NEAR_HIPS = 0.45  # in legs: a control that carries the body from farther off is a root
_STILL = 0.3  # of a control's turn: the most that the joint before its own may take
_CURLED = 0.55  # likewise in a creature, whose tail bends smoothly round each control


class Choice:
    """The controls for these `posed` bones. `corrections` are the animator's by job, where "" leaves the job undone.

    `chains` are the limbs that IK may bend, on a body that has no legs and arms in its roles.
    """

    def __init__(
        self,
        survey: Survey,
        roles: Roles,
        posed: Sequence[int],
        corrections: dict[str, str],
        chains: Sequence[tuple[int, ...]] = (),
    ) -> None:
        self.survey = survey
        self.keyed: dict[str, Control] = {}
        self.jobs: dict[str, str] = {}
        self.solved: list[tuple[int, ...]] = []
        self.handles: list[str] = []
        self.stretchy: dict[str, tuple[int, ...]] = {}
        self.corrections = corrections
        self._roles = roles
        self._effects = survey.effects
        self._spine = survey.skeleton.path(roles.pelvis, roles.chest) if roles.chest >= 0 else []
        self._job_of = _jobs_of(survey.skeleton, roles)

        named = [(limb, f"{side}_leg_ik", f"{side}_knee") for side, limb in zip(SIDES, roles.legs, strict=False)]
        named += [(limb, f"{side}_arm_ik", f"{side}_elbow") for side, limb in zip(SIDES, roles.arms, strict=False)]
        named += [(limb, "", "") for limb in (*roles.legs[len(SIDES) :], *chains)]
        self._ends = [limb[2] for limb, _, _ in named]
        self._owners = self._find_owners(set(posed))
        self.centre = self._choose_centre()
        self.root = self._choose_root()
        self._hang_hips()
        done = {bone for each in named for bone in self._solve_limb(*each)}
        needed = {roles.pelvis, *survey.skeleton.strays, *(bone for limb, _, _ in named for bone in limb[:3])}
        toes = {leg[3] for leg in roles.legs}
        for bone in (bone for bone in posed if bone not in done):
            self._turn(bone, may_be_hidden=bone in needed or not (survey.has_shapes or bone in toes))

    def with_slides(self, carried: set[str]) -> dict[str, Control]:
        """A control that the joint above carries, or whose slide does nothing, only turns."""

        def may_slide(name: str) -> bool:
            if name in (self.centre, self.root, *self.handles) or self.keyed[name].is_guide:
                return True
            has_effect = bool(self._effects[name].shifts or self._effects[name].swings)
            return has_effect and name not in carried and not all(self.survey.bones[name].locked_location)

        return {name: replace(each, moves=each.moves and may_slide(name)) for name, each in self.keyed.items()}

    def _give(self, job: str, ranked: Sequence[str], control: Control) -> str:
        """Gives the job to the animator's choice, or to the first of these."""
        name = self.corrections.get(job, next(iter(ranked), ""))
        if job in self.corrections and name and (cause := self._unfitness(name, control)):
            raise FootworkError(
                f'"{title_of(name)}", chosen as the control for {label(job)}, {cause}; choose another under Controls.'
            )
        if job:
            self.jobs[job] = name
        if name:
            self.keyed[name] = control
        return name

    def _unfitness(self, name: str, control: Control) -> str:
        """Why this bone cannot be such a control, or ""."""
        if name not in self._effects:
            return "moves no part of the body as the rig is set" if name in self.survey.bones else "does not exist"
        bone = control.follows if control.follows >= 0 else self._roles.pelvis
        effect = self._effects[name]
        is_moved = bone in effect.spins or bone in effect.shifts or bone in effect.swings
        return "" if is_moved else f'does not move "{self.survey.skeleton.names[bone]}"'

    def _turn(self, bone: int, may_be_hidden: bool) -> None:
        """The most inviting control takes the turn, and the last one before the bone takes what is left of it."""
        survey = self.survey
        job = self._job_of.get(bone, "")
        spare = [name for name in self._owners.get(bone, []) if name not in self.keyed]
        usable = survey.usable(spare)
        is_served = any(control.follows == bone and control.turns for control in self.keyed.values())
        ranked = survey.to_turn(usable or (spare if may_be_hidden and not is_served else []), self._spine)
        if job and not (usable or is_served) and (loose := self._loose_steerers(bone)):
            ranked = [*loose, *ranked]
        name = self._give(job, ranked, Control(bone))
        if name and bone not in self._effects[name].spins:  # the bone aims at it
            self.keyed[name] = Control(bone, turns=False, is_guide=True)
        if usable and name and job not in self.corrections:
            alike = [each for each in usable if survey.appeal(each) > survey.appeal(name) - LESS_INVITING]
            self.keyed.setdefault(max(alike, key=survey.depth), Control(bone))

    def _loose_steerers(self, bone: int) -> list[str]:
        """For a main bone that nothing turns one to one: controls that turn it in good part, or that it aims at."""
        survey = self.survey
        roles = self._roles
        if bone not in (roles.chest, roles.head) and not self._job_of[bone].endswith(("shoulder", "hand", "foot")):
            return []
        base = survey.skeleton.parents[bone] if bone != roles.chest else roles.pelvis
        spare = {name: effect for name, effect in self._effects.items() if name not in self.keyed}
        partial = [name for name, each in spare.items() if each.shares.get(bone, 0) > 0.5 > each.spins.get(base, 0)]
        aimed = [
            name
            for name, effect in spare.items()
            if bone in effect.swings
            and bone not in effect.spins
            and not (bone in effect.shifts or base in effect.swings)
            if not survey.bones[name].is_outside  # an Empty that a head looks at is the animator's own choice
        ]
        return [*survey.to_turn(survey.usable(partial)), *survey.to_slide(survey.usable(aimed, sliding=True))]

    def _find_owners(self, posed: set[int]) -> dict[int, list[str]]:
        """By bone, the controls that turn it and not the joint before it."""
        skeleton = self.survey.skeleton
        roles = self._roles
        spine = self._spine
        bending = {roles.pelvis, *spine, *skeleton.lineage(roles.head), *self._ends} if roles.legs else posed
        depths = {bone: len(skeleton.lineage(bone)) for bone in posed}
        still = _CURLED if roles.on_toes else _STILL
        owners: dict[int, list[str]] = {}
        for name, effect in self._effects.items():
            turned = [bone for bone in effect.shares if bone in posed and effect.turns(bone)]
            highest = min(map(depths.__getitem__, turned), default=0)
            tops = [bone for bone in turned if depths[bone] == highest]
            if effect.turns(roles.pelvis) and spine and not effect.turns(roles.chest):  # the hips hang from the waist
                tops = [[roles.pelvis, *filter(effect.turns, spine)][-1]]
            if len(tops) == 1 and (tops[0] in bending or effect.spins.get(skeleton.parents[tops[0]], 0) < still):
                owners.setdefault(tops[0], []).append(name)

        # Where one control turns several bones as one, it follows the bone that matters most.
        neck = skeleton.path(roles.chest, roles.head)[:-1] if min(roles.chest, roles.head) >= 0 else []
        for bone, others in ((roles.chest, spine[-2::-1]), (roles.head, neck[::-1]), (roles.pelvis, spine)):
            own = self.survey.usable(owners.get(bone, []))
            own = self._sparing_chest(own) if bone == roles.pelvis else own
            giver = next((each for each in others if self.survey.usable(owners.get(each, []))), -1)
            if bone >= 0 and giver >= 0 and not own and all(self._effects[name].turns(bone) for name in owners[giver]):
                owners[bone] = owners.get(bone, []) + owners.pop(giver)
        return owners

    @property
    def _chest(self) -> int:
        return self._roles.chest if self._roles.chest >= 0 else self._roles.pelvis

    def _sparing_chest(self, names: list[str]) -> list[str]:
        return [name for name in names if not self._effects[name].turns(self._chest)]

    def _is_near_hips(self, name: str) -> bool:
        heads = self.survey.heads
        size = norm(heads[self._ends] - heads[self._roles.pelvis]).max() if self._ends else np.inf
        return bool(self.survey.distance(name, self._roles.pelvis) < _NEAR_HIPS * size)

    def _choose_centre(self) -> str:
        """The control that moves the whole trunk."""
        carriers = [name for name, effect in self._effects.items() if effect.slides(self._roles.pelvis)]
        near = list(filter(self._is_near_hips, carriers))
        usable = self.survey.usable(near, sliding=True)
        whole = [name for name in near if self._effects[name].slides(self._chest)]
        tiers = (
            [name for name in usable if name in whole and self._effects[name].turns(self._chest)],
            [name for name in usable if name in whole],
            usable,
            whole,
            carriers,
        )
        return self._give("body", self.survey.to_slide(next(filter(None, tiers), [])), Control(self._roles.pelvis))

    @property
    def _above_centre(self) -> set[str]:
        return dependencies(self.survey.bones, [self.centre]) - {self.centre} if self.centre else set()

    def _choose_root(self) -> str:
        pelvis = self._roles.pelvis
        above = self._above_centre
        carried = {
            name: sum(map(effect.slides, self._ends))
            for name, effect in self._effects.items()
            if name in above and effect.slides(pelvis) and effect.slides(self._chest) and effect.turns(pelvis)
        }
        roots = [
            name for name, count in carried.items() if not self._is_near_hips(name) or 0 < count == len(self._ends)
        ]
        roots = self.survey.to_slide(self.survey.usable(roots, sliding=True))
        return self._give("root", sorted(roots, key=lambda name: -carried[name]), Control(TRAVEL))

    def _hang_hips(self) -> None:
        """Where the hips have a control of their own, the centre carries the joint that they swing about."""
        pelvis = self._roles.pelvis
        outer = self._above_centre | {self.root}
        self._owners[pelvis] = [name for name in self._owners.get(pelvis, []) if name not in outer]
        hips = self.survey.to_turn(self._sparing_chest(self.survey.usable(self._owners[pelvis])), self._spine)
        if hips and self.centre and self.centre not in hips:
            pivot = min([pelvis, *self._spine], key=lambda bone: self.survey.distance(hips[0], bone))
            self.keyed[self.centre] = Control(pivot)

    def _solve_limb(self, limb: tuple[int, ...], job: str, guide_job: str) -> set[int]:
        """Finds the limb's IK controls, if it has any. Returns the bones that then need no other."""
        survey = self.survey
        upper, lower, end = limb[:3]
        others = [each for each in self._ends if each != end]
        handles, share = limbs.find_handles(survey, limb, others, self.keyed)
        paws = limbs.find_paw_handles(survey, limb, others, self.keyed) if self._roles.on_toes else []
        if paws:  # a heel control then has only the bone above the paw to turn
            handles, share, end = paws, 1.0, max(limb)
        if not handles and self.corrections.get(job) in survey.bones.keys() - self._effects.keys():
            return set()  # a correction that waits for the limb to be in IK again
        if not (handle := self._give(job, handles, Control(end))):
            return set(limb) if handles else set()  # switched off, or in FK
        self.solved.append(limb[:3])
        self.handles.append(handle)
        self.stretchy |= dict.fromkeys(limbs.find_scalers(survey, limb), limb[:3])
        self._guide(limb, guide_job, {*handles, *self.keyed})
        done = {upper, lower}
        if self._effects[handle].shares.get(end, 0.0) > 0.5 * share:
            done |= {end} if paws else {end, *self._roll(limb, handle)}
        elif all(survey.bones[handle].locked_rotation):
            self.keyed[handle] = Control(end, turns=False)
        if not 0 < share < 1 - 3 * limbs.SOME:
            return done
        for bone in limb[:3]:  # it is partly in FK
            self._owners[bone] = limbs.find_partial_turners(survey, bone, 1 - share, handles)
        for toe in (toe for toe in limb[3:] if toe >= 0 and not self._owners.get(toe)):
            either = limbs.find_partial_turners(survey, toe, min(share, 1 - share), handles)
            self.keyed |= dict.fromkeys(survey.usable(either), Control(toe))
        return set()

    def _guide(self, limb: tuple[int, ...], job: str, taken: set[str]) -> None:
        """Finds the pole target or, if there is none, the control that swivels the limb."""
        poles = limbs.find_poles(self.survey, limb, taken)
        swivels = limbs.find_swivels(self.survey, limb, taken)
        chosen = self.corrections.get(job)
        has_pole = self.survey.usable(poles, sliding=True) if self.survey.usable(swivels) else poles
        if chosen in swivels or not (has_pole or chosen):
            swivel = Control(limb[0], moves=False, only_unlocked=True, is_guide=True)
            self._give(job, self.survey.usable(swivels), swivel)
        else:
            self._give(job, poles, Control(limb[0], turns=False, is_guide=True))

    def _roll(self, limb: tuple[int, ...], handle: str) -> set[int]:
        """A reverse foot with no control for the toe bends it by lifting the heel. Returns the toe, if so."""
        survey = self.survey
        foot = limb[2]
        toe = limb[3] if len(limb) > 3 else -1
        if toe < 0 or not self._effects[handle].turns(toe):
            return set()
        job = self._job_of.get(toe, "")
        turning_foot = self._owners.get(foot, [])
        rival = max(map(survey.appeal, survey.usable(self._owners.get(toe, []))), default=-np.inf)
        rolls = limbs.find_rolls(survey, turning_foot, toe)
        rolls = [name for name in rolls if survey.appeal(name) > rival + LESS_INVITING]
        if not (self.corrections[job] in turning_foot if job in self.corrections else rolls):
            return set()
        self._give(job, rolls, Control(foot, moves=False, only_unlocked=True))
        self.keyed[handle] = Control(toe)
        return {toe}


def _jobs_of(skeleton: Skeleton, roles: Roles) -> dict[int, str]:
    """What to call the turning of each main bone."""
    if not roles.legs:
        return {}
    spine = skeleton.path(roles.pelvis, roles.chest) if roles.chest >= 0 else []
    jobs = {bone: f"spine_{count}" for count, bone in enumerate(spine, 1)}
    jobs |= {bone: "neck" for bone in skeleton.path(roles.chest, roles.head)[:-1][:1] if roles.head >= 0}
    jobs |= {roles.head: "head", roles.chest: "chest", roles.pelvis: "hips"}
    for parts, pair in ((LEG, roles.legs), (ARM, roles.arms)):
        for side, limb in zip(SIDES, pair, strict=False):
            jobs |= {bone: f"{side}_{part}" for bone, part in zip(limb, parts, strict=True)}
    for side, arm in zip(SIDES, roles.arms, strict=False):
        jobs |= dict.fromkeys(skeleton.path(roles.chest, arm[0])[:-1][:1], f"{side}_shoulder")
    return jobs
