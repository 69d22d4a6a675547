"""A worker's tasks. Requests and answers are builtins and arrays, and an answer depends on its request alone."""

from typing import Any

import numpy as np

from ..arrays import Array, norm
from .model import STEP, WINDOW, Request, Trial, restore
from .world import World

# With a quaternion, this gives the matrix that multiplies another by its inverse and keeps the vector part and w.
_ORDER = np.array([[3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2], [0, 1, 2, 3]])
_SIGNS = np.array([[1, -1, 1, -1], [1, 1, -1, -1], [-1, 1, 1, -1], [1, 1, 1, 1]])
_STILL = 0.03, 0.25  # m/s and radians a second, below which a link or a thing rests
_MOST_OFFSET = 1.2  # radians


class Simulator:
    def __init__(self, arrays: dict[str, Array]) -> None:
        trial = restore(Trial, arrays)
        self.world, self.aims = World(trial.doll, trial.scenery, trial.script), trial.aims
        self._undoing = self.aims.links[..., 3:7][..., _ORDER] * _SIGNS

    def answer(self, request: Request) -> Any:
        tasks: dict[str, Any] = {
            "roll_out": self.roll_out,
            "sample": self.sample,
            "film": self.film,
            "coast": self.coast,
        }
        return tasks[request[0]](*request[1:])

    def _error(self, links: Array, edge: int) -> Array:
        apart, turns = links - self.aims.links[edge], (self._undoing[edge] * links[:, None, 3:7]).sum(axis=2)
        turns = turns[:, :3] * np.copysign(2, turns[:, 3:])
        return np.concatenate([apart[:, :3], turns, apart[:, 7:10], apart[:, 10:]], axis=None)

    def roll_out(self, state: Array, window: int, offsets: Array, gains: Array | None, now: int) -> tuple[Array, ...]:
        """Runs a window for each row of `offsets` after the first. Returns the members of a `Rollout`.

        `gains` (window, angle, error and angle) add feedback from the error at a window's start, and the offsets there,
        to the offsets at its end. `now` is as in `World.advance`.
        """
        world, touches = self.world, list[Any]()
        world.set_state(state, world.script.edges[window])
        offsets, states, links = offsets.copy(), [state], [world.links()]
        errors = [self._error(links[0], window)]

        def watch(step: int) -> None:
            if step % 2:
                touches.extend(world.touches(step // 2))

        for at in range(len(offsets) - 1):
            if gains is not None:  # with no BLAS, whose rounding differs between processors
                feedback = (gains[at] * np.concatenate([errors[-1], offsets[at]])).sum(axis=1)
                offsets[at + 1] = np.clip(offsets[at + 1] + feedback, -_MOST_OFFSET, _MOST_OFFSET)
            states.append(world.advance(states[-1], window + at, offsets[at : at + 2], now, watch))
            links.append(world.links())
            errors.append(self._error(links[-1], window + at + 1))
        return offsets, np.array(states), np.array(errors), np.array(links), np.reshape(touches, (-1, 12))

    def sample(self, states: Array, window: int, offsets: Array) -> tuple[Array, Array]:
        """One window for each state and its two rows of offsets. Returns the states and errors at its end."""
        ends = [
            (self.world.advance(each, window, rows, window), self._error(self.world.links(), window + 1))
            for each, rows in zip(states, offsets, strict=True)
        ]
        return np.array([state for state, _ in ends]), np.array([error for _, error in ends])

    def film(self, states: Array, window: int, offsets: Array, tones: Array) -> tuple[Array, ...]:
        """A window for each state, between each two rows of offsets. Returns the members of `Footage`."""
        self.world.set_state(states[0], self.world.script.edges[window])
        camera = _Camera(self.world)
        ends = [
            self.world.advance(state, at, offsets[row : row + 2], at, camera.watch, tones[row])
            for row, (at, state) in enumerate(enumerate(states, window))
        ]
        return camera.footage(ends)

    def coast(self, state: Array, tick: int, has_doll: bool, seconds: float) -> tuple[Array, ...]:
        """As `film`, with the doll limp or gone, until all is at rest or the time is up."""
        world = self.world
        world.set_state(state, tick, has_doll)
        world.go_limp()
        camera = _Camera(world)
        calm = 0
        for step in range(2 * tick, 2 * tick + round(seconds / STEP)):
            world.step(step)
            camera.watch(step)
            moving = np.vstack([camera.links[-1] * has_doll, *(each[1:] for each in world.things.awake())])
            is_calm = norm(moving[:, 7:10]).max() < _STILL[0] and norm(moving[:, 10:]).max() < _STILL[1]
            calm = (calm + 1) * is_calm
            if calm > 2 * WINDOW:
                break
            if world.things.bodies and step % (2 * WINDOW) == 2 * WINDOW - 1:
                world.look_for_sleepers(step + 1)
        return camera.footage([world.state()])


class _Camera:
    def __init__(self, world: World) -> None:
        self.world = world
        self.links = [world.links()]
        self._contacts: list[tuple[float, ...]] = []
        self._things: list[tuple[float, ...]] = []

    def watch(self, step: int) -> None:
        self.links.append(self.world.links())
        self._contacts += [(step + 1, *each) for each in self.world.contacts()]
        self._things += [(step + 1, *each[:8]) for each in self.world.things.awake()]

    def footage(self, ends: list[Array]) -> tuple[Array, ...]:
        return (
            np.array(self.links),
            np.reshape(self._contacts, (-1, 5)),
            np.reshape(self._things, (-1, 9)),
            np.array(ends),
        )
