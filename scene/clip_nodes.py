"""Reads a skeleton that an importer has made of plain objects, as it does of a glTF with no skin."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..solvers.retarget.recording import Recording
from ..solvers.rotations import inverse, rotations_of
from ..solvers.skeleton import Skeleton
from .clock import frame_rate
from .keys import actions, nla
from .rig.placement import MAX_BONES
from .rig.recordings import samples_between

_FEWEST = 4  # nodes that an animation of a body moves


@contextmanager
def rest_places(stage: Any) -> Iterator[dict[Any, Any]]:
    """Gathers each imported object's own transform, before the first frame of its animation is written over that."""
    found: dict[Any, Any] = {}

    def note(*_: Any) -> None:
        for obj in stage.objects:
            found.setdefault(obj, obj.matrix_basis.copy())

    bpy.app.handlers.depsgraph_update_pre.append(note)
    try:
        yield found
    finally:
        bpy.app.handlers.depsgraph_update_pre.remove(note)
    note()


def read_nodes(stage: Any, rest: dict[Any, Any]) -> dict[str, Recording]:
    """Returns each animation by name. It changes the objects, so they must be an importer's."""
    nodes = [obj for obj in stage.objects if obj.parent is None]
    children: dict[Any, list[Any]] = {}
    for obj in stage.objects:
        children.setdefault(obj.parent, []).append(obj)
    for node in nodes:
        nodes.extend(children.get(node, ()))
    animations = {name: parts for name, parts in _animations(nodes).items() if len(parts) >= _FEWEST}
    if not animations or len(nodes) > MAX_BONES:
        return {}
    at_rest = _played(stage, nodes, rest, {}, np.zeros(1))[0]
    order = {node: at for at, node in enumerate(nodes)}
    parents = tuple(order.get(node.parent, -1) for node in nodes)
    heads = at_rest[:, :3, 3]
    skeleton = Skeleton(tuple(node.name for node in nodes), parents, heads, heads, rotations_of(at_rest))
    recordings = {}
    for name, parts in animations.items():
        ranges = np.array([actions.key_range(*part) for part in parts.values()])
        frames, density = samples_between(ranges.min(), ranges.max())
        matrices = _played(stage, nodes, rest, parts, frames)
        turns = skeleton.without_collapses(rotations_of(matrices) @ inverse(skeleton.axes))
        recordings[name] = Recording(skeleton, matrices[..., :3, 3], turns, density * frame_rate(stage), home=heads)
    return recordings


def _animations(nodes: list[Any]) -> dict[str, dict[Any, tuple[Any, Any]]]:
    """Returns for each animation the action and the slot of each node that it moves."""
    found: dict[str, dict[Any, tuple[Any, Any]]] = {}
    for node in sorted(nodes, key=lambda node: -len(nla.strips_of(node.animation_data))):  # which has their order
        data = node.animation_data
        users = {nla.track_of(data, strip).name: strip for strip in reversed(nla.strips_of(data))}
        for name, user in (users or ({"": data} if data else {})).items():
            if user.action:
                found.setdefault(name, {})[node] = user.action, actions.slot_of(user)
    return found


def _played(stage: Any, nodes: list[Any], rest: dict[Any, Any], parts: dict[Any, Any], frames: Any) -> Any:
    """Returns (frame, node, 4, 4) in the world."""
    for node in nodes:
        node.animation_data_clear()
        node.matrix_basis = rest[node]
        if node in parts:
            actions.assign(node.animation_data_create(), *parts[node])
    matrices = []
    for frame in frames:
        stage.frame_set(int(frame // 1), subframe=float(frame % 1))
        depsgraph = stage.view_layers[0].depsgraph
        matrices.append([node.evaluated_get(depsgraph).matrix_world.copy() for node in nodes])
    return np.array(matrices, dtype=float)
