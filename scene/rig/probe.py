"""Lets the solvers try out a rig's controls, on a copy that plays no animation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.arrays import Array
from ...solvers.rig.bones import Bones
from ...solvers.rig.probing import ARMATURE_OBJECT, Neutral, Nudge, Probe
from ...solvers.rotations import rotations_of
from ..keys import actions, companions
from ..space import read_matrices
from .armature import read_bones
from .drivers import is_rigged
from .outside import outside_controls
from .proportions import read_proportions
from .sampling import understudy
from .switches import Switches, set_switches, slider_bones
from .transforms import own_basis, set_rotation


@contextmanager
def probing(rig: Any, scene: Any, switches: Switches | None = None) -> Iterator[Probe]:
    """`switches` stand in for the values that the rig has now."""
    proportions = read_proportions(rig)
    if not (proportions or is_rigged(rig)):  # its rest pose says it all
        world = np.concatenate([read_matrices(rig.data.bones, "matrix_local"), np.eye(4)[None]])
        rows = {name: at for at, name in enumerate([*rig.data.bones.keys(), ARMATURE_OBJECT])}
        yield Probe(read_bones(rig, rig), Neutral(rows, world, np.tile(np.eye(4), (len(world), 1, 1))), lambda _: world)
        return
    with ExitStack() as stack:
        posable = rig.data.copy() if rig.data.pose_position == "REST" else None
        if posable:
            stack.callback(bpy.data.armatures.remove, posable)
            posable.pose_position = "POSE"
        actor = stack.enter_context(understudy(rig, scene))
        actor.double.data = posable or rig.data
        yield _Puppet(rig, actor.double, actor.at, proportions, switches or {}).probe


class _Puppet:
    def __init__(self, rig: Any, double: Any, go_to: Any, proportions: dict[str, Array], switches: Switches) -> None:
        self.double = double
        self.outside = outside_controls(double)
        homes = {path: companions.home_of(obj) for path, obj in outside_controls(rig).items()}
        for obj, home in ((double, companions.home_of(rig)), *((self.outside[path], homes[path]) for path in homes)):
            if obj.animation_data:
                actions.assign(obj.animation_data, None)
                obj.animation_data.use_nla = False
            for name, values in home.items():
                setattr(obj, name, values)
        sliders = slider_bones(rig)
        for bone in double.pose.bones:
            if bone.name not in sliders:
                bone.matrix_basis = Matrix.Diagonal((*proportions.get(bone.name, (1, 1, 1)), 1))
        set_switches(double, switches)
        self.depsgraph = go_to(0)
        seen = double.evaluated_get(self.depsgraph)
        self.undoing = np.array(seen.matrix_world.inverted_safe())
        self.owners = {**dict(double.pose.bones.items()), **self.outside, ARMATURE_OBJECT: double}
        self.basis = {name: own_basis(owner) for name, owner in self.owners.items()}
        self.nudged: set[str] = set()
        rows = {name: at for at, name in enumerate(self.owners)}
        neutral = Neutral(rows, self.evaluate({}), np.array(list(self.basis.values())))
        self.probe = Probe(self._bones(seen, neutral), neutral, self.evaluate)

    def _bones(self, seen: Any, neutral: Neutral) -> Bones:
        bones = read_bones(self.double, seen)
        for path in self.outside:
            matrix = neutral.world[neutral.rows[path]]
            bones[path].axes[:] = rotations_of(matrix)
            bones[path].head[:] = matrix[:3, 3]
        return bones

    def evaluate(self, nudges: dict[str, Nudge]) -> Array:
        for name in self.nudged | nudges.keys():
            place, turn, _ = self.basis[name].decompose()
            nudge = nudges.get(name, Nudge())
            owner = self.owners[name]
            owner.location = place if nudge.slide is None else np.add(place, nudge.slide)
            set_rotation(
                owner, turn.to_matrix() if nudge.turn is None else turn.to_matrix() @ Matrix(nudge.turn.tolist())
            )
        self.nudged = set(nudges)
        self.depsgraph.update()
        seen = self.double.evaluated_get(self.depsgraph)
        objects = [*(obj.evaluated_get(self.depsgraph) for obj in self.outside.values()), seen]
        placed = self.undoing @ np.array([obj.matrix_world for obj in objects])
        return np.concatenate([placed[-1] @ read_matrices(seen.pose.bones, "matrix"), placed])
