"""Simulates a body that is pushed or gives way. It follows its stagger while it can, and its reflexes from there."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from ..arrays import Array, norm
from ..progress import Progress
from ..rotations import inverse, rotate
from . import sliding
from .bracing import SLACK_AFTER, Habits, reflexes, way_down
from .costs import Judge, StaggerJudge, cost_terms, footing_terms
from .filming import coasted, shoot
from .model import AWAKE, STEP, THING_STATE, WEIGHT, WINDOW_SECONDS, Controls, Footage, Run, Trial
from .poses import from_links, quaternions

LONGEST_FALL = 4.0  # seconds of reflexes, after which the body is limp
_EFFORT = sliding.Effort(horizon=4, generations=7, batch=2, retries=0, good=0.12)
_TIGHTNESS = 0.6
_TOPPLING = 0.6  # of the error that would lose an animation
_GRACE = 2  # windows at the start of a stagger, in which it may stray three times as far
_TRIES = 6
_QUICKNESS = 0.75  # the share of the way to a reflex's pose that the servos are asked to go in one window
_STUCK = 1.2  # seconds after which a body that has come to rest upright counts as landed


@dataclass(frozen=True, eq=False)
class Tumble:
    footage: Footage
    gave_up: float | None = None  # the second from which it goes down, if it does
    has_strayed: bool = False  # from its stagger, so that it needs another from here


@dataclass(frozen=True, eq=False)
class Intent:
    """What the body is to do with a trial's script."""

    windows: int  # from the script's start to the end of the stagger
    may_stand: bool  # at the end of that
    may_stray: bool  # if not, it goes down where it does
    is_running: bool  # so that its steps are no guess, and are followed as an animation is
    hands: list[int]  # the links that have the held things
    seed: int


def _staggered(trial: Trial, state: Array, first: int, intent: Intent, run: Run, progress: Progress) -> Controls:
    """Returns the controls from the window `first` on, until the stagger ends or the body strays from it."""
    doll = trial.doll
    trial = replace(trial, script=replace(trial.script, edges=trial.script.edges[: intent.windows + 1]))
    ones = np.ones(intent.windows + 1)
    is_early = np.arange(len(ones)) <= first + _GRACE
    if intent.is_running:
        judge = Judge(cost_terms(doll, np.ones(len(doll))), ones, np.where(is_early, 3, 1) * _TOPPLING)
    else:
        terms = cost_terms(doll, np.full(len(doll), _TIGHTNESS)) | footing_terms(doll)
        judge = StaggerJudge(doll, terms, ones, np.where(is_early | (not intent.may_stray), 3.0, 1.0))
    judge.slacks[first + 1] = np.inf  # the next plan can start only from something new
    effort = replace(_EFFORT, retries=int(intent.is_running))
    return sliding.search(trial, state, judge, run, intent.seed, effort, progress, first)


def _let_go(trial: Trial, state: Array, links: Array, hands: list[int]) -> Array:
    """Returns the state with each held thing where its hand, one of these links, has taken it, and loose."""
    state = state.copy()
    loose = trial.scenery.loose
    rows = state[trial.doll.state_size :].reshape(-1, THING_STATE)
    for thing, hand in zip(np.flatnonzero(loose.is_held), hands, strict=True):
        first = trial.aims.links[0, hand]
        before, now, own = from_links(trial.doll, np.array([[first, links[hand], loose.homes[thing]]])).turns[0]
        turn = now @ inverse(before)
        lever = rotate(turn, loose.homes[thing, :3] - first[:3])
        rows[thing] = np.r_[
            links[hand, :3] + lever, quaternions(turn @ own), links[hand, 7:10], links[hand, 10:] / 2, AWAKE
        ]
    return state


