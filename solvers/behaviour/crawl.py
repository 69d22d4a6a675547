"""A crawl on hands and knees, with getting down and up."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import maximum_filter1d

from ..arrays import FORWARD, LEFT, UP, Array, mix, norm, ramp, smooth, spans
from ..character.model import Character
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..ik.arms import flat_hand, reach_wrist
from ..ik.figure import hold_on_figure
from ..ik.legs import ankles_of, reach_ankles
from ..motion.fairing import bridge
from ..motion.model import Motion
from ..motion_graph.generated import generated_take
from ..rotations import blend, from_vectors, inverse, pitch, rotate, to_vectors, yaw
from .generated import on_level_ground
from .kinds import Passage, State
from .moves import HEADINGS, Move, Piece

_DOWN, _CYCLE = 1.9, 1.1  # seconds on a body of reference size
_CYCLES = 7
_SWING = 0.36  # of a cycle
_PHASES = np.array([[0.5, 0.12], [0.0, 0.62]])  # (side, hand/knee): a hand moves just before the opposite knee
_TIPTOE = np.radians(68)
_LANDED = np.array([0.72, 0.8])  # the shares of getting down at which the hands and the knees are on the ground


def crawl_moves(character: Character, style: Style, rate: float, length: float) -> list[Move]:
    """Each move in the middle is two cycles, which cover `length`. A body that cannot crawl has none."""
    if not character.stance.arms:
        return []
    cycle = round(_CYCLE * character.tempo * rate)
    down = round(_DOWN * character.tempo * rate)
    motion, supports = _crawl(character, style, rate, length / 2, down, cycle)
    lowest = np.delete(character.outline_points(motion)[..., 2], [arm[2] for arm in character.stance.arms], axis=1)
    if lowest.min() < -0.02 * character.leg:
        return []
    take = generated_take("Crawl", character, motion)
    spans_ = (0, down + cycle), (down + 2 * cycle, down + 4 * cycle), (down + (_CYCLES - 1) * cycle, len(take) - 1)
    states = (State.STAND, State.CRAWL), (State.CRAWL, State.CRAWL), (State.CRAWL, State.STAND)
    enter, step, leave = (
        Move.of("Crawl", *pair, [Piece(take, *span, supports)], Passage.CRAWL)
        for pair, span in zip(states, spans_, strict=True)
    )
    bends = (replace(step, turn=turn, place=step.place * np.exp(1j * turn * np.pi / HEADINGS)) for turn in (0, 1, -1))
    return [enter, leave, *bends]


def _strides(cycles: Array, stride: float) -> tuple[Array, Array]:
    """(frame, side, hand/knee): how far each has gone, and from 0 to 1 how high it is. They begin and end square."""
    gone, lift = np.zeros((2, len(cycles), 2, 2))
    for limb, phase in np.ndenumerate(_PHASES):
        shares = np.ones(_CYCLES)
        shares[0 if phase < 0.4 else -1] = 0.5
        swings = np.clip((cycles[:, None] - np.arange(_CYCLES) - phase) / _SWING, 0, 1)
        gone[:, *limb], lift[:, *limb] = (
            ramp(swings, 0.1, 0.9) @ shares * stride,
            (np.sin(np.pi * swings) ** 2).sum(axis=1),
        )
    return gone, lift


def _crawl(
    character: Character, style: Style, rate: float, stride: float, down: int, cycle: int
) -> tuple[Motion, Array]:
    stance, leg, sole = character.stance, character.leg, character.soles[0]
    frames = np.arange(2 * down + _CYCLES * cycle + 1)
    lowered = np.minimum(np.minimum(frames, frames[-1] - frames) / down, 1)
    gone, lift = _strides((frames - down) / cycle, stride)
    travel = smooth(gone.mean(axis=(1, 2)), 0.12 * cycle)
    motion = standing_pose(character, style).at(0.0 * frames, rate)
    standing, (thigh, shin) = motion.heads()[0], stance.lengths(stance.legs[0])

    def keyed(*values: Array | float) -> Array:
        """Standing, squatting, reaching for the ground and on all fours."""
        return PchipInterpolator([-1, 0, 0.45, 0.74, 1, 2], [values[0], *values, values[-1]])(lowered)

    # The toes stay tucked under, so the feet need not move for the knees to come down.
    tipped = keyed(0, 0.3 * _TIPTOE, 0.85 * _TIPTOE, _TIPTOE)
    lever = sole.ankle - (sole.tread, 0, 0)
    ankles = ankles_of(character, standing[None]) + (rotate(pitch(tipped), lever) - lever)[:, None]
    kneecap = _kneecap(character)
    kneeling = ankles[down, 0, 0] + np.sqrt(max(shin**2 - (ankles[down, 0, 2] - kneecap) ** 2, 0))
    ankles += np.stack([gone[..., 1], 0 * gone[..., 1], 0.045 * leg * lift[..., 1]], axis=-1)
    hips = np.array([kneeling - 0.12 * thigh, 0, kneecap + 0.965 * thigh])
    squat, reaching = np.array([-0.1 * leg, 0, 0.62 * leg]), hips * (0.62, 0, 1.02)
    motion.root[:] = keyed(standing[0], squat, reaching, hips) + travel[:, None] * FORWARD
    motion.root[:, 1] += 0.02 * leg * smooth(lift[:, 1, 1] - lift[:, 0, 1], 0.1 * cycle)

    hands = [flat_hand(character, side) for side in range(2)]
    shoulder, arm = stance.figure.heads[stance.arms[0][0]], sum(stance.lengths(stance.arms[0]))
    level = np.arccos(np.clip((hands[0][1] + 0.87 * arm - hips[2]) / shoulder[2], -0.3, 0.95))
    _bend_over(
        motion, character, keyed(0, 0.62 * level, 1.02 * level, level), smooth(np.diff(gone[..., 0])[:, 0], 2) / leg
    )
    for limb in stance.legs:
        motion.turns[:, limb[2]] = pitch(tipped) @ motion.turns[:, limb[2]]
        motion.turns[:, limb[3]] = (
            pitch(tipped - np.minimum(tipped, character.limits.toe) * sole.toe_flex) @ motion.turns[:, limb[3]]
        )
    reach_ankles(character, motion, ankles, np.broadcast_to(LEFT, ankles.shape))

    heads, landing = motion.heads(), ramp(lowered, 0.15, _LANDED[0])
    for side, (limb, (turn, height)) in enumerate(zip(stance.arms, hands, strict=True)):
        spot = heads[down, limb[0]] * (1, 1.1, 0) + (0.04 * arm, 0, height)
        planted = spot + np.column_stack([gone[:, side, 0], 0 * travel, 0.075 * leg * lift[:, side, 0] ** 0.75])
        hanging = heads[:, limb[0]] + (standing[limb[2]] - standing[limb[0]]) * (
            1 - 0.1 * ramp(lowered, 0, 0.3)[:, None]
        )
        wrists = mix(hanging, planted, landing[:, None])
        wrists[:, 2] = np.maximum(wrists[:, 2], planted[:, 2] + 0.3 * leg * (1 - landing))
        turns = blend(
            motion.turns[:, limb[2]], pitch(0.12 * lift[:, side, 0] ** 2) @ turn, ramp(lowered, 0.1, 0.6)[:, None]
        )
        reach_wrist(
            character, motion, side, wrists, turns, -FORWARD + (1 - 2 * side) * 0.55 * LEFT, ramp(lowered, 0, 0.3)
        )

    supports = (lowered[:, None, None] >= _LANDED) & (lift < 1e-6)
    motion.contacts[:] = lift[..., 1] < 1e-6
    return plant_supports(character, on_level_ground(character, motion), supports, np.zeros(len(motion))), supports


def _kneecap(character: Character) -> float:
    """From the knee joint to the ground that it kneels on."""
    thigh, shin = character.stance.legs[0][:2]
    return float(max(character.outlines[shin, :, 0].max(), 0.7 * character.girths[thigh, 0]))


def _bend_over(motion: Motion, character: Character, angles: Array, reaching: Array) -> None:
    """The head stays raised enough to see the way. `reaching` is how far the right hand is ahead of the left."""
    stance = character.stance
    shares = {0: 0.92, stance.neck: 0.8, stance.head: 0.62} | dict.fromkeys(stance.spine, 1.02)
    for part, share in shares.items():
        if part >= 0:
            bend = 0.2 * reaching * (1 if part == stance.chest else -0.6 if part == 0 else 0)
            motion.turns[:, part] = yaw(bend) @ pitch(share * angles) @ motion.turns[:, part]


def _easing(changes: Array, held: Array, interval: float) -> Array:
    """Between the contacts, and to nothing away from them."""
    near = maximum_filter1d(held, 2 * round(0.4 / interval) + 1)
    return bridge(changes * held[:, None], held | ~near, interval)


def plant_supports(character: Character, motion: Motion, supports: Array, floor: Array) -> Motion:
    """Holds hands still and knees on the floor, where (frame, side, hand/knee) `supports` say. The feet stay."""
    stance, interval = character.stance, 1 / motion.rate / character.tempo
    heads, targets, turns = motion.heads(), {}, {}
    for side, arm in enumerate(stance.arms):
        held, anchors = supports[:, side, 0], np.arange(len(motion))
        for start, stop in spans(held):
            anchors[start:stop] = (start + stop) // 2
        flat, height = flat_hand(character, side)
        own = motion.turns[:, arm[2]]
        swivel = own[anchors] @ flat.T
        wanted = yaw(np.arctan2(swivel[:, 1, 0], swivel[:, 0, 0])) @ flat
        places = heads[anchors, arm[2]] * (1, 1, 0) + (floor[anchors] + height)[:, None] * UP
        targets[arm[2]] = heads[:, arm[2]] + _easing(places - heads[:, arm[2]], held, interval)
        turns[arm[2]] = from_vectors(_easing(to_vectors(wanted @ inverse(own)), held, interval)) @ own
    for _ in range(2):  # how far a knee's skin stands out depends on how the leg is bent
        heads, lowest = motion.heads(), character.outline_points(motion)[..., 2].min(axis=2) - floor[:, None]
        for side, (thigh, shin, foot, _toe) in enumerate(stance.legs):
            gaps = np.minimum(lowest[:, thigh], lowest[:, shin]) - 0.004 * character.leg
            rise = _easing(-gaps[:, None], supports[:, side, 1], interval)[:, 0]
            rise = smooth(np.maximum(rise, -gaps), 0.03 / interval)
            lever = heads[:, shin] - heads[:, foot]
            raised = np.clip(lever[:, 2] + rise, -0.99 * norm(lever), norm(lever))
            lever[:, :2] *= (np.sqrt(norm(lever) ** 2 - raised**2) / np.maximum(norm(lever[:, :2]), 1e-9))[:, None]
            targets[shin], targets[foot] = heads[:, foot] + np.column_stack([lever[:, :2], raised]), heads[:, foot]
            turns[foot] = motion.turns[:, foot]
        motion = hold_on_figure(character, motion, targets, turns, exactly=True)
    return motion


def openness(character: Character, supports: Array, rate: float) -> Array:
    """(frame): 1 while the fingers must lie flat, and 0 while they are relaxed."""
    blur = 0.12 * character.tempo * rate
    crawling = maximum_filter1d(supports[..., 0].any(axis=1) * 1.0, 2 * round(3 * blur) + 1)
    return np.clip(smooth(crawling, blur) * 1.02 - 0.01, 0, 1)
