"""Begins a walk from whatever the character is doing."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, mix, norm, ramp, spans
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles
from ..motion import Motion
from ..planting import sole_points
from ..rotations import from_vectors, heading_of, inverse, to_vectors
from ..track import Track, as_places
from .graph import STAND, Edges, Graph, edges_into

DETAILS_FADE = 0.5  # seconds in which the first pose's fingers and shoulders relax
_MOVING = 0.45  # metres per second on a body of reference size
_CHOICES = 12


@dataclass(frozen=True, eq=False)
class Entrance:
    poses: Motion  # the frame before, and the first
    is_posed: bool  # a rest pose is no pose to start from: only its place counts

    def stand(self, character: Character) -> Track:
        turns = self.poses.turns[-1]
        return Track(
            as_places(self.poses.root[-1]), float(heading_of(turns[0] + self.is_posed * turns[character.stance.chest]))
        )

    def is_moving(self, character: Character) -> bool:
        """Faster than any run is a cut, not a move."""
        speed = norm(np.diff(self.poses.root[:, :2], axis=0))[0] * self.poses.rate / character.tempo
        return bool(self.is_posed and _MOVING < speed < 12)

    def floor(self, character: Character) -> float:
        """The height of the lower sole."""
        heads = self.poses.heads()
        return float(min(sole_points(character, self.poses, heads, side)[-1, :, 2].min() for side in range(2)))

    def footing(self, character: Character) -> float:
        """The height of what it stands on. A sole that is about on the plane z = 0 is taken to be."""
        floor = self.floor(character)
        return floor if abs(floor) > 0.3 * character.leg else 0.0

    def easing(self, character: Character, standing: Motion) -> float:
        """The seconds that it needs to get from its pose to standing."""
        if not self.is_posed or self.is_moving(character):
            return 0.0
        heads = self.stand(character).inverted().carry(self.poses).heads()[-1] - (0, 0, self.floor(character))
        return float(0.75 * np.sqrt(norm(heads - standing.heads()[0]).max()))


def openings(graph: Graph, entrance: Entrance) -> Edges:
    """Edges into the middle of the steps whose legs are placed and moving most like the character's."""
    character, steps = graph.character, graph.steps
    parts = [0, *(part for leg in character.stance.legs for part in leg[1:3])]
    heads = entrance.stand(character).inverted().carry(entrance.poses).heads()[:, parts] - (
        0,
        0,
        entrance.floor(character),
    )
    horizon = 0.2 * character.tempo
    wanted = np.hstack([heads[1], (heads[1] - heads[0]) * entrance.poses.rate * horizon])
    found = []
    for row in np.intersect1d(graph.edges.step, np.flatnonzero(steps.source != STAND)):
        take, frames = graph.takes[steps.take[row]], np.arange(max(steps.first[row], 1), steps.last[row])
        now, before = take.heads[frames][:, parts], take.heads[frames - 1][:, parts]
        before = take.track[frames].to(take.track[frames - 1]).carry_points(before)
        offsets = np.concatenate([now, (now - before) * graph.rate * horizon], axis=2) - wanted
        distances = np.sqrt((offsets**2).sum(axis=2).mean(axis=1)) / character.leg
        found.append((distances.min(), row, frames[distances.argmin()]))
    distances, rows, frames = np.array(sorted(found)[:_CHOICES]).T
    return edges_into(
        graph.takes, steps, np.full(len(rows), graph.node_count), rows.astype(int), frames.astype(int), distances
    )


def eased_in(character: Character, motion: Motion, entrance: Entrance, seconds: float) -> Motion:
    """Starts on the character's own pose. A foot that stands stays where it is until its first step."""
    pose, times = entrance.poses.take(slice(-1, None)), np.arange(len(motion)) / motion.rate
    fading = ramp(times, max(seconds, 0.45 * character.tempo), 0) * entrance.is_posed
    heads, own_heads = motion.heads(), pose.heads()
    ankles, contacts = ankles_of(character, heads), motion.contacts.copy()
    shifts, shares = ankles_of(character, own_heads)[0] - ankles[0], np.tile(fading[:, None], len(motion.skeleton))
    for side, leg in enumerate(character.stance.legs):
        lift = (
            sole_points(character, pose, own_heads, side)[..., 2].min()
            - sole_points(character, motion.take(slice(1)), heads[:1], side)[..., 2].min()
        )
        stands = contacts[0, side] and abs(lift) < 0.04 * character.leg and norm(shifts[side]) < 0.6 * character.leg
        if stands:
            swings = spans(~contacts[:, side])
            shares[:, leg[2:]] = (
                ramp(times * motion.rate, swings[0, 1], swings[0, 0] - 1)[:, None] if len(swings) else 1.0
            )
        elif contacts[0, side] and entrance.is_posed and not entrance.is_moving(character):
            contacts[:, side] &= fading == 0
        held = shares[:, leg[2], None] * shifts[side]
        ankles[:, side] += np.column_stack([held[:, :2], fading * shifts[side, 2]])
    changes = to_vectors(pose.turns[0] @ inverse(motion.turns[0]))
    vectors = shares[..., None] * changes
    for leg in character.stance.legs:  # a foot keeps its heading, and flattens like the rest
        vectors[:, leg[2:], :2] = fading[:, None, None] * changes[list(leg[2:]), :2]
    root = motion.root + fading[:, None] * (pose.root - motion.root[0])
    offsets = _shoulders(character, pose, ramp(times, DETAILS_FADE, 0)) if entrance.is_posed else None
    result = Motion(motion.skeleton, motion.rate, root, from_vectors(vectors) @ motion.turns, contacts, offsets)
    move_ankles(character, result, ankles)
    return result


def _shoulders(character: Character, pose: Motion, shares: Array) -> Array:
    """`Motion.offsets` with the arms hung where the pose's collar bones put them."""
    figure = character.stance.figure
    offsets = np.tile(figure.heads - figure.heads[np.maximum(figure.parents, 0)], (len(shares), 1, 1))
    if pose.offsets is not None:
        arms = [arm[0] for arm in character.stance.arms]
        offsets[:, arms] = mix(offsets[:, arms], pose.offsets[:, arms], shares[:, None, None])
    return offsets
