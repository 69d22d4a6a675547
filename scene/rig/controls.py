"""Finds a rig's controls once, for as long as the rig and its switches stay as they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...solvers.character.roles import Roles
from ...solvers.recent import Recent
from ...solvers.rig.bones import Bones, are_free
from ...solvers.rig.controls import Controls
from ...solvers.rig.effects import Effect, find_effects
from ...solvers.rig.finding import chosen, own_controls, probed_controls, with_strays
from ...solvers.rig.probing import Probe
from ...solvers.skeleton import Skeleton
from ..settings.controls import control_corrections
from .armature import is_rigged
from .probe import probing, rig_digest
from .switches import Switches

_surveys: Recent[tuple[Probe, dict[str, Effect]]] = Recent(6)
_controls: Recent[tuple[Bones, Controls]] = Recent(12)


def _survey(rig: Any, scene: Any, skeleton: Skeleton, switches: Switches, key: str) -> tuple[Probe, dict[str, Effect]]:
    """The probe that it returns has been put away, so only its bones and its neutral pose are of use."""

    def make() -> tuple[Probe, dict[str, Effect]]:
        with probing(rig, scene, switches) as probe:
            effects = {} if are_free(probe.bones, skeleton.names) else find_effects(probe, skeleton)
            return replace(probe, evaluate=lambda _: probe.neutral.world), effects

    return _surveys.get((key, skeleton.names, skeleton.parents), make)


def read_controls(
    rig: Any, scene: Any, skeleton: Skeleton, roles: Roles, posed: Sequence[int], switches: Switches | None = None
) -> tuple[Bones, Controls]:
    """`posed` are the bones of the skeleton that are to be moved. A body that is no biped has no limbs in `roles`."""
    switches = switches or {}
    key = rig_digest(rig, switches)
    corrections = control_corrections(rig)
    posed = with_strays(skeleton, roles, posed)

    def make() -> tuple[Bones, Controls]:
        surveyed, effects = _survey(rig, scene, skeleton, switches, key)
        if are_free(surveyed.bones, [skeleton.names[bone] for bone in posed]):
            return surveyed.bones, own_controls(surveyed.bones, surveyed.neutral, skeleton, roles, posed)
        chooser = chosen(surveyed, skeleton, effects, roles, posed, corrections)
        with probing(rig, scene, switches) as probe:
            return surveyed.bones, probed_controls(probe, chooser, roles, posed)

    return _controls.get((key, skeleton.names, skeleton.parents, roles, tuple(posed), tuple(corrections.items())), make)


def without_stiff_toes(
    rig: Any, scene: Any, skeleton: Skeleton, roles: Roles, switches: Switches | None = None
) -> Roles:
    """A toe that no control bends is part of its foot, which then rolls over its tip."""
    toes = [leg[3] for leg in roles.legs if leg[3] >= 0]
    if not (toes and is_rigged(rig)):
        return roles
    surveyed, effects = _survey(rig, scene, skeleton, switches or {}, rig_digest(rig, switches or {}))
    if are_free(surveyed.bones, [skeleton.names[bone] for bone in toes]):
        return roles
    posed = sorted({bone for toe in toes for bone in skeleton.lineage(toe)} - {*skeleton.lineage(roles.pelvis)[:-1]})
    chooser = chosen(surveyed, skeleton, effects, roles, posed, control_corrections(rig))
    followed = {control.follows for control in chooser.keyed.values()}
    return replace(roles, legs=tuple((*leg[:3], leg[3] if leg[3] in followed else -1) for leg in roles.legs))
