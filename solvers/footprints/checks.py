"""Finds the steps that a body cannot take, before any motion is solved."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import GRAVITY, Array, norm
from ..character.model import Character
from ..character.roles import SIDES
from ..errors import FootworkError
from ..rotations import wrap
from .prints import MAX_PRINTS, Gait, Prints

# On a body of reference size, and a little past what athletes do.
_LAUNCH_SPEED = 4.4, 5.0  # off one foot, and off two
_STANDING_JUMP = 3.6  # metres
_LANDING_SPEED = 9.0
_GROUND_SPEED = 11.0
_SWING_SPEED = 15.0
_STEEPEST = np.radians(42)
SHORTEST_SWING = 0.1  # seconds


def require_sequence(prints: Prints) -> None:
    if len(prints) > MAX_PRINTS:
        raise FootworkError(f"{len(prints)} footprints are over the limit of {MAX_PRINTS}; bake them in parts.")
    if len(prints) < 2:
        count = "there is only one footprint" if len(prints) else "there are no footprints"
        raise FootworkError(f"{count}, and a body needs one under each foot; lay them along a curve or click some.")
    for side, name in enumerate(SIDES):
        if not len(prints.of_side(side)):
            raise FootworkError(f"no footprint is for the {name} foot; add one, or change a print's side.")


def longest_walking_step(character: Character) -> float:
    return character.leg + 0.9 * min(character.soles[0].length, 0.6 * character.leg)


def treading(prints: Prints, character: Character) -> Array:
    """(print): how far it is from the other foot's, in units where under 1 is on top of it."""
    sole, other = character.soles[0], prints.other
    local = np.einsum("pi,pij->pj", prints.positions - prints.positions[other], prints.frames[other])
    return np.abs(local / (0.6 * sole.length, 0.5 * sole.width, 0.05 * character.leg)).max(axis=1)


def find_problems(prints: Prints, character: Character, unsupported: Array) -> dict[int, str]:
    """One sentence for each row that is impossible. `unsupported` marks the prints that found no foothold."""
    problems: dict[int, str] = {}
    for rows, sentence in _rules(prints, character, unsupported):
        for row in map(int, np.flatnonzero(rows)):
            problems.setdefault(row, sentence(row))
    return dict(sorted(problems.items()))


def strain_problems(prints: Prints, times: Array, strained: Array) -> dict[int, str]:
    """For the (sample, side) contacts that the legs cannot keep. Near a flight, its landing gets the blame."""
    rows: set[int] = set()
    for side, when in enumerate(strained.T):
        own = prints.of_side(side)
        rows.update(own[np.searchsorted(prints.held_from[own], times[when] + 1e-5, side="right") - 1].tolist())
    problems, flown = {}, np.flatnonzero(prints.flight_before)
    for row in sorted(rows):
        landings = flown[np.abs(flown - row - 0.5) < 2]
        if len(landings):
            row = int(landings[prints.flight_before[landings].argmax()])
            distance = norm(prints.positions[row] - prints.positions[row - 1])
            problems[row] = (
                f"step {row + 1} is {distance:.2f} m from step {row}, farther than this body can jump from there; "
                "move it closer, add the missing steps, or run up to it."
            )
        else:
            problems[row] = (
                f"step {row + 1} is beyond what this body's legs can do in that time; "
                "move it nearer its neighbours or retime it."
            )
    return problems


def find_hops(prints: Prints) -> list[str]:
    """A hop that nobody asked for is usually a deleted print."""
    rows = np.flatnonzero((prints.previous == np.arange(len(prints)) - 1) & (prints.flight_before > 0))
    return [
        f"Steps {row} and {row + 1} are both {SIDES[prints.sides[row]]}, so the body hops; add a step if it should not."
        for row in rows[prints.gaits[rows] == Gait.WALK][:1]
    ]


