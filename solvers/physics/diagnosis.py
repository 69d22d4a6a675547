"""Says where a simulation lost its animation, and why."""

from dataclasses import dataclass

import numpy as np

from ..arrays import norm, smooth_travel, spans
from ..rotations import inverse, to_vectors
from .filming import Film
from .model import STEP, TICK, Controls
from .simulating import Options, Setup

_BEFORE = 0.9  # seconds before the loss in which its cause is looked for
_AHEAD = 0.5  # and after it, since the search may lose its balance in getting ready for what cannot be done
_WEAKEST = 1.0  # m/s²: under less gravity, an arc is judged as closely as under this
_CLOSE, _ALIGNED = 0.12, np.radians(25)  # what still counts as following


@dataclass(frozen=True)
class Loss:
    """Frames count from the first of the range."""

    frame: int
    worked: int  # the last that was still close
    reason: str  # with its cure


def _floats(setup: Setup, first: int, last: int) -> bool:
    """Whether the animation is off the ground for a while here, and does not fall as a body would."""
    shares = setup.trial.doll.masses / setup.trial.doll.masses.sum()
    centres = shares @ setup.wanted.centres(setup.trial.doll)
    gravity = setup.trial.scenery.gravity
    for start, stop in spans(setup.gaps.min(axis=1) > 0.08):
        if start <= last and stop > first and stop - start > max(0.25 * setup.rate, 3):
            path = smooth_travel(centres[start:stop], 0.03 * setup.rate)
            arc, misses, *_ = np.polyfit(np.arange(stop - start) / setup.rate, path, 2, full=True)
            if norm(2 * arc[0] - (0, 0, -gravity)) > 0.35 * max(gravity, _WEAKEST) or misses.sum() > 0.04**2 * len(
                path
            ):
                return True
    return False


def _reason(setup: Setup, options: Options, film: Film, frame: int) -> str:
    scenery, script, now = setup.trial.scenery, setup.trial.script, frame / setup.rate
    steps, _, solids, forces, normals = film.footage.contacts.T
    recent = (steps * STEP > now - _BEFORE) & (steps * STEP < now + 0.1) & (forces > 0)
    blows = recent & (solids >= 0) & (np.abs(normals) < 0.6)
    frictions = np.r_[scenery.frictions, scenery.loose.frictions, scenery.friction][solids[recent].astype(int)]
    if script.pushes[max(round((now - 2 * _BEFORE) / TICK), 0) : round(now / TICK) + 1, 1:4].any():
        return "the push is more than it can recover from; weaken the push, or raise Strength"
    if forces[blows].sum() * STEP > 15:
        name = np.r_[scenery.names, scenery.loose.names][np.bincount(solids[blows].astype(int), forces[blows]).argmax()]
        return f'it runs into "{name}"; move that, or animate a way past it'
    if _floats(setup, round(frame - _BEFORE * setup.rate), round(frame + _AHEAD * setup.rate)):
        return "the animation hangs in the air; retime it, add what it stands on to Ground, or use Assist"
    if not recent.any():
        return "there is nothing under it; put the floor in Ground, or move the character onto it"
    if np.median(frictions) < 0.45:
        return "it slips; raise Friction, or slow the motion"
    if min(options.physique.strength.values(), default=1) < 0.8:
        return "its joints are too weak for this; raise Strength"
    if options.mode == "IDLE":
        return "it cannot keep its balance in these poses; key ones that could be held, or lower Variety"
    if options.mode == "BRIDGE":
        return "it cannot get into the second clip in time; choose a longer range, or clips that are closer"
    cure = "choose Final" if options.is_draft else "try another Seed"
    return f"it loses its balance; {cure}, soften the move, or use Assist"


def diagnose(setup: Setup, options: Options, controls: Controls, film: Film) -> Loss | None:
    """A body with no strength is meant to fall."""
    doll = setup.trial.doll
    if controls.limp_from == controls.windows or (doll.torques <= doll.frictions)[1:].all():
        return None
    frame = min(round(setup.trial.script.edges[controls.limp_from] * TICK * setup.rate), len(setup.wanted) - 1)
    played = film.motion.at(np.arange(len(setup.wanted)))
    apart = (played.root - setup.wanted.root) * (0.5, 0.5, 1)
    angles = norm(to_vectors(played.turns[:, 0] @ inverse(setup.wanted.turns[:, 0])))
    close = np.flatnonzero(((norm(apart) < _CLOSE) & (angles < _ALIGNED))[: frame + 1])
    worked = max(int(close.max(initial=0) - 0.2 * setup.rate), 0)
    return Loss(frame, worked, _reason(setup, options, film, frame))
