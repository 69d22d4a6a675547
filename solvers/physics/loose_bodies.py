"""Loose things in pybullet. Only workers load this module.

A thing sleeps until the doll, or a thing that is awake, touches it. Until then it stays as the animator has it,
even if it hangs a little over its shelf or has keys of its own.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pybullet

from ..arrays import Array, norm
from .model import ABSENT, ASLEEP, AWAKE, STEP, THING_STATE, WINDOW_SECONDS, Doll, Loose
from .urdf import write_thing

BODY, SCENERY, MOVING, SLEEPING = (1 << bit for bit in range(6, 10))  # collision groups
_GROUPS = {ABSENT: (0, 0), ASLEEP: (SLEEPING, BODY | MOVING), AWAKE: (MOVING, BODY | SCENERY | MOVING | SLEEPING)}
_TOUCHED = 0.002  # metres from the doll
_STACKED = 0.01  # and from a thing that is awake
_DOLL_RADIUS = 1.5  # round its pelvis, with what a limb can travel in a window


class LooseBodies:
    def __init__(self, loose: Loose, gravity: float, doll: Doll, doll_body: int, client: dict[str, int]) -> None:
        self._loose = loose
        self._gravity = gravity
        self._doll_body = doll_body
        self._client = client
        self.bodies = [self._load(thing, doll) for thing in range(len(loose))]
        self._things = {body: thing for thing, body in enumerate(self.bodies)}
        self._paths = dict(zip(loose.movers.tolist(), loose.paths, strict=True))
        self._radii = norm(loose.hulls).max(axis=1, initial=0)
        self._modes = [ASLEEP] * len(loose)
        self._within_reach: list[int] = []  # the sleepers that may be touched

    def _load(self, thing: int, doll: Doll) -> int:
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_IGNORE_VISUAL_SHAPES
        with tempfile.TemporaryDirectory() as folder:
            path = write_thing(self._loose, thing, Path(folder))
            body = pybullet.loadURDF(path, flags=flags, **self._client)
        grip = self._loose.frictions[thing]
        pybullet.changeDynamics(body, -1, lateralFriction=grip, linearDamping=0, angularDamping=0.5, **self._client)
        if self._loose.is_held[thing]:  # it starts inside the hand's outline
            for link in np.flatnonzero(np.isin(doll.kinds, ("forearm", "hand"))).tolist():
                pybullet.setCollisionFilterPair(self._doll_body, body, link - 1, -1, 0, **self._client)
        return body

    def _place(self, thing: int, values: list[float]) -> None:
        pybullet.resetBasePositionAndOrientation(self.bodies[thing], values[:3], values[3:7], **self._client)
        pybullet.resetBaseVelocity(self.bodies[thing], values[7:10], values[10:13], **self._client)

    def _home(self, thing: int, step: int) -> list[float]:
        path = self._paths.get(thing)
        return (self._loose.homes[thing] if path is None else path[min(step, len(path) - 1)]).tolist()

    def _set_mode(self, thing: int, mode: int) -> None:
        pybullet.setCollisionFilterGroupMask(self.bodies[thing], -1, *_GROUPS[mode], **self._client)

    def _read(self, thing: int) -> tuple[float, ...]:
        place, turn = pybullet.getBasePositionAndOrientation(self.bodies[thing], **self._client)
        velocity, spin = pybullet.getBaseVelocity(self.bodies[thing], **self._client)
        return place + turn + velocity + spin

    def state(self) -> list[tuple[float, ...]]:
        return [
            (*(self._read(thing) if mode == AWAKE else (0.0,) * 13), mode) for thing, mode in enumerate(self._modes)
        ]

    @property
    def is_any_awake(self) -> bool:
        return AWAKE in self._modes

    def awake(self) -> list[tuple[float, ...]]:
        """Returns the number, the centre, the xyzw, the velocity and the spin of each."""
        return [(thing, *self._read(thing)) for thing, mode in enumerate(self._modes) if mode == AWAKE]

    def set_state(self, state: Array, step: int, pelvis: Array) -> None:
        """`pelvis` is the doll's centre, xyzw and velocity."""
        rows = state.reshape(-1, THING_STATE).copy()
        self._modes = rows[:, -1].astype(int).tolist()
        is_awake = rows[:, -1] == AWAKE
        for thing in np.flatnonzero(~is_awake):
            rows[thing, :-1] = self._home(thing, step)
        reaches = self._radii + norm(rows[:, 7:10]) * WINDOW_SECONDS + _STACKED
        is_near = norm(rows[:, :3] - pelvis[:3]) < reaches + _DOLL_RADIUS + norm(pelvis[7:10]) * WINDOW_SECONDS
        touches = norm(rows[:, None, :3] - rows[:, :3]) < reaches[:, None] + reaches
        is_near |= touches[:, is_near | is_awake].any(axis=1)
        self._within_reach = np.flatnonzero(is_near & (rows[:, -1] == ASLEEP)).tolist()
        for thing, values in enumerate(rows.tolist()):
            self._place(thing, values)
            self._set_mode(thing, AWAKE if is_awake[thing] else ASLEEP if thing in self._within_reach else ABSENT)

    def hold_sleepers(self, step: int) -> None:
        for thing in self._within_reach:
            values = self._home(thing, step)
            values[9] += self._gravity * STEP
            self._place(thing, values)

    def wake_touched(self) -> None:
        contacts: Any = pybullet.getContactPoints(**self._client) if self._within_reach else ()
        for each in contacts:
            near = _TOUCHED if self._doll_body in each[1:3] else _STACKED
            for thing in (self._things.get(body) for body in each[1:3] if each[8] < near):
                if thing in self._within_reach:
                    self._within_reach.remove(thing)
                    self._modes[thing] = AWAKE
                    self._set_mode(thing, AWAKE)
