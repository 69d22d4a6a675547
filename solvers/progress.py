"""How long work tells how far it has come."""

from collections.abc import Callable

# It is called with the share that is done, and raises to cancel the work.
Progress = Callable[[float], None]
