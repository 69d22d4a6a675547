"""Plays a part of a take on a copy of the rig, so that what is read depends on nothing else."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..scene.keys import actions, companions, nla, stack
from ..scene.keys.stack import Layout
from ..scene.rig.sampling import Understudy, understudy
from .own_keys import OwnKeys
from .records import Ledger


def unkeyed_values(own: OwnKeys) -> dict[str, list[float]]:
    """By data path: what each keyed channel is under its keys. Left alone, it would be as the playhead has it."""
    resting = {path: rest for path in own.paths_of(own.players) if (rest := actions.rest_value(path))}
    return resting | Ledger.of(own.rig).pose


@contextmanager
def staged(
    scene: Any, own: OwnKeys, layout: Layout, silenced: Iterable[Any], others: Iterable[Any] = ()
) -> Iterator[Understudy]:
    """The animator's own animation plays under the layout, but for the `silenced` players."""
    rig = own.rig
    with understudy(rig, scene, others) as actor:
        double = actor.double
        if rig.animation_data:
            _silence(double.animation_data, rig.animation_data, list(silenced))
        companions.set_values(double, unkeyed_values(own))
        if layout or rig.animation_data:
            stack.arrange(double, layout, own.results)
        yield actor


def _silence(data: Any, original: Any, silenced: list[Any]) -> None:
    if original in silenced or (data.action and data.action.name == Ledger.of(original.id_data).lent):
        nla.activate(data, None)
    for strip, model in zip(nla.strips_of(data), nla.strips_of(original), strict=True):
        if model in silenced:
            strip.mute = True
