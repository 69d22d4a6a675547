"""What is known of the bones that might be controls: what each one does, and how much it looks like one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array, norm
from ..skeleton import Skeleton
from .bones import Bones, dependencies, lineage
from .channels import title_of
from .effects import Effect
from .probing import Neutral

LESS_INVITING = 1.2  # in appeal: what it costs a control to be hidden, and a little more

_MECHANISM = re.compile(r"(?i)(^|[^a-z])(mch|org|vis|mech)([^a-z]|$)")
_FOLLOWING = {"ARMATURE", "COPY_TRANSFORMS", "COPY_LOCATION", "COPY_ROTATION", "TRANSFORM", "STRETCH_TO", "ACTION"}
_BENT = 0.15  # of a control's turn


@dataclass(frozen=True, eq=False)
class Survey:
    bones: Bones
    neutral: Neutral
    skeleton: Skeleton  # only its names and parents count, since the rest is in another space
    effects: dict[str, Effect]
    _depths: dict[str, int] = field(default_factory=dict)

    @cached_property
    def heads(self) -> Array:
        """(bone, xyz) of the skeleton."""
        return np.array([self.neutral.head(name) for name in self.skeleton.names])

    @cached_property
    def has_shapes(self) -> bool:
        return any(self.bones[name].has_shape for name in self.effects)

    @cached_property
    def _has_shown(self) -> bool:
        return any(self.bones[name].is_shown for name in self.effects)

    @cached_property
    def targeting(self) -> set[str]:
        """The targets of IK, and what they hang from."""
        return {each for bone in self.bones.values() for each in lineage(self.bones, bone.reaches_for)}

    def distance(self, name: str, bone: int) -> float:
        """From a control to a joint."""
        return float(norm(self.neutral.head(name) - self.heads[bone]))

    def depth(self, name: str) -> int:
        """How many bones can move it, which is more for an inner control than for an outer one."""
        if name not in self._depths:
            self._depths[name] = len(dependencies(self.bones, [name]))
        return self._depths[name]

    def appeal(self, name: str, sliding: bool = False) -> float:
        """How much it looks like a control to be turned, or slid. Above 0, an animator would use it."""
        bone = self.bones[name]
        is_locked = all(bone.locked_location if sliding else bone.locked_rotation)
        is_bare = self.has_shapes and not (bone.has_shape or bone.is_outside)  # if it follows too, it is mechanism
        return (
            2.0 * bone.has_shape
            + 1.0 * (bone.is_shown or not self._has_shown)
            + 1.0 * bone.is_outside
            - 0.4 * bone.deforms
            - (1.1 if is_bare else 0.3) * any(kind in _FOLLOWING for _, kind in bone.constraints)
            - 4.0 * (is_locked + bone.is_driven + bool(_MECHANISM.search(title_of(name))))
        )

    def usable(self, names: Iterable[str], sliding: bool = False) -> list[str]:
        return [name for name in names if self.appeal(name, sliding) > 0]

    def to_turn(self, names: Iterable[str], spine: Sequence[int] = ()) -> list[str]:
        """Best first. Of equally inviting ones, that which spreads a turn over the spine, and then the innermost."""

        def spread(name: str) -> int:
            effect = self.effects[name]
            return sum(effect.spins.get(bone, 0) > _BENT and not effect.turns(bone) for bone in spine)

        return sorted(names, key=lambda name: (-self.appeal(name), -spread(name), -self.depth(name)))

    def to_slide(self, names: Iterable[str], outermost: bool = True) -> list[str]:
        """Best first."""
        sign = 1 if outermost else -1
        return sorted(names, key=lambda name: (-self.appeal(name, sliding=True), sign * self.depth(name)))

    def is_blocked(self, name: str) -> bool:
        """Whether it is only the mechanism of a control that a constraint has taken over."""
        above = (self.bones[each] for each in lineage(self.bones, name)[1:])
        stuck = (bone for bone in above if bone.name not in self.effects or not self.effects[bone.name].shifts)
        return self.appeal(name, sliding=True) <= 0 and any(bone.has_shape and bone.constraints for bone in stuck)
