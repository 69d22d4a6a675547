"""The search of Liu et al., "Sampling-based Contact-rich Motion Control": many samples of a window, pruned."""

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..rotations import inverse, rotate
from .costs import TURN, Judge, sampling_widths
from .model import Controls, Run, Trial
from .poses import from_links

_KEPT = 1 / 7  # of the samples
_WIDTH = 2.5  # half a sampling window, in the sliding search's deviations
_BATCH = 20  # samples in a request


def greedy(costs: Array, count: int) -> Array:
    return np.argsort(costs, kind="stable")[:count]


def diversified(costs: Array, count: int) -> Array:
    """Drops the worst 40%, and spreads the choice over the rest's range of cost, far more densely at the low end."""
    left = greedy(costs, max(round(0.6 * len(costs)), count)).tolist()
    low, high = costs[left[0]], costs[left[-1]]
    wanted = low + (high - low) * (np.arange(count) / count) ** 6
    return np.array([left.pop(int(np.abs(costs[left] - cost).argmin())) for cost in wanted])


def _feed_forward(trial: Trial, state: Array, window: int, offsets: Array, run: Run) -> Array:
    """Where to centre the samples: a trial run shows how far weight and contact pull each joint off its target."""
    doll, (error,) = trial.doll, run([("sample", state[None], window, np.array([[offsets, 0 * offsets]]))])[0][1]
    turns, frames = error.reshape(4, -1, 3)[TURN], from_links(doll, trial.aims.links[None, window + 1]).turns[0]
    return -np.clip(rotate(inverse(frames), turns - turns[doll.parents])[doll.free], -0.2, 0.2)


def search(
    trial: Trial,
    state: Array,
    judge: Judge,
    run: Run,
    seed: int,
    samples: int,
    is_diverse: bool,
    feeds_forward: bool,
    progress: Progress,
) -> Controls:
    """Stops short, with fewer windows than the trial has, where every sample is lost."""
    random, widths, windows = (
        np.random.default_rng(seed),
        _WIDTH * sampling_widths(trial.doll),
        len(trial.script.edges) - 1,
    )
    states, offsets, totals = state[None], np.zeros((1, len(widths))), np.zeros(1)
    history = [(states, offsets, np.zeros(1, dtype=int))]
    for window in range(windows):
        centre = _feed_forward(trial, states[0], window, offsets[0], run) if feeds_forward else 0
        parents = np.arange(samples) % len(states)
        pairs = np.stack([offsets[parents], centre + random.uniform(-widths, widths, (samples, len(widths)))], axis=1)
        batches = (slice(at, at + _BATCH) for at in range(0, samples, _BATCH))
        answers = run([("sample", states[parents[rows]], window, pairs[rows]) for rows in batches])
        ends, errors = (np.concatenate(column) for column in zip(*answers, strict=True))
        alive = np.flatnonzero(judge.strain(errors, window + 1) < 1)
        if not len(alive):
            break
        costs = judge.costs(errors[alive], window + 1)
        chosen = (diversified if is_diverse else greedy)(costs, min(max(round(_KEPT * samples), 1), len(alive)))
        kept = alive[chosen]
        states, offsets, totals = ends[kept], pairs[kept, 1], totals[parents[kept]] + costs[chosen]
        history.append((states, offsets, parents[kept]))
        progress((window + 1) / windows)
    at, path = int(totals.argmin()), []
    for states, offsets, parents in history[::-1]:
        path.append((offsets[at], states[at]))
        at = parents[at]
    return Controls(np.array([row for row, _ in path[::-1]]), np.array([row for _, row in path[::-1]]), len(path) - 1)
