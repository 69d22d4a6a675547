"""Finds what carries each control, by posing them all at random and seeing what its space has kept to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, unit
from ..rotations import between, from_vectors, inverse, rotate, rotations_of, to_vectors
from ..skeleton import Skeleton
from .bones import dependencies, distances
from .controls import ARMATURE, WORLD, Carrier, Control, Space
from .posing import REST, Pose
from .probing import ARMATURE_OBJECT, Nudge, Probe, sliding_axes

_POSES = 8
_TURN = 0.2  # radians
_SLIDE = 0.015  # in the rig's sizes
_EXACT = 2e-3  # in radians, or in tenths of the rig's size
_CARRIED = 0.003  # in the rig's sizes


class Trials:
    """The rig in a few random poses. Every pose here is a change from neutral, in the armature's space."""

    def __init__(
        self,
        probe: Probe,
        skeleton: Skeleton,
        keyed: dict[str, Control],
        solved: Sequence[tuple[int, ...]],
        sliding: set[str],
    ) -> None:
        """Only the `sliding` controls and the poles are slid, so that it shows whether joints hold the others."""
        self.sliding = sliding
        self.probe = probe
        self.skeleton = skeleton
        self.keyed = keyed
        self.solved = solved
        self._limbs = {bone for limb in solved for bone in limb}
        self.size = probe.size_of(skeleton.names)
        random = np.random.default_rng(0)
        self.nudges = [self._nudges(random) for _ in range(_POSES)]
        self.world = np.array([probe.evaluate(each) for each in self.nudges])
        self.turns = rotations_of(self.world) @ inverse(rotations_of(probe.neutral.world))
        self._needs = {name: dependencies(probe.bones, [name]) for name in (*skeleton.names, *keyed)}

    def _nudges(self, random: np.random.Generator) -> dict[str, Nudge]:
        neutral = self.probe.neutral
        tops = {each: limb[0] for limb in self.solved for each in (limb[2], *self.skeleton.children[limb[2]])}
        nudges = {}
        for name, control in self.keyed.items():
            move = random.uniform(-1, 1, 3) * _SLIDE * self.size
            if control.follows in tops:  # the limb must stay bent, or it could not follow
                ends = [neutral.head(self.skeleton.names[each]) for each in (tops[control.follows], control.follows)]
                move += random.uniform(0.2, 0.35) * (ends[0] - ends[1])
            slides = control.moves and (control.is_guide or name in self.sliding)
            turn = self.probe.random_turn(name, _TURN, random) if control.turns else None
            nudges[name] = Nudge(turn, self.probe.slide_by(name, move) if slides else None)
        if any(bone.is_outside for bone in self.probe.bones.values()):
            turn = from_vectors(random.uniform(-0.05, 0.05, 3))
            nudges[ARMATURE_OBJECT] = Nudge(turn, random.uniform(-1, 1, 3) * _SLIDE * self.size)
        return nudges

    def change(self, carrier: Carrier) -> Pose:
        if carrier == WORLD:
            return Pose(np.tile(REST.turn, (_POSES, 1, 1)), np.zeros((_POSES, 3)))
        name = carrier if isinstance(carrier, str) else (*self.skeleton.names, ARMATURE_OBJECT)[carrier]
        row = self.probe.neutral.rows[name]
        turns = self.turns[:, row]
        return Pose(turns, self.world[:, row, :3, 3] - rotate(turns, self.probe.neutral.head(name)))

    def _space_of(self, name: str) -> tuple[Array, Array]:
        """Returns the turns of its space, and where its head would have been if it had not been slid."""
        bone = self.probe.bones[name]
        neutral = self.probe.neutral
        row = neutral.rows[name]
        own = np.array([np.eye(3) if each[name].turn is None else each[name].turn for each in self.nudges])
        slides = np.array([np.zeros(3) if each[name].slide is None else each[name].slide for each in self.nudges])
        rest = rotations_of(neutral.world[row])
        turns = self.turns[:, row] @ rest @ inverse(own) @ rest.T
        is_overruled = self.keyed[name].is_guide or any(kind.startswith("LIMIT") for _, kind in bone.constraints)
        if is_overruled and not any(kind in ("CHILD_OF", "ARMATURE") for _, kind in bone.constraints):
            parent = bone.parent if bone.inherits_rotation else ARMATURE_OBJECT
            turns = turns if bone.is_outside else self.turns[:, neutral.rows[parent]]
        moves = rotate(turns @ sliding_axes(bone, neutral.world[row], neutral.basis[row]), slides)
        return turns, self.world[:, row, :3, 3] - moves * (not bone.connected)

    def _carriers(self, name: str) -> list[Carrier]:
        """All that can move its space and that it cannot move. Of equally good ones, the first is the surest."""
        sources = distances(self.probe.bones, [name])
        controls = [each for each in sources if each in self.keyed and name not in self._needs[each]]
        controls = [each for each in controls if not self.keyed[each].is_guide]
        bones = [bone for bone, each in enumerate(self.skeleton.names) if name not in self._needs[each]]
        followed = {control.follows for control in self.keyed.values()}
        bones = [
            bone for bone in bones if bone in followed or self.skeleton.names[bone] in sources or bone in self._limbs
        ]
        shared = [
            bone for bone in bones if self._needs[self.skeleton.names[bone]] & self.keyed.keys() <= sources.keys()
        ]
        return [*controls, ARMATURE, WORLD, *sorted(shared, key=lambda bone: bone not in followed)]

    def is_carried(self, name: str) -> bool:
        """Whether it keeps to its own joint, as the joint above moves that."""
        bone = self.keyed[name].follows
        parent = self.skeleton.parents[bone] if bone >= 0 else -1
        if parent < 0 or name in self.sliding:
            return False
        head = self.probe.neutral.head(name)
        heads = self.world[:, self.probe.neutral.rows[name], :3, 3]
        return all(norm(self.change(each).carry(head) - heads).max() < _CARRIED * self.size for each in (bone, parent))

    def space(self, name: str) -> tuple[Space, bool]:
        """Also says whether that is just what the rig does."""
        turns, heads = self._space_of(name)
        carriers = self._carriers(name)
        changes = [self.change(each) for each in carriers]
        head = self.probe.neutral.head(name)
        drifts = np.array([norm(change.carry(head) - heads).max() for change in changes]) / (0.1 * self.size)
        rests = to_vectors(inverse(np.array([change.turn for change in changes])) @ turns)  # (carrier, pose, xyz)
        errors = norm(rests).max(axis=1)
        turn = _first_best(errors)
        place = turn if drifts[turn] < drifts.min() + _EXACT else _first_best(drifts)
        space = Space(carriers[place], carriers[turn])
        if errors[turn] > _EXACT:
            others = [*self._blends(space, carriers, changes, rests), *self._aims(space, carriers, changes, turns)]
            error, better = min(others, key=lambda each: each[0])
            space = better if error < 0.7 * errors[turn] else space
        return space, bool(max(errors[turn], drifts[place]) < _EXACT)

    def _blends(
        self, space: Space, carriers: list[Carrier], changes: list[Pose], rests: Array
    ) -> list[tuple[float, Space]]:
        """The best of each kind of space that takes a share of another turn, with its error."""
        turns = np.array([change.turn for change in changes])
        controls = [at for at, each in enumerate(carriers) if isinstance(each, str)]
        leads = {"other": to_vectors(inverse(turns)[:, None] @ turns[None])}  # (carrier, leader, pose, xyz)
        if controls:
            own = [to_vectors(inverse(self._space_of(str(carriers[at]))[0]) @ turns[at]) for at in controls]
            leads["own"] = np.broadcast_to(own, (len(carriers), len(own), _POSES, 3))
        found = []
        for kind, lead in leads.items():
            shares = np.einsum("clpi,cpi->cl", lead, rests) / np.maximum((lead**2).sum(axis=(2, 3)), 1e-9)
            errors = norm(rests[:, None] - shares[..., None, None] * lead).max(axis=2) + (np.abs(shares) > 1.5)
            at, leader = np.unravel_index(_first_best(errors.ravel()), errors.shape)
            blended = replace(
                space,
                turn=carriers[at],
                leader=carriers[controls[leader] if kind == "own" else leader],
                base=None if kind == "own" else carriers[at],
                share=float(shares[at, leader]),
            )
            found.append((float(errors[at, leader]), blended))
        return found

    def _aims(
        self, space: Space, carriers: list[Carrier], changes: list[Pose], turns: Array
    ) -> list[tuple[float, Space]]:
        """The best space that swings with the line of each IK limb, with its error."""
        neutral = self.probe.neutral
        found = []
        for upper, _, end in self.solved:
            rows = [neutral.rows[self.skeleton.names[bone]] for bone in (upper, end)]
            line = unit(neutral.world[rows[1], :3, 3] - neutral.world[rows[0], :3, 3])
            lines = self.world[:, rows[1], :3, 3] - self.world[:, rows[0], :3, 3]
            carried = np.array([change.turn for change in changes])
            aimed = between(*np.broadcast_arrays(rotate(carried, line), lines)) @ carried
            errors = norm(to_vectors(inverse(aimed) @ turns)).max(axis=1)
            best = _first_best(errors)
            found.append((float(errors[best]), replace(space, turn=carriers[best], aim=(upper, end))))
        return found


def _first_best(errors: Array) -> int:
    return int(np.argmax(errors < errors.min() + _EXACT))


def with_spaces(trials: Trials, keyed: dict[str, Control], needed: set[str]) -> dict[str, Control]:
    """Leaves out a control that only repeats the one that it hangs from, unless it is `needed`."""
    found = {}
    repeats: dict[Carrier | None, Carrier] = {}
    for name, control in keyed.items():
        space, is_exact = trials.space(name)
        above = keyed.get(space.turn) if isinstance(space.turn, str) and space.place == space.turn else None
        is_repeat = above and above.follows == control.follows and above.turns and not above.is_guide
        if is_exact and is_repeat and name not in needed and not control.is_guide:
            repeats[name] = space.turn
        else:
            found[name] = replace(control, space=space)

    def kept(carrier: Carrier) -> Carrier:
        return kept(repeats[carrier]) if carrier in repeats else carrier

    for name, control in found.items():
        space = control.space
        leader, base = (None if each is None else kept(each) for each in (space.leader, space.base))
        space = replace(space, place=kept(space.place), turn=kept(space.turn), leader=leader, base=base)
        found[name] = replace(control, space=space)
    return found
