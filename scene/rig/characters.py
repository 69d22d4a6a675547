"""Sets an armature up as a character, and keeps the result with the armature."""

import json
from dataclasses import replace
from typing import Any

from ...solvers.arrays import UP
from ...solvers.character.build import build_character, from_zero_pose
from ...solvers.character.detect import detect_roles
from ...solvers.character.model import Character
from ...solvers.character.roles import Roles
from ...solvers.character.tell_apart import bones_left_out, tell_apart
from ...solvers.character.zero_pose import stood_up
from ...solvers.creatures.building import build_creature
from ...solvers.creatures.finding import find_anatomy, hips_below_tail
from ...solvers.errors import FootworkError, NotABipedError
from ...solvers.skeleton import Skin
from ..set.world import read_gravity
from ..settings.objects import LIMITS, mark_used, require_known_format, stored
from ..space import metres_per_unit
from . import attire, zero_pose
from .controls import without_stiff_toes
from .drivers import is_rigged
from .placement import read_placement
from .skeleton import read_skeleton
from .skin import read_meshes, read_skin
from .switches import Switches


def corrections(rig: Any) -> dict[str, dict[str, Any]]:
    """What the animator has changed. The rest is estimated afresh, so it follows changes to the rig."""
    found = json.loads(rig.footwork.found or "{}")
    changed = {
        key: {name: value for name, value in values.items() if value and value != found.get(key, {}).get(name)}
        for key, values in stored(rig).items()
    }
    bones = stored(rig)["bones"]
    if any(bones.values()):  # a role that has been cleared is a correction too
        changed["bones"] |= {role: "" for role, name in found.get("bones", {}).items() if name and not bones[role]}
    return changed


def read_character(rig: Any, scene: Any, matrix_world: Any = None, switches: Switches | None = None) -> Character:
    """Measures the rig as it is now, and changes nothing. Unless the animator has chosen bones, it detects them."""
    settings = rig.footwork
    require_known_format(rig)
    if rig.mode == "EDIT":
        raise FootworkError("it is in Edit Mode; switch to Object or Pose Mode first.")
    placement = read_placement(rig, scene, matrix_world)
    skeleton = read_skeleton(rig, scene, placement, switches)
    bones = stored(rig)["bones"]
    corrected = corrections(rig)
    worn = attire.corrections(rig)
    # A control, or a piece of a limb, stands for the bone of the body that it goes with.
    bones = {
        role: skeleton.names[skeleton.carriers[name]] if name in skeleton.carriers else name
        for role, name in bones.items()
    }
    if corrected["bones"]:
        roles = Roles.from_names(skeleton, bones)
    else:
        try:
            roles = detect_roles(skeleton, read_skin(rig, scene, skeleton, placement), bones_left_out(skeleton, worn))
        except NotABipedError as error:
            raise NotABipedError(
                f"this tool needs a biped, and {error}; use a two-legged rig, or choose its legs under Bones and Body."
            ) from None
        roles.check_limbs(skeleton)
    roles = without_stiff_toes(rig, scene, skeleton, roles, switches)
    meshes = read_meshes(rig, scene, skeleton, placement, roles, {thing.part for thing in worn})
    told = tell_apart(skeleton, roles, meshes, worn)
    offset = settings.sole_offset * metres_per_unit(scene)
    if (turns := zero_pose.standing_turns(rig, scene, skeleton, roles)) is None:
        character = build_character(skeleton, told, roles, placement.verticals, settings.flip_facing, offset)
    else:
        standing, roles = stood_up(skeleton, roles, turns)
        character = build_character(standing, told, roles, UP[None], settings.flip_facing, offset)
        character = from_zero_pose(character, skeleton, turns)
    character = character.with_masses(character.part_masses() | corrected["masses"])
    return replace(character, limits=replace(character.limits, **corrected["limits"])).under(read_gravity(scene))


def read_walker(rig: Any, scene: Any, matrix_world: Any = None, switches: Switches | None = None) -> Character:
    """As `read_character`, but a body that is no biped is read as a creature if it stands on legs."""
    try:
        return read_character(rig, scene, matrix_world, switches)
    except NotABipedError as refusal:
        placement = read_placement(rig, scene, matrix_world)
        skeleton = read_skeleton(rig, scene, placement, switches)
        skin = read_skin(rig, scene, skeleton, placement)
        try:
            anatomy = find_anatomy(skeleton, skin, rig.footwork.flip_facing)
        except NotABipedError:
            raise refusal from None
    if is_rigged(rig) and (hips := hips_below_tail(skeleton, anatomy)) >= 0:
        skeleton = read_skeleton(rig, scene, placement, switches, skeleton.names[hips])
        anatomy = find_anatomy(skeleton, read_skin(rig, scene, skeleton, placement), rig.footwork.flip_facing)
    feet = Roles(anatomy.trunk[0], -1, -1, tuple((leg.bones[-1],) * 4 for leg in anatomy.legs), ())
    skin = Skin.joined([mesh.skin for mesh in read_meshes(rig, scene, skeleton, placement, feet)])
    return build_creature(skeleton, skin, anatomy).under(read_gravity(scene))


def _facing(character: Character) -> str:
    forward = character.stance.upright[0]
    axis = int(abs(forward).argmax())
    return f"Faces {'+' if forward[axis] > 0 else '-'}{'XYZ'[axis]}"


def remember(rig: Any, character: Character) -> None:
    """Stores what was found, for the panel to show and the animator to correct."""
    settings = rig.footwork
    stance = character.stance
    if settings.leg_count != len(stance.legs):
        settings.leg_count = len(stance.legs)
    if plan := character.plan:
        has = ["a tail"] * bool(plan.tail) + ["wings"] * plan.has_wings
        lines = [f"{_facing(character)}, on {len(plan.legs)} legs", f"Hips at {plan.legs[0].height:.2f} m"]
        settings.summary = "\n".join(lines + [f"Has {' and '.join(has)}"] * bool(has))
        settings.is_set_up = True
        mark_used(rig)
        return
    corrected = corrections(rig)
    for role, name in stance.roles.to_names(stance.rig).items():
        setattr(settings.bones, role, name)
    for part, mass in character.part_masses().items():
        setattr(settings.masses, part, mass)
    for joint in LIMITS:
        setattr(settings.limits, joint, getattr(character.limits, joint))
    earlier = json.loads(settings.found or "{}").get("bones", {})
    found = {
        key: {name: value for name, value in values.items() if name not in corrected[key]}
        for key, values in stored(rig).items()
    }
    found["bones"] |= {role: earlier[role] for role, name in corrected["bones"].items() if not name}
    settings.found = json.dumps(found)
    attire.remember(rig, character.attire)
    zero_pose.remember(rig, rig.users_scene[0], stance.rig, stance.roles)
    sole = character.soles[0]
    settings.summary = "\n".join(
        [
            f"{_facing(character)}, {len(stance.spine)} spine bones",
            f"Legs {character.leg:.2f} m, {character.masses.sum():.0f} kg",
            f"Soles {100 * sole.length:.0f} cm, {'from the mesh' if sole.from_mesh else 'estimated'}",
        ]
    )
    settings.is_set_up = True
    mark_used(rig)
