"""Finds a rig's controls once, for as long as the rig and its switches stay as they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...solvers.character.roles import Roles
from ...solvers.recent import Recent
from ...solvers.rig.bones import Bones, are_free
from ...solvers.rig.controls import Controls
from ...solvers.rig.effects import find_effects
from ...solvers.rig.finding import choose, own_controls, probed_controls, with_strays
from ...solvers.rig.survey import Survey
from ...solvers.skeleton import Skeleton
from ..settings.controls import control_corrections
from .digests import rig_digest
from .drivers import is_rigged
from .probe import probing
from .switches import Switches

_surveys: Recent[Survey] = Recent(6)
_controls: Recent[tuple[Bones, Controls]] = Recent(12)


def _survey(rig: Any, scene: Any, skeleton: Skeleton, switches: Switches, key: str) -> Survey:
    def make() -> Survey:
        with probing(rig, scene, switches) as probe:
            effects = {} if are_free(probe.bones, skeleton.names) else find_effects(probe, skeleton)
            return Survey(probe.bones, probe.neutral, skeleton, effects)

    return _surveys.get((key, skeleton.names, skeleton.parents, skeleton.strays), make)


def read_controls(
    rig: Any, scene: Any, skeleton: Skeleton, roles: Roles, posed: Sequence[int], switches: Switches | None = None
) -> tuple[Bones, Controls]:
    """`posed` are the bones of the skeleton that are to be moved. A body that is no biped has no limbs in `roles`."""
    switches = switches or {}
    key = rig_digest(rig, switches)
    corrections = control_corrections(rig)
    posed = with_strays(skeleton, roles, posed)

    def make() -> tuple[Bones, Controls]:
        survey = _survey(rig, scene, skeleton, switches, key)
        if are_free(survey.bones, [skeleton.names[bone] for bone in posed]):
            return survey.bones, own_controls(survey.bones, survey.neutral, skeleton, roles, posed)
        choice = choose(survey, roles, posed, corrections)
        with probing(rig, scene, switches) as probe:
            return survey.bones, probed_controls(probe, choice, roles, posed)

    return _controls.get((key, skeleton.names, skeleton.parents, roles, tuple(posed), tuple(corrections.items())), make)


def without_stiff_toes(
    rig: Any, scene: Any, skeleton: Skeleton, roles: Roles, switches: Switches | None = None
) -> Roles:
    """A toe that no control bends is part of its foot, which then rolls over its tip."""
    toes = [leg[3] for leg in roles.legs if leg[3] >= 0]
    if not (toes and is_rigged(rig)):
        return roles
    survey = _survey(rig, scene, skeleton, switches or {}, rig_digest(rig, switches or {}))
    if are_free(survey.bones, [skeleton.names[bone] for bone in toes]):
        return roles
    posed = sorted({bone for toe in toes for bone in skeleton.lineage(toe)} - {*skeleton.lineage(roles.pelvis)[:-1]})
    choice = choose(survey, roles, posed, control_corrections(rig))
    followed = {control.follows for control in choice.keyed.values()}
    return replace(roles, legs=tuple((*leg[:3], leg[3] if leg[3] in followed else -1) for leg in roles.legs))
