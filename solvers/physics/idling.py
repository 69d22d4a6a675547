"""Control with no clip: a dynamic RRT that gets from one key pose to the next by small moves, as a person fidgets."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Array, norm, ramp
from ..progress import Progress
from ..rotations import blend
from .costs import PLACE, TURN, VELOCITY, sampling_widths
from .model import Controls, Doll, Run, Trial
from .poses import DollMotion, from_angles

_BATCH = 12
_MOVE, _REST = (5, 10), (0, 4)  # windows, from and up to
_ROOM, _TILT = 0.13, 0.5  # how far the pelvis may leave the key poses, in metres and radians
_CALM = 0.22  # m/s of the centre of mass at the end of a move
_TWINS = 0.004  # two nodes as close as this at one time are the same


@dataclass(frozen=True, eq=False)
class _Node:
    edge: int
    centres: Array  # (link, xyz)
    offsets: Array  # (edge, angle) and `states`, since its parent's edge
    states: Array
    parent: "_Node | None" = None
    worth: float = 0.0  # how much has moved on the way here, less the jolts


def _limbs(doll: Doll) -> Array:
    """(limb, free angle): the sets that move together. Those of the legs are also one set, since both bear weight."""
    firsts = np.arange(len(doll))
    for link, parent in enumerate(doll.parents[1:], 1):
        if doll.kinds[link] not in ("thigh", "upper_arm", "head") and parent > 0:
            firsts[link] = firsts[parent]
    sets = [firsts == first for first in np.unique(firsts[1:])] + [np.isin(doll.kinds, ("thigh", "shin", "foot"))]
    return np.array([np.repeat(links[:, None], 3, axis=1)[doll.free] for links in sets])


def _distance(a: Array, b: Array) -> Array:
    return norm(a - b).mean(axis=-1)


class _Tree:
    """`trial` has constant targets, so an offset is a pose."""

    def __init__(self, trial: Trial, poses: DollMotion, variety: float, seed: int) -> None:
        doll = self.doll = trial.doll
        self.trial, self.poses, self.random, self.limbs = trial, poses, np.random.default_rng(seed), _limbs(doll)
        self.angles, self.centres = poses.angles(doll) * doll.free, poses.centres(doll)
        self.offsets = (self.angles - trial.script.targets[0])[:, doll.free]
        # Pruning of degrees of freedom: an angle is sampled as far as the key poses show it to move, and a little more.
        bearing = np.repeat(np.isin(doll.kinds, ("thigh", "shin", "foot"))[:, None], 3, axis=1)[doll.free]
        spread = np.minimum(0.25 * np.ptp(self.offsets, axis=0), 0.2) + sampling_widths(doll) * np.where(
            bearing, 0.3, 1.2
        )
        self.widths = variety * spread

    def _aim(self, key: int, share: float) -> tuple[Array, Array]:
        """The offsets and the links' centres of a pose near this share of the way to the next key pose."""
        other = self.random.integers(len(self.poses))
        weights = np.zeros(len(self.poses))
        np.add.at(weights, [key, key + 1, other], self.random.dirichlet([4 * (1 - share) + 0.1, 4 * share + 0.1, 0.4]))
        offsets, angles = (
            weights @ self.offsets + self.widths * self.random.standard_normal(len(self.widths)),
            0 * self.angles[0],
        )
        angles[self.doll.free] = offsets + self.trial.script.targets[0][self.doll.free]
        pelvis = blend(self.poses.turns[key, :1], self.poses.turns[key + 1, :1], share)
        return offsets, from_angles(self.doll, (weights @ self.poses.root)[None], pelvis, angles[None]).centres(
            self.doll
        )[0]

    def _proposal(self, nodes: list[_Node], key: int, end: int, arrives: bool) -> tuple[_Node, Array]:
        start = nodes[0].edge
        nodes, moving = [node for node in nodes if node.edge < end], int(self.random.integers(*_MOVE))
        edges = np.array([node.edge for node in nodes])
        when = (
            end - moving - 2
            if arrives
            else self.random.uniform(start - 3, min(edges.max() + 6, end - _MOVE[0]) + 1e-9 + 3)
        )
        offsets, centres = self._aim(key, float(np.clip((when + moving - start) / (end - start), 0, 1)))
        if arrives:
            offsets, centres = (
                self.offsets[key + 1] + 0.25 * self.widths * self.random.standard_normal(len(offsets)),
                self.centres[key + 1],
            )
        apart = _distance(np.array([node.centres for node in nodes]), centres) + 0.008 * np.abs(edges - when)
        node = nodes[int((apart + self.random.exponential(0.01, len(nodes))).argmin())]
        count = moving + int(self.random.integers(*_REST))
        if arrives or node.edge + count > end - _MOVE[0]:
            count = end - node.edge
            offsets = offsets if arrives else (offsets + 3 * self.offsets[key + 1]) / 4
            moving = max(count - 2, 1)
        else:
            chosen = self.limbs[self.random.choice(len(self.limbs), 3)].any(axis=0)
            offsets = np.where(chosen, offsets, node.offsets[-1])
        shares = ramp(np.arange(count + 1), 0, moving)[:, None]
        return node, node.offsets[-1] + shares * (offsets - node.offsets[-1])

    def _grown(self, parent: _Node, offsets: Array, states: Array, errors: Array) -> _Node | None:
        """Pruning of space: nothing is kept that has left the key poses' neighbourhood, or is on its way out."""
        links, errors = (
            self.trial.aims.links[parent.edge : parent.edge + len(errors)],
            errors.reshape(len(errors), 4, -1, 3),
        )
        centres, shares = links[..., :3] + errors[:, PLACE], self.doll.masses / self.doll.masses.sum()
        pelvis, keys = centres[:, 0], self.centres[:, 0]
        outside = norm(np.maximum(np.maximum(keys.min(axis=0) - pelvis, pelvis - keys.max(axis=0)), 0)).max()
        tilts = np.trace(self.poses.turns[:, 0] @ self.poses.turns[0, 0].T, axis1=1, axis2=2)
        most_tilt = _TILT + np.arccos(np.clip((tilts.min() - 1) / 2, -1, 1))
        speed = norm(shares @ errors[-1, VELOCITY])
        if outside > _ROOM or norm(errors[:, TURN, 0]).max() > most_tilt or speed > _CALM:
            return None
        jolts = norm(np.diff(errors[:, VELOCITY], 2, axis=0)).mean(axis=1).max(initial=0)
        worth = min(float(_distance(centres[-1], parent.centres)), 0.04) - 0.1 * jolts - 0.1 * speed
        return _Node(parent.edge + len(errors) - 1, centres[-1], offsets, states, parent, parent.worth + worth)

    def grow(self, nodes: list[_Node], key: int, end: int, rounds: int, run: Run, progress: Progress) -> list[_Node]:
        """The best nodes that arrive at the next key pose on this edge, or else the one that got farthest."""
        for count in range(rounds):
            arriving = _BATCH // 2 * (count >= 0.75 * rounds)
            proposals = [self._proposal(nodes, key, end, at < arriving) for at in range(_BATCH)]
            answers = run(
                [("roll_out", node.states[-1], node.edge, offsets, None, node.edge) for node, offsets in proposals]
            )
            for (parent, _), answer in zip(proposals, answers, strict=True):
                node = self._grown(parent, *answer[:3])
                if node and not any(
                    each.edge == node.edge < end and _distance(each.centres, node.centres) < _TWINS for each in nodes
                ):
                    nodes.append(node)
            progress((count + 1) / rounds)
        arrived = [node for node in nodes if node.edge == end]
        arrived.sort(key=lambda node: _distance(node.centres, self.centres[key + 1]) - 0.25 * node.worth)
        return arrived[:3] or [max(nodes, key=lambda node: node.edge)]


def search(
    trial: Trial,
    state: Array,
    poses: DollMotion,
    edges: Array,
    run: Run,
    seed: int,
    variety: float,
    effort: float,
    progress: Progress,
) -> Controls:
    """Passes `poses` on `edges`, of which the first is 0. `effort` is moves tried per window. It may stop short."""
    tree = _Tree(trial, poses, variety, seed)
    nodes = [_Node(0, tree.centres[0], tree.offsets[:1], state[None])]
    for key, (start, end) in enumerate(pairwise(edges.tolist())):

        def report(share: float, start: int = start, end: int = end) -> None:
            progress((start + share * (end - start)) / edges[-1])

        nodes = tree.grow(nodes, key, end, max(round(effort * (end - start) / _BATCH), 4), run, report)
        if nodes[0].edge < end:
            break
    path = [nodes[0]]
    while path[0].parent:
        path.insert(0, path[0].parent)
    offsets = np.vstack([path[0].offsets, *(node.offsets[1:] for node in path[1:])])
    return Controls(offsets, np.vstack([state, *(node.states[1:] for node in path[1:])]), len(offsets) - 1)
