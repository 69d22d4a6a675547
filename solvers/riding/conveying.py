"""Takes a motion from a snapshot back onto the ground as it moves. Each foot goes with what it stands on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import UP, Array, norm, ramp, smooth, spans
from ..beats.keys import Keys
from ..beats.model import Posture, Segment, State
from ..beats.segments import without_stills
from ..beats.solving import Ask
from ..character.model import Character
from ..creatures import legs as creature_legs
from ..creatures.skin import ends_of
from ..ik.legs import ankles_of, bring_within_reach, move_ankles
from ..motion.model import Motion
from ..motion.planting import Floors, plant_feet
from ..rotations import between, from_vectors, heading_of, orthonormal, rotate, to_vectors
from ..world.rides import carry
from .snapshots import Snapshot, moved, moved_stand

# Seconds on a body of reference size.
_CHANGING = 0.15  # the blur over which the body passes from one ride to another
_FEELING = 0.25  # and that with which it answers a ride's jolts
_RIGHTING = 0.6  # in which it finds its balance at the start of a beat
_BALANCED = 0.85  # the share of a ride's tilt and of its acceleration that it leans against
_MOST_LEAN = np.radians(16)


@dataclass(frozen=True, eq=False)
class Conveyed:
    """A segment that was solved in a snapshot, with a row for each frame."""

    ask: Ask  # as it truly is
    snapshot: Snapshot
    solved: Segment

    @classmethod
    def of(cls, ask: Ask, snapshot: Snapshot, segment: Segment) -> "Conveyed":
        return cls(ask, snapshot, without_stills(segment))

    @property
    def character(self) -> Character:
        return self.ask.actor.character

    @cached_property
    def frames(self) -> Array:
        return self.ask.start.frame + np.arange(len(self.solved.motion))

    @cached_property
    def _ends(self) -> Array:
        """(row, foot, xyz)"""
        heads = self.solved.motion.heads()
        plan = self.character.plan
        return heads[:, [leg.foot for leg in plan.legs]] if plan else ankles_of(self.character, heads)

    @cached_property
    def _shares(self) -> dict[int, Array]:
        """By ride: (row, foot), which is 1 while that foot stands on it, and changes in a swing."""
        rows = np.arange(len(self.frames))
        shares: dict[int, Array] = {}
        for foot, ends in enumerate(self._ends.swapaxes(0, 1)):
            contacts = spans(self.solved.motion.contacts[:, foot])
            rides = self.snapshot.under(ends[contacts.sum(axis=1) // 2], self.character.leg)
            if not len(contacts):
                contacts, rides = np.array([(0, 1)]), np.array([self.snapshot.own])
            for ride in np.unique(rides).tolist():
                gradual = np.interp(rows, (contacts - (0, 1)).ravel(), np.repeat(rides == ride, 2))
                shares.setdefault(ride, np.zeros(self._ends.shape[:2]))[:, foot] = ramp(gradual, 0, 1)
        return shares

    @property
    def last_ride(self) -> int:
        return max(self._shares, key=lambda ride: self._shares[ride][-1].sum())

    @cached_property
    def crossing(self) -> Array:
        """The rows on which the feet are not all on one ride."""
        return np.flatnonzero(np.max([each.min(axis=1) for each in self._shares.values()], axis=0) < 1)

    def mismatch(self) -> Array:
        """Returns the most (xyz) by which two rides have come apart under the feet, while it is on both."""
        rows = self.crossing
        most = np.zeros(3)
        points = self._ends[rows].mean(axis=1)
        placed = {ride: carry(self.snapshot.conveying(ride, self.frames[rows]), points) for ride in self._shares}
        for a, b in ((a, b) for a in placed for b in placed if a < b):
            is_on_both = self._shares[a][rows].any(axis=1) & self._shares[b][rows].any(axis=1)
            most = np.maximum(most, np.abs(placed[a] - placed[b])[is_on_both].max(axis=0, initial=0))
        return most

    def _blended(self, shares: dict[int, Array], pivots: Array) -> Array:
        """Returns the (row, 4, 4) that lie between the rides', by these (row) shares, at these (row, xyz)."""
        mean = sum(each[:, None, None] * self.snapshot.conveying(ride, self.frames) for ride, each in shares.items())
        matrices = np.array(mean)
        matrices[:, :3, :3] = orthonormal(matrices[:, :3, :3])
        matrices[:, :3, 3] += carry(np.array(mean), pivots) - carry(matrices, pivots)
        return matrices

    @cached_property
    def _body(self) -> Array:
        blur = _CHANGING * self.character.tempo * self.ask.actor.rate
        shares = {ride: smooth(each.mean(axis=1), blur) for ride, each in self._shares.items()}
        return self._blended(shares, self.solved.motion.root)

    def segment(self) -> Segment:
        solved, body = self.solved, self._body
        balanced = self._balanced()
        motion = moved(balanced, body)
        if len(self.crossing):
            self._step_across(motion, balanced)
        props = {
            key: replace(prop, matrices=body[prop.first : prop.first + len(prop.matrices)] @ prop.matrices)
            for key, prop in solved.props.items()
        }
        knocks = []
        for knock in solved.knocks:
            conveying = self.snapshot.conveying(self.last_ride, knock.first + np.arange(len(knock.matrices)))
            knocks.append(replace(knock, matrices=conveying @ knock.matrices))
        return replace(
            solved,
            motion=motion,
            course=carry(body, solved.course),
            headings=solved.headings + np.unwrap(heading_of(body[:, :3, :3])),
            end=self._end(motion),
            props=props,
            knocks=knocks,
        )

    def _end(self, motion: Motion) -> State:
        end, last = self.solved.end, self._body[-1]
        items = dict(self.ask.start.moved)
        for key, item in end.moved.items():
            if key in self.solved.props or key not in items:
                row = np.clip((item.free_from or end.frame) - self.frames[0], 0, len(motion) - 1)
                items[key] = replace(item, matrix=self._body[row] @ item.matrix, own_motion=None)
        poses = motion.take(np.maximum([len(motion) - 2, len(motion) - 1], 0))
        return replace(
            end,
            poses=replace(end.poses, root=poses.root.round(6), turns=poses.turns.round(6), touches=poses.touches),
            moved=items,
            course=moved_stand(end.course, last),
            way_out=moved_stand(end.way_out, last),
            sideways=end.sideways and moved(end.sideways, last),
        )

    def _balanced(self) -> Motion:
        """Returns the motion leaning against the ride's tilt and its jolts, if only its feet touch anything."""
        ask, character, solved = self.ask, self.character, self.solved
        motion = solved.motion
        stands = ask.start.posture == solved.end.posture == Posture.STANDING and motion.contacts.shape[1] == 2
        if character.plan or not stands or solved.props or solved.kept or len(motion) < 3:
            return motion
        rate, second = ask.actor.rate, character.tempo * ask.actor.rate
        feet = smooth(self._ends.mean(axis=1), _FEELING * second)
        felt = np.tile(character.gravity * UP, (len(motion), 1))
        for ride, share in self._shares.items():
            before, now, after = (carry(self.snapshot.conveying(ride, self.frames + at), feet) for at in (-1, 0, 1))
            felt[1:] += (share.mean(axis=1, keepdims=True) * (before - 2 * now + after) * (1, 1, 0) * rate**2)[1:]
        upright = rotate(self._body[:, :3, :3].swapaxes(1, 2), smooth(felt, _FEELING * second))
        leans = _BALANCED * to_vectors(between(np.broadcast_to(UP, upright.shape), upright))
        leans *= np.minimum(_MOST_LEAN / (norm(leans) + 1e-12), 1)[:, None]
        rows = np.arange(len(motion))
        leans *= ramp(rows, 0, _RIGHTING * second)[:, None] if ask.start.is_posed else 1.0
        leans *= ramp(rows[::-1], 1, _RIGHTING * second)[:, None] if isinstance(ask.following, Keys) else 1.0
        if np.abs(leans).max() < 1e-3:
            return motion
        turns = from_vectors(leans)
        leaning = motion.moved(turns, feet - rotate(turns, feet))
        for leg in character.stance.legs:
            leaning.turns[:, list(leg[2:])] = motion.turns[:, list(leg[2:])]
        bring_within_reach(character, leaning, self._ends)
        move_ankles(character, leaning, self._ends)
        floors = replace(Floors.under(character, leaning, self.snapshot.world.terrain), holds_start=True)
        return plant_feet(character, leaning, floors)

    def _step_across(self, motion: Motion, solved: Motion) -> None:
        """Puts each foot of a motion that has been carried as a whole on its own ride, in place."""
        character, plan = self.character, self.character.plan
        heads = solved.heads()
        ankles = ankles_of(character, heads) if plan is None else np.zeros(0)
        for foot, ends in enumerate(self._ends.swapaxes(0, 1)):
            own = self._blended({ride: each[:, foot] for ride, each in self._shares.items()}, ends)
            if plan:
                leg = plan.legs[foot]
                creature_legs.move_end(leg, motion, carry(own, ends_of(leg, solved, heads)))
                parts = [leg.paw] * (leg.paw >= 0)
            else:
                ankles[:, foot] = carry(own, ankles[:, foot])
                parts = list(character.stance.legs[foot][2:])
            motion.turns[:, parts] = own[:, None, :3, :3] @ solved.turns[:, parts]
        if plan is None:
            bring_within_reach(character, motion, ankles)
            move_ankles(character, motion, ankles)
