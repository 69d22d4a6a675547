"""The animator's own animation on a rig: the keys of the body, gestures, and layers."""

import json
import math
from collections.abc import Collection
from functools import cached_property
from typing import Any

from ..scene.clock import frame_rate
from ..scene.keys import actions, companions, nla, stack, stamps
from ..scene.keys.memo import remembered
from ..scene.rig.legs import leg_paths
from ..scene.rig.recordings import slot_for
from ..solvers.errors import FootworkError
from ..solvers.packing import digest
from .records import Ledger
from .rows import results_of


class OwnKeys:
    """Its lists hold strips and the animation data, so it is good only until the stack is next changed."""

    def __init__(self, rig: Any, replaced: Collection[Any] = ()) -> None:
        self.rig = rig
        self.results = results_of(rig) | set(replaced)
        self.players = [user for user in stack.own_players(rig, self.results) if stamps.POSE not in user.action]
        lent = Ledger.of(rig).lent
        self.players = [user for user in self.players if nla.is_strip(user) or user.action.name != lent]
        self.layers = [user for user in self.players if nla.is_layer(user)]
        self.solid = [user for user in self.players if not nla.is_layer(user)]

    @cached_property
    def paths(self) -> dict[Any, set[str]]:
        return {user: actions.paths_of(user.action, actions.slot_of(user)) for user in self.players}

    @cached_property
    def bodily(self) -> list[Any]:
        """Those that key the hips or the legs, or move the whole armature."""
        legs = leg_paths(self.rig) if self.solid else set()
        return [user for user in self.solid if self.paths[user] & legs]

    @cached_property
    def gestures(self) -> list[Any]:
        return [user for user in self.solid if user not in self.bodily and self.paths[user]]

    def paths_of(self, users: list[Any]) -> set[str]:
        return {path for user in users for path in self.paths[user]}

    def player_of(self, action: Any) -> Any:
        return next((user for user in reversed(self.solid) if user.action == action), None)


def action_digest(action: Any, slot: Any = None) -> str:
    def keys_digest() -> str:
        summary = stamps.summarise(action, slot)
        return digest(summary.sums, summary.first, stamps.modifier_settings(summary.curves))

    own = remembered(action, slot, "", keys_digest)
    others = [action_digest(each) for each in companions.companions_of(action).values()]
    return digest(own, others) if others else own


def player_digest(user: Any) -> str:
    """It is the same for an active action and for the strip that it is pushed down to."""
    is_strip = nla.is_strip(user)
    mixing = [nla.is_layer(user), user.blend_type if is_strip else user.action_blend_type]
    if is_strip and (user.scale, user.repeat, user.use_reverse, user.blend_in, user.blend_out) != (1, 1, False, 0, 0):
        mixing += [user.scale, user.repeat, user.use_reverse, user.blend_in, user.blend_out]
    if is_strip and user.use_animated_influence:
        mixing += [key.co.y for curve in user.fcurves for key in curve.keyframe_points]
    elif not is_strip and user.action_influence < 1:
        mixing.append(user.action_influence)
    return digest(
        action_digest(user.action, actions.slot_of(user)), [round(each, 2) for each in nla.span_of(user)], mixing
    )


def pose_frames(rig: Any, action: Any) -> list[int]:
    """Those on which it keys the hips, the legs or the whole armature."""
    slot = slot_for(rig, action)

    def frames() -> str:
        return json.dumps(actions.key_frames(action, slot, leg_paths(rig)))

    return json.loads(remembered(action, slot, f"{rig.name} {rig.footwork.bones.pelvis}", frames))


def source_span(beat: Any, own: OwnKeys, scene: Any) -> tuple[int, int]:
    """The frames that a KEYS beat plays: the scene's if it is adopted, and otherwise its action's."""
    if beat.action is None:
        raise FootworkError(f'beat "{beat.name}" has no action; choose one, or remove the beat.')
    if beat.is_adopted and (user := own.player_of(beat.action)):
        start, end = nla.span_of(user)
    else:
        start, end = actions.key_range(beat.action, slot_for(own.rig, beat.action))
    rate = frame_rate(scene)
    first = math.floor(start + 1e-3) + round(beat.trim_start * rate)
    last = math.floor(start + 1e-3) + round(beat.trim_end * rate) if beat.trim_end else math.ceil(end - 1e-3)
    if last < first:
        raise FootworkError(f'beat "{beat.name}" is trimmed to nothing; lower its From, or raise its To.')
    return first, last
