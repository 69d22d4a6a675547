"""From a character's animation to controls that a simulated body can follow."""

from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from ..arrays import Array, mix, ramp
from ..character.model import Character
from ..motion.model import Motion
from ..progress import Progress
from . import idling, pruned, sliding
from .adapting import Surroundings, adapt
from .building import GROUPS, Physique, build_doll, link_turns
from .costs import Judge, cost_terms
from .model import TICK, Aims, Controls, Doll, Footage, Run, Trial
from .poses import DollMotion, moving, state_of
from .scenery import Stage, build_scenery
from .scripting import TOUCHING, Push, settled, window_edges, write_script

_SAMPLES = 1400  # of each window in the source's search, at Final


@dataclass(frozen=True)
class Options:
    mode: str = "FOLLOW"  # or "IDLE" or "BRIDGE"
    search: str = "SLIDING"  # or "GREEDY" or "DIVERSIFIED"
    is_draft: bool = False
    samples: int = 0  # of each window, if not as many as the quality has
    seed: int = 0
    physique: Physique = field(default_factory=Physique)
    tightness: dict[str, float] = field(default_factory=dict)
    adapts: bool = True
    aligns_windows: bool = False
    feeds_forward: bool = True
    assist: float = 0.0  # in body weights
    variety: float = 1.0


@dataclass(frozen=True, eq=False)
class Setup:
    trial: Trial
    state: Array
    given: DollMotion  # the animation as it is, by frame
    wanted: DollMotion  # as it is followed
    gaps: Array  # (frame, link): the height of that above what is under it
    rate: float  # frames in a second of the doll's clock
    keys: Array  # the frames of the key poses, for idling


def _gaps(character: Character, doll: Doll, motion: DollMotion, around: Surroundings) -> Array:
    """(frame, link)"""
    points = motion.undersides(doll) * character.size
    lowest = np.take_along_axis(points, points[..., 2].argsort(axis=2)[:, :, :5, None], axis=2)
    return np.minimum(around.gaps(lowest, 0.1 * character.leg).min(axis=2) / character.size, 10)


def set_up(
    character: Character,
    motion: Motion,
    stage: Stage,
    options: Options,
    keys: Array,
    before: Motion | None = None,
    doll: Doll | None = None,
) -> Setup:
    """`before` is two rows that end on the motion's first. If it is given, the body starts at their speed."""
    size, rate = character.size, motion.rate * character.tempo
    fitted, given = build_doll(character, motion, options.physique)
    doll = doll or fitted
    followed = adapt(character, motion, stage.around) if options.adapts and options.mode == "FOLLOW" else motion
    wanted = DollMotion(followed.root / size, link_turns(character, followed))
    wanted = settled(wanted, _gaps(character, doll, wanted, stage.around).min(axis=1), rate)
    gaps, ticks = _gaps(character, doll, wanted, stage.around), int(np.ceil((len(motion) - 1) / rate / TICK - 1e-6))
    touching = (gaps[:, doll.ends] < TOUCHING)[np.rint(np.arange(ticks) * TICK * rate).astype(int)]
    edges = window_edges(ticks, touching if options.aligns_windows and options.mode != "IDLE" else None)
    weight = stage.weight
    pushes = [
        Push(each.start / character.tempo, each.duration / character.tempo, each.place / size, each.force * weight)
        for each in stage.pushes
    ]
    tracked = wanted.at(np.zeros(len(wanted))) if options.mode == "IDLE" else wanted
    script, aims, state = write_script(doll, tracked, rate, edges, pushes, options.assist, options.feeds_forward)
    scenery = build_scenery(stage, script.pelvis[:, :3] * size, size, rate, ticks)
    if before is not None:
        links = aims.links.copy()
        lead = DollMotion(before.root / size, link_turns(character, before))
        links[0, :, 7:] = moving(lead.centres(doll), lead.turns, 1 / rate)[-1, :, 7:]
        aims, state = Aims(links), state_of(doll, links[0])
    state = np.r_[state, scenery.loose.first_state]
    return Setup(Trial(doll, scenery, script, aims), state, given, wanted, gaps, rate, keys)


def judge_of(setup: Setup, options: Options) -> Judge:
    """A bridge may go its own way, so long as it arrives."""
    doll, edges = setup.trial.doll, setup.trial.script.edges
    tightness = np.array([options.tightness.get(GROUPS[kind], 1.0) for kind in doll.kinds])
    arriving = ramp(edges, 0.5 * edges[-1], edges[-1]) if options.mode == "BRIDGE" else np.ones(len(edges))
    return Judge(cost_terms(doll, tightness), mix(0.2, 1, arriving), mix(2, 1, arriving))


def _searched(setup: Setup, options: Options, run: Run, progress: Progress) -> Controls:
    trial, state, seed = setup.trial, setup.state, options.seed
    if (trial.doll.torques <= trial.doll.frictions)[1:].all():
        return Controls(np.zeros((1, trial.doll.free.sum())), state[None], 0)
    if options.mode == "IDLE":
        edges = np.abs(trial.script.edges * TICK * setup.rate - setup.keys[:, None]).argmin(axis=1)
        edges, firsts = np.unique(edges, return_index=True)
        effort = options.samples or (10 if options.is_draft else 30)
        return idling.search(
            trial, state, setup.wanted.at(setup.keys[firsts]), edges, run, seed, options.variety, effort, progress
        )
    judge = judge_of(setup, options)
    if options.search == "SLIDING":
        effort_of = sliding.DRAFT if options.is_draft else sliding.FINAL
        return sliding.search(trial, state, judge, run, seed, effort_of.with_samples(options.samples), progress)
    samples = options.samples or _SAMPLES // (4 if options.is_draft else 1)
    is_diverse = options.search == "DIVERSIFIED"
    return pruned.search(trial, state, judge, run, seed, samples, is_diverse, options.feeds_forward, progress)


def find_controls(setup: Setup, options: Options, run: Run, progress: Progress) -> Controls:
    """From where the search fails, the body is limp."""
    with threadpool_limits(1):  # BLAS threads would spin on the workers' cores, and round by their number
        controls = _searched(setup, options, run, progress)
    windows = len(setup.trial.script.edges) - 1
    offsets = np.pad(controls.offsets, ((0, windows - controls.windows), (0, 0)))
    states = list(controls.states)
    limp = np.zeros((1, len(setup.trial.doll)))
    for at in range(controls.windows, windows):
        states += list(Footage(*run([("film", states[-1][None], at, offsets[at : at + 2], limp)])[0]).ends)
    return replace(controls, offsets=offsets, states=np.array(states))
