"""A worker's tasks. Requests and answers are builtins and arrays, and an answer depends on its request alone."""

from typing import Any

import numpy as np

from ..arrays import Array
from .model import Request, Trial, restore
from .world import World

# With a quaternion, this gives the matrix that multiplies another by its inverse and keeps the vector part and w.
_ORDER = np.array([[3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2], [0, 1, 2, 3]])
_SIGNS = np.array([[1, -1, 1, -1], [1, 1, -1, -1], [-1, 1, 1, -1], [1, 1, 1, 1]])


class Simulator:
    def __init__(self, arrays: dict[str, Array]) -> None:
        trial = restore(Trial, arrays)
        self.world, self.aims = World(trial.doll, trial.scenery, trial.script), trial.aims
        self._undoing = self.aims.links[..., 3:7][..., _ORDER] * _SIGNS

    def answer(self, request: Request) -> Any:
        tasks: dict[str, Any] = {"roll_out": self.roll_out, "sample": self.sample, "film": self.film}
        return tasks[request[0]](*request[1:])

    def _error(self, edge: int) -> Array:
        links = self.world.links()
        apart, turns = links - self.aims.links[edge], (self._undoing[edge] * links[:, None, 3:7]).sum(axis=2)
        turns = turns[:, :3] * np.copysign(2, turns[:, 3:])
        return np.concatenate([apart[:, :3], turns, apart[:, 7:10], apart[:, 10:]], axis=None)

    def roll_out(self, state: Array, window: int, offsets: Array, gains: Array | None) -> tuple[Array, Array, Array]:
        """Runs a window for each row of `offsets` after the first. Returns the offsets, states and errors at each edge.

        `gains` (window, angle, quantity and angle) add feedback from what is sensed at a window's start, and the
        offsets there, to the offsets at its end.
        """
        self.world.set_state(state, self.world.script.edges[window])
        offsets, states, errors = offsets.copy(), [state], [self._error(window)]
        for at in range(len(offsets) - 1):
            if gains is not None:  # with no BLAS, whose rounding differs between processors
                sensed = np.concatenate([(self.aims.senses[window + at] * errors[-1]).sum(axis=1), offsets[at]])
                offsets[at + 1] = np.clip(offsets[at + 1] + (gains[at] * sensed).sum(axis=1), -1.2, 1.2)
            states.append(self.world.advance(states[-1], window + at, offsets[at : at + 2], window))
            errors.append(self._error(window + at + 1))
        return offsets, np.array(states), np.array(errors)

    def sample(self, states: Array, window: int, offsets: Array) -> tuple[Array, Array]:
        """One window for each state and its two rows of offsets. Returns the states and errors at its end."""
        ends = [
            (self.world.advance(each, window, rows, window), self._error(window + 1))
            for each, rows in zip(states, offsets, strict=True)
        ]
        return np.array([state for state, _ in ends]), np.array([error for _, error in ends])

    def film(self, state: Array, window: int, offsets: Array | None) -> tuple[Array, Array, Array]:
        """One window in full: the links before and after each step, the contacts with their step, and the end state."""
        world, contacts = self.world, list[Any]()
        world.set_state(state, world.script.edges[window])
        links = [world.links()]

        def watch() -> None:
            contacts.extend((2 * world.script.edges[window] + len(links), *each) for each in world.contacts())
            links.append(world.links())

        end = world.advance(state, window, offsets, window, watch)
        return np.array(links), np.reshape(contacts, (-1, 5)), end
