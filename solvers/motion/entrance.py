"""Begins a motion from whatever the character is doing."""

from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array, mix, norm, ramp, spans
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles
from ..rotations import blend, from_vectors, heading_of, inverse, to_vectors
from .model import Motion
from .planting import sole_points
from .track import Track, as_places

_DETAILS_FADE = 0.5  # seconds in which the first pose's fingers and shoulders relax
_MOVING = 0.45  # metres per second on a body of reference size
_COASTING = 0.22  # seconds in which the limbs give up the speed that they came with
_SKIPPED = 0.75  # the most seconds of a clip that are left out to find the same foot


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

    def stride(self, character: Character) -> tuple[Array, Array]:
        """The place and the velocity of each part, as seen from where it stands."""
        heads = self.stand(character).inverted().carry(self.poses).heads() - (0, 0, self.floor(character))
        return heads[1], (heads[1] - heads[0]) * self.poses.rate

    def easing(self, character: Character, standing: Motion) -> float:
        """The seconds that it needs to get from its pose to standing."""
        if not self.is_posed or self.is_moving(character):
            return 0.0
        heads = self.stand(character).inverted().carry(self.poses).heads()[-1] - (0, 0, self.floor(character))
        return float(0.75 * np.sqrt(norm(heads - standing.heads()[0]).max()))


def stride_distances(character: Character, wanted: tuple[Array, Array], heads: Array, velocities: Array) -> Array:
    """(frame), in legs: how unlike `Entrance.stride` the legs are placed and moving."""
    parts = [0, *(part for leg in character.stance.legs for part in leg[1:3])]
    offsets = np.concatenate([heads - wanted[0], (velocities - wanted[1]) * 0.2 * character.tempo], axis=2)[:, parts]
    return np.sqrt((offsets**2).sum(axis=2).mean(axis=1)) / character.leg


def best_join(character: Character, motion: Motion, entrances: list[Entrance]) -> tuple[int, int]:
    """Which of these frames to leave on, and which of a clip's first step to go on from. Earlier is better."""
    if not entrances[0].is_moving(character):
        return 0, 0
    start = motion.take(slice(max(min(round(_SKIPPED * character.tempo * motion.rate), len(motion) // 3), 1) + 1))
    heads, back = start.heads(), _stands(character, start)[:-1].inverted()
    now, later = back.carry_points(heads[:-1]), back.carry_points(heads[1:])
    distances = np.array(
        [stride_distances(character, each.stride(character), now, (later - now) * motion.rate) for each in entrances]
    )
    distances += 0.1 * np.indices(distances.shape).sum(axis=0) / motion.rate
    leaving, entering = np.unravel_index(distances.argmin(), distances.shape)
    return int(leaving), int(entering)


def _stands(character: Character, motion: Motion) -> Track:
    return Track(as_places(motion.root), heading_of(motion.turns[:, 0] + motion.turns[:, character.stance.chest]))


def taken_over(character: Character, motion: Motion, entrance: Entrance) -> Motion:
    """A clip over the plane z = 0, moved to where the character is, and begun on its pose."""
    placing = entrance.stand(character).then(_stands(character, motion)[0].inverted())
    return eased_in(character, placing.carry(motion).moved(np.eye(3), entrance.footing(character) * UP), entrance, 0.0)


def faded_details(
    character: Character, first: dict[int, Array], own: dict[int, Array], motion: Motion
) -> dict[int, Array]:
    """`Character.details` that begin as the first pose has them, and relax to `own` or else to the stance."""
    shares = ramp(np.arange(len(motion)) / motion.rate, 0, _DETAILS_FADE)[:, None]
    return own | {
        bone: blend(turn, own.get(bone, character.stance.turns[bone]), shares) for bone, turn in first.items()
    }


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
    offsets = _shoulders(character, pose, ramp(times, _DETAILS_FADE, 0)) if entrance.is_posed else None
    result = Motion(motion.skeleton, motion.rate, root, from_vectors(vectors) @ motion.turns, contacts, offsets)
    if entrance.is_moving(character) and len(result) > 2:
        _keep_momentum(character, result, ankles, entrance.poses)
    move_ankles(character, result, ankles)
    return result


def _keep_momentum(character: Character, motion: Motion, ankles: Array, before: Motion) -> None:
    """Changes `motion` and `ankles` so that they leave the first frame at the speeds with which `before` came to it."""
    times = np.arange(len(motion)) / motion.rate
    coasting = (times * np.maximum(1 - times / (_COASTING * character.tempo), 0) ** 2)[:, None]

    def lacking(own: Array, theirs: Array) -> Array:
        return (theirs[1] - theirs[0]) * before.rate - (own[1] - own[0]) * motion.rate

    spins = [to_vectors(each.turns[1] @ inverse(each.turns[0])) * each.rate for each in (before, motion)]
    is_swinging = ~np.logical_or.accumulate(motion.contacts)
    spin = coasting[..., None] * (spins[0] - spins[1])
    for side, leg in enumerate(character.stance.legs):
        free = ramp(np.arange(len(motion)), is_swinging[:, side].sum(), is_swinging[:, side].sum() - 3)[:, None]
        ankles[:, side] += free * coasting * lacking(ankles, ankles_of(character, before.heads()))[side]
        spin[:, leg[2:]] *= free[..., None]
    motion.root[:] += coasting * lacking(motion.root, before.root)
    motion.turns[:] = from_vectors(spin) @ motion.turns


def _shoulders(character: Character, pose: Motion, shares: Array) -> Array:
    """`Motion.offsets` with the arms hung where the pose's collar bones put them."""
    figure = character.stance.figure
    offsets = np.tile(figure.heads - figure.heads[np.maximum(figure.parents, 0)], (len(shares), 1, 1))
    if pose.offsets is not None:
        arms = [arm[0] for arm in character.stance.arms]
        offsets[:, arms] = mix(offsets[:, arms], pose.offsets[:, arms], shares[:, None, None])
    return offsets