def _harm(trial: Trial, footage: Footage) -> float:
    """Returns how bad a fall is: for the head, for the eye, and for getting up again."""
    doll = trial.doll
    links = footage.links
    jolts = norm(links[4:, :, 7:10] - links[:-4, :, 7:10]).max(axis=0) / (4 * STEP)
    is_head = np.isin(footage.contacts[:, 1], np.flatnonzero(doll.kinds == "head"))
    blows = np.bincount(footage.contacts[is_head, 0].astype(int) // 4, footage.contacts[is_head, 3], 1) / 4
    heights = links[-1, np.isin(doll.kinds, ("trunk", "head", "shin")), 2]
    harm = blows.max() / WEIGHT + jolts[np.isin(doll.kinds, ("trunk", "head"))].max() / 60 + 5 * np.ptp(heights)
    return float(np.nan_to_num(harm, nan=np.inf))


def _braced(
    trial: Trial,
    state: Array,
    links: Array,
    offsets: Array,
    window: int,
    run: Run,
    seed: int,
    check: Callable[[], None],
) -> Footage:
    """Returns the least harmful of some tries at going down from this edge."""
    doll, script = trial.doll, trial.script
    habits = Habits.drawn(np.random.default_rng(seed), _TRIES, is_faint=not script.pushes[:, 1:4].any())
    takes = [[Footage(links[None], np.zeros((0, 5)), np.zeros((0, 9)), state[None])] for _ in range(_TRIES)]
    rows = np.tile(offsets, (_TRIES, 1))
    landings = np.full(_TRIES, np.inf)
    ways = np.zeros((_TRIES, 3))
    bulk = np.flatnonzero(np.isin(doll.kinds, ("trunk", "head")))
    for at in range(window, min(window + round(LONGEST_FALL / WINDOW_SECONDS), len(script.edges) - 1)):
        seconds = (at - window + 1) * WINDOW_SECONDS
        going = np.flatnonzero(seconds - landings < SLACK_AFTER)
        if not len(going):
            break
        now = np.array([take[-1].links[-1] for take in takes])
        ways = np.where(np.isinf(landings)[:, None], way_down(doll, now, habits.whims + 4 * ways), ways)
        angles, tones = reflexes(doll, now, ways, habits, seconds, np.maximum(seconds - landings, -1))
        wanted = (angles - script.targets[script.edges[at + 1] - 1])[:, doll.free]
        pairs = np.stack([rows, rows + _QUICKNESS * (wanted - rows)], axis=1)
        rows = pairs[:, 1]
        requests = [("film", takes[each][-1].ends[-1:], at, pairs[each], tones[each][None]) for each in going]
        for each, answer in zip(going, run(requests), strict=True):
            takes[each].append(part := Footage(*answer))
            bearing = part.contacts[np.isin(part.contacts[:, 1], bulk)]
            is_borne = (bearing[:, 3] * bearing[:, 4]).sum() / (len(part.links) - 1) > 0.15 * WEIGHT
            if is_borne or (seconds > _STUCK and norm(part.links[-1, 0, 7:10]) < 0.3):
                landings[each] = min(landings[each], seconds)
        check()
    return min(map(Footage.joined, takes), key=lambda footage: _harm(trial, footage))


def tumble(trial: Trial, state: Array, past: Footage | None, intent: Intent, run: Run, progress: Progress) -> Tumble:
    """Goes on from `past`, or else starts in `state`."""
    parts = [past] if past else []
    first = window = len(past.ends) if past else 0
    state = past.ends[-1] if past else state
    offsets = np.zeros(trial.doll.free.sum())
    with threadpool_limits(1):  # as in `find_controls`
        if intent.windows > first:
            controls = _staggered(trial, state, first, intent, run, lambda share: progress(0.6 * share))
            window, state, offsets = controls.windows, controls.states[-1], controls.offsets[-1]
            if window > first:
                parts.append(shoot(trial.doll, controls, run, first)[0])
        is_through = window >= intent.windows
        # A runner that has pulled up has yet to find its balance.
        if intent.may_stray and first < window and (intent.is_running or not is_through):
            return Tumble(Footage.joined(parts), has_strayed=True)
        if intent.may_stand and is_through:
            return Tumble(coasted(Footage.joined(parts), False, run))
        links = parts[-1].links[-1] if parts else trial.aims.links[0]
        state = _let_go(trial, state, links, intent.hands)
        parts.append(_braced(trial, state, links, offsets, window, run, intent.seed, lambda: progress(0.8)))
    return Tumble(coasted(Footage.joined(parts), True, run), window * WINDOW_SECONDS)