def _rules(prints: Prints, character: Character, unsupported: Array) -> Iterator[tuple[Array, Callable[[int], str]]]:
    leg, tempo = character.leg, character.tempo
    other, previous, flight = prints.other, prints.previous, prints.flight_before
    offsets = prints.positions - prints.positions[other]
    apart, rise = norm(offsets[:, :2]), offsets[:, 2]
    stepped, grounded = previous >= 0, prints.held_until[other] >= prints.land
    grounded &= other < np.arange(len(prints))

    def step(row: int) -> str:
        return f"step {row + 1}"

    yield (
        unsupported,
        lambda r: f"{step(r)} has no ground to stand on; move it, or add its floor to the Ground collection.",
    )
    yield prints.normals[:, 2] < np.cos(_STEEPEST), lambda r: f"{step(r)} is on ground too steep to stand on; move it."
    swing = prints.land - prints.lift[previous]
    yield (
        stepped & (swing < SHORTEST_SWING * tempo),
        lambda r: (
            f"{step(r)} lands before that foot has had time to leave {step(previous[r])}; "
            f"land it later, or shorten the contact of {step(previous[r])}."
        ),
    )
    yield (
        (prints.following >= 0) & (prints.lift - prints.land < 0.04 * tempo),
        lambda r: f"{step(r)} is too brief to push off from; lengthen its contact.",
    )
    reach = longest_walking_step(character)
    yield (
        grounded & (apart > reach),
        lambda r: (
            f"{step(r)} is {apart[r]:.2f} m from {step(other[r])}, and this body can walk {reach:.2f} m; "
            "move it closer or make it a jump."
        ),
    )
    yield (
        grounded & (np.abs(rise) > 0.65 * leg),
        lambda r: (
            f"{step(r)} is {abs(rise[r]):.2f} m {'above' if rise[r] > 0 else 'below'} {step(other[r])}, "
            f"and this body can step {0.65 * leg:.2f} m; move it or make it a jump."
        ),
    )
    twist = np.abs(wrap(prints.headings - prints.headings[other]))
    most = 2 * character.limits.hip_twist
    yield (
        grounded & (twist > most),
        lambda r: (
            f"{step(r)} is turned {np.degrees(twist[r]):.0f}° from {step(other[r])}, and these hips can turn "
            f"{np.degrees(most):.0f}°; turn it back or add a step."
        ),
    )
    yield (
        grounded & (treading(prints, character) < 1),
        lambda r: f"{step(r)} lands on the other foot at {step(other[r])}; move it aside.",
    )

    pushed_from = np.where(prints.lift[other] >= prints.lift[previous], other, previous)
    leap = prints.positions - prints.positions[pushed_from]
    airtime = np.maximum(flight, 1e-6)
    # The legs themselves cover some of the distance and the height.
    climb = np.sign(leap[:, 2]) * np.maximum(np.abs(leap[:, 2]) - 0.5 * leg, 0) / airtime
    across = np.maximum(norm(leap[:, :2]) - reach, 0) / airtime
    yield (
        (flight > 0)
        & ((across > _GROUND_SPEED * tempo) | (np.abs(climb) > character.gravity * flight / 2 + 1.5 * tempo)),
        lambda r: (
            f"{step(r)} is {norm(leap[r]):.2f} m from {step(pushed_from[r])}, too far for {flight[r]:.2f} s in "
            "the air; move it closer or land it later."
        ),
    )
    fall = character.gravity * flight / 2
    off_both = np.abs(prints.lift[other] - prints.lift[previous]) < 0.1 * tempo
    standing = np.minimum(*((prints.held_until - prints.held_from)[rows] for rows in (other, previous))) > 0.5 * tempo
    farthest = _STANDING_JUMP * character.size * GRAVITY / character.gravity
    yield (
        (flight > 0) & standing & (norm(leap[:, :2]) + leap[:, 2] > farthest),
        lambda r: (
            f"{step(r)} is {norm(leap[r]):.2f} m from {step(pushed_from[r])}, and this body can jump {farthest:.2f} m "
            "from standing; move it closer or run up to it."
        ),
    )
    launch = np.take(_LAUNCH_SPEED, off_both.astype(int))
    yield (
        (flight > 0) & ((fall + climb > launch * tempo) | (fall - climb > _LANDING_SPEED * tempo)),
        lambda r: (
            f"{step(r)} comes after {flight[r]:.2f} s in the air, longer than this body can jump; "
            "move it closer, land it sooner, or add the missing steps."
        ),
    )
    stride = norm(prints.positions - prints.positions[previous])
    yield (
        stepped & (stride > _SWING_SPEED * tempo * swing),
        lambda r: (
            f"{step(r)} gives its foot {swing[r]:.2f} s to cover {stride[r]:.2f} m; land it later or move it closer."
        ),
    )
