"""A doll and its scenery in pybullet. Only workers load this module."""

import tempfile
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pybullet

from ..arrays import Array
from .loose_bodies import BODY, MOVING, SCENERY, SLEEPING, LooseBodies
from .model import SERVO_LAG, STEP, Doll, Scenery, Script
from .urdf import write_doll

_GAIN = STEP / SERVO_LAG  # the share of a servo's error that it makes up in one step
_BALL_GAIN = _GAIN / 0.2  # Bullet multiplies a ball joint's by its error reduction
_ITERATIONS = 10
_CRUSHING_ITERATIONS = 50  # with fewer, a heavy body presses a light thing into the floor
_NEAR = 0.02  # metres: a contact that is farther off counts for nothing
_CHUNK = 2500  # triangles in one shape: some builds take no more than 8,192 points
_IMMOVABLE = 1e7  # kilograms. Bullet ignores the velocity of a body with no mass, so that could carry nobody


class World:
    def __init__(self, doll: Doll, scenery: Scenery, script: Script) -> None:
        self.doll, self.scenery, self.script = doll, scenery, script
        self._client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
        pybullet.setGravity(0, 0, -scenery.gravity, **self._client)
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=STEP,
            numSolverIterations=_ITERATIONS,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            collisionFilterMode=0,  # two things collide only if both want to
            contactERP=0.15,
            **self._client,
        )
        self._body = self._load_doll()
        self._solids: dict[int, int] = {}  # by pybullet's number
        self._grips: dict[int, float] = {}
        self._load_scenery()
        self.things = LooseBodies(scenery.loose, scenery.gravity, doll, self._body, self._client)
        for thing, body in enumerate(self.things.bodies):
            self._solids[body] = len(scenery.names) + thing
            self._grips[body] = min(scenery.loose.frictions[thing], 1.0)
        self._joints = list(range(len(doll) - 1))
        self._hinges, self._free = doll.hinges[1:].tolist(), doll.free[1:]
        self._servos = self._servos_of(doll.torques)
        self._helper = -1
        if script.assist:
            still = (0, 0, 0)
            self._helper = pybullet.createConstraint(
                self._body, -1, -1, -1, pybullet.JOINT_FIXED, still, still, still, **self._client
            )

    def close(self) -> None:
        pybullet.disconnect(**self._client)

    def _by_joint(self, rows: list[list[float]]) -> list[list[float]]:
        return [row[:1] if is_hinge else row for row, is_hinge in zip(rows, self._hinges, strict=True)]

    def _servos_of(self, torques: Array) -> dict[str, list[Any]]:
        """With no gain a servo only resists, which is friction."""
        frictions, gains = self.doll.frictions, np.where(self.doll.hinges, _GAIN, _BALL_GAIN)
        return {
            "forces": self._by_joint(np.repeat(np.maximum(torques, frictions)[1:, None], 3, axis=1).tolist()),
            "positionGains": (gains * (torques > frictions))[1:].tolist(),
            "velocityGains": [1.0] * len(self._joints),
        }

    def _load_doll(self) -> int:
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_MAINTAIN_LINK_ORDER
        flags |= pybullet.URDF_USE_SELF_COLLISION | pybullet.URDF_IGNORE_VISUAL_SHAPES
        with tempfile.TemporaryDirectory() as folder:
            body = pybullet.loadURDF(write_doll(self.doll, Path(folder)), flags=flags, **self._client)
        for link in range(len(self.doll)):
            pybullet.changeDynamics(
                body, link - 1, lateralFriction=1, linearDamping=0, angularDamping=0, **self._client
            )
        for a, b in set(combinations(range(len(self.doll)), 2)) - set(map(tuple, self.doll.pairs.tolist())):
            pybullet.setCollisionFilterPair(body, body, a - 1, b - 1, 0, **self._client)
        return body

    def _add_solid(self, solid: int, shape: int, friction: float) -> None:
        mass = _IMMOVABLE * (solid in self.scenery.movers)
        body = pybullet.createMultiBody(mass, shape, useMaximalCoordinates=True, **self._client)
        pybullet.changeDynamics(body, -1, lateralFriction=friction, **self._client)
        if mass:
            pybullet.changeDynamics(
                body, -1, mass, localInertiaDiagonal=[mass] * 3, linearDamping=0, angularDamping=0, **self._client
            )
        pybullet.setCollisionFilterGroupMask(body, -1, SCENERY, BODY | MOVING, **self._client)
        self._solids[body] = solid
        self._grips[body] = min(friction, 1.0)

    def _load_scenery(self) -> None:
        scenery = self.scenery
        if scenery.has_plane:
            self._add_solid(-1, pybullet.createCollisionShape(pybullet.GEOM_PLANE, **self._client), scenery.friction)
        for solid, is_convex in enumerate(scenery.is_convex):
            triangles = scenery.triangles[scenery.owners == solid]
            for start in range(0, len(triangles), _CHUNK):
                used, corners = np.unique(triangles[start : start + _CHUNK].ravel(), return_inverse=True)
                mesh = {"vertices": scenery.points[used].tolist()} | (
                    {} if is_convex else {"indices": corners.tolist()}
                )
                shape = pybullet.createCollisionShape(pybullet.GEOM_MESH, **mesh, **self._client)
                self._add_solid(solid, shape, scenery.frictions[solid])
        rows = {solid: row for row, solid in enumerate(scenery.movers.tolist())}
        self._movers = [(body, scenery.paths[rows[solid]]) for body, solid in self._solids.items() if solid in rows]
        is_passing = (scenery.spans != (0, len(self.script.targets))).any(axis=1)
        self._passing = [(body, solid) for body, solid in self._solids.items() if solid >= 0 and is_passing[solid]]

    def state(self) -> Array:
        """The pelvis's centre, xyzw, velocity and spin, each joint's xyzw or angle and speed, and the things'."""
        values = [
            *pybullet.getBasePositionAndOrientation(self._body, **self._client),
            *pybullet.getBaseVelocity(self._body, **self._client),
        ]
        for joint in pybullet.getJointStatesMultiDof(self._body, self._joints, **self._client):
            values += joint[:2]
        values += self.things.state()
        return np.array([number for each in values for number in each])

    def set_state(self, state: Array, tick: int, has_doll: bool = True) -> None:
        """Forgets all that went before, so that what follows depends on this alone."""
        values, at, angles, speeds = state.tolist(), 13, [], []
        for is_hinge in self._hinges:
            middle, end = (at + 1, at + 2) if is_hinge else (at + 4, at + 7)
            angles.append(values[at:middle])
            speeds.append(values[middle:end])
            at = end
        pybullet.resetBasePositionAndOrientation(self._body, values[:3], values[3:7], **self._client)
        pybullet.resetBaseVelocity(self._body, values[7:10], values[10:13], **self._client)
        pybullet.resetJointStatesMultiDof(self._body, self._joints, angles, speeds, **self._client)
        self._move_scenery(2 * tick)
        for body, solid in self._passing:
            first, last = self.scenery.spans[solid]
            is_there = first <= min(tick, len(self.script.targets) - 1) < last
            pybullet.setCollisionFilterGroupMask(body, -1, SCENERY, (BODY | MOVING) * int(is_there), **self._client)
        if self.things.bodies:
            self.things.set_state(state[at:], 2 * tick, state[:10])
        mask = (BODY | SCENERY | MOVING | SLEEPING) * has_doll
        for link in range(-1, len(self._joints)):  # this drops the contacts that Bullet has cached
            pybullet.setCollisionFilterGroupMask(self._body, link, BODY, mask, **self._client)

    def links(self) -> Array:
        """(link, centre and xyzw and velocity and spin)"""
        place, turn = pybullet.getBasePositionAndOrientation(self._body, **self._client)
        velocity, spin = pybullet.getBaseVelocity(self._body, **self._client)
        others = pybullet.getLinkStates(self._body, self._joints, 1, 1, **self._client)
        return np.array([place + turn + velocity + spin, *(each[0] + each[1] + each[6] + each[7] for each in others)])

    def contacts(self) -> list[tuple[Any, ...]]:
        """Each as its link, its solid (-1 for the plane), the force, and how far its normal points up."""
        points = pybullet.getContactPoints(self._body, **self._client)
        return [(each[3] + 1, self._solids[each[2]], each[9], each[7][2]) for each in points if each[2] != self._body]

    def touches(self, tick: int) -> list[tuple[float, ...]]:
        """Returns rows of `Rollout.touches`."""
        found = []
        for each in pybullet.getContactPoints(self._body, **self._client):
            if each[2] != self._body and each[8] < _NEAR:
                x, y, z = each[7]
                pressing, first, (ax, ay, az), second, (bx, by, bz) = each[9:14]
                force = (
                    pressing * x + first * ax + second * bx,
                    pressing * y + first * ay + second * by,
                    pressing * z + first * az + second * bz,
                )
                found.append((tick, each[3] + 1, *each[5], x, y, z, *force, self._grips[each[2]]))
        return found

    def _move_scenery(self, step: int) -> None:
        for body, path in self._movers:
            values = path[step].tolist() if step < len(path) else path[-1, :7].tolist() + [0.0] * 6
            values[9] += self.scenery.gravity * STEP
            pybullet.resetBasePositionAndOrientation(body, values[:3], values[3:7], **self._client)
            pybullet.resetBaseVelocity(body, values[7:10], values[10:], **self._client)

    def _targets(self, first: int, last: int, offsets: Array) -> list[list[list[float]]]:
        angles = self.script.targets[first:last, 1:].copy()
        shares = (np.arange(1, last - first + 1) / (last - first))[:, None]
        angles[:, self._free] += offsets[0] + shares * (offsets[1] - offsets[0])
        angles = np.minimum(np.maximum(angles, self.doll.low[1:]), self.doll.high[1:])
        halves = np.sqrt((angles * angles).sum(axis=2, keepdims=True)) / 2 + 1e-12
        turns = np.concatenate([angles * (np.sin(halves) / halves / 2), np.cos(halves)], axis=2)
        turns[:, self._hinges, 0] = angles[:, self._hinges, 0]
        return [self._by_joint(rows) for rows in turns.tolist()]

    def _aim(self, targets: list[list[float]], servos: dict[str, list[Any]]) -> None:
        pybullet.setJointMotorControlMultiDofArray(
            self._body, self._joints, pybullet.POSITION_CONTROL, targets, **servos, **self._client
        )

    def _assist(self, tick: int, most: float) -> None:
        if self.script.assist:
            aim = self.script.pelvis[tick].tolist()
            pybullet.changeConstraint(self._helper, aim[:3], aim[3:], most, **self._client)

    def step(self, step: int) -> None:
        if self._movers:
            self._move_scenery(step)
        self.things.hold_sleepers(step)
        if self.things.bodies:
            iterations = _CRUSHING_ITERATIONS if self.things.is_any_awake else _ITERATIONS
            pybullet.setPhysicsEngineParameter(numSolverIterations=iterations, **self._client)
        pybullet.stepSimulation(self._client["physicsClientId"])
        self.things.wake_touched()

    def look_for_sleepers(self, step: int) -> None:
        """For a run that is longer than a window, in which other things come within reach."""
        self.things.set_state(np.ravel(self.things.state()), step, self.links()[0])

    def go_limp(self) -> None:
        self._aim(self._targets(0, 1, np.zeros(2))[0], self._servos_of(0 * self.doll.torques))
        self._assist(0, 0.0)

    def advance(
        self,
        state: Array,
        window: int,
        offsets: Array,
        now: int,
        watch: Callable[[int], None] | None = None,
        tones: Array | None = None,
    ) -> Array:
        """Runs one window from this state, between two rows of offsets. `tones` (link) multiply the torques.

        Pushes that begin after window `now` are left out, so that nobody leans into one before it comes. `watch` is
        called after each step, with its number.
        """
        script = self.script
        first, last = script.edges[window : window + 2].tolist()
        self.set_state(state, first)
        servos = self._servos if tones is None else self._servos_of(tones * self.doll.torques)
        all_targets = self._targets(first, last, offsets)
        pushes = script.pushes[first:last].tolist()
        for tick, targets, (link, *force, began) in zip(range(first, last), all_targets, pushes, strict=True):
            self._aim(targets, servos)
            self._assist(tick + 1, script.assist * bool(tones is None or tones.any()))
            for step in (2 * tick, 2 * tick + 1):
                if any(force) and began < script.edges[now + 1]:
                    place = self.links()[int(link), :3].tolist()
                    frame = pybullet.WORLD_FRAME
                    pybullet.applyExternalForce(self._body, int(link) - 1, force, place, frame, **self._client)
                self.step(step)
                if watch:
                    watch(step)
        return self.state()
