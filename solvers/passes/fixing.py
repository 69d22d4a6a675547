"""A change to one pose, eased in and out over the motion around it while the feet keep their prints."""

from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, norm, smooth, spans
from ..character.model import Character
from ..ik.linkage import Poses
from ..progress import Progress
from ..rig.channels import Channel, bone_path, rotation_property, title_of
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.posing import rotation_values
from ..rig.rigging import Rigging
from ..rotations import blend, from_vectors, heading_of, inverse, rotate, rotations_of, to_vectors, yaw
from ..skeleton import Skeleton
from ..soles import contacts_of
from .reposing import legs_of, local_turns, reach, reposed, turn_about
from .span import Span

_UNCHANGED = 2e-4  # radians, or metres
_GIVING = 0.07  # seconds in which the hips come down for a leg that would not reach


@dataclass(frozen=True, eq=False)
class Fix:
    """It is in the body's own axes, so it still fits when the beat under it goes another way."""

    turns: dict[str, Array]  # by bone: a rotation vector, after its own turn against its parent
    shift: Array  # (xyz) of the root
    feet: dict[str, Array]  # by bone: the (shift and rotation vector, xyz) of each foot whose own leg was posed
    # By name: the (shift and rotation vector, xyz) in its own channels of each control that is changed as it is.
    controls: dict[str, Array] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.controls or self.moves_body)

    @property
    def moves_body(self) -> bool:
        """Whether anything is left beside its `controls`."""
        return bool(self.turns or norm(self.shift) > _UNCHANGED)

    @staticmethod
    def between(rigging: Rigging, played: Performance, posed: Performance) -> "Fix":
        skeleton = rigging.body.skeleton
        old, new = played.poses(rigging), posed.poses(rigging)
        changes = to_vectors(inverse(local_turns(skeleton, old.turns)) @ local_turns(skeleton, new.turns))[0]
        turns = {name: each for name, each in zip(skeleton.names, changes, strict=True) if norm(each) > _UNCHANGED}
        root, walker, feet = rigging.body.root, rigging.walker, {}
        for top, _, foot in legs_of(walker) if walker else ():
            if walker and any(skeleton.names[bone] in turns for bone in (top, *skeleton.descendants(top))):
                turn = to_vectors(new.turns[0, foot] @ inverse(old.turns[0, foot]))
                change = np.array([new.heads[0, foot] - old.heads[0, foot], turn])
                feet[skeleton.names[foot]] = change @ _facing(walker, old)[0]
        return Fix(turns, (new.heads[0, root] - old.heads[0, root]) @ old.turns[0, root], feet)

    def then(self, other: "Fix") -> "Fix":
        both = self.turns.keys() & other.turns.keys()
        turns = {name: to_vectors(from_vectors(self.turns[name]) @ from_vectors(other.turns[name])) for name in both}
        feet = {name: self.feet[name] + other.feet[name] for name in self.feet.keys() & other.feet.keys()}
        controls = self.controls | other.controls
        for name in self.controls.keys() & other.controls.keys():
            (shift, turn), (more, further) = self.controls[name], other.controls[name]
            controls[name] = np.array([shift + more, to_vectors(from_vectors(turn) @ from_vectors(further))])
        return Fix(self.turns | other.turns | turns, self.shift + other.shift, self.feet | other.feet | feet, controls)


def changed_controls(rigging: Rigging, played: Performance, posed: Performance) -> dict[str, Array]:
    """Returns them as for `Fix.controls`."""
    changes = {}
    for name in sorted({*rigging.controls.keyed, *rigging.controls.resting} & played.rows.keys()):
        old, new = (each.basis[0, each.rows[name]] for each in (played, posed))
        changes[name] = np.array([new[:3, 3] - old[:3, 3], to_vectors(rotations_of(old).T @ rotations_of(new))])
    return {name: change for name, change in changes.items() if np.abs(change).max() > _UNCHANGED}


def is_taken_as_it_is(rigging: Rigging, control: str) -> bool:
    """A rig has several ways to nearly one pose of its trunk, and some controls that Footwork never keys."""
    walker, own = rigging.walker, rigging.controls.keyed.get(control)
    if rigging.controls.is_plain or walker is None:
        return False
    skeleton, roles = rigging.body.skeleton, walker.stance.roles
    limbs = {bone for limb in (*roles.legs, *roles.arms) for bone in (limb[0], *skeleton.descendants(limb[0]))}
    return own is None or not (own.follows < 0 or own.follows in limbs or control in rigging.controls.holding_feet)


def control_channels(rigging: Rigging, before: Performance, fix: Fix, fade: Array) -> list[Channel]:
    channels = []
    for name, (shift, turn) in ((name, each) for name, each in fix.controls.items() if name in before.rows):
        basis, mode = before.basis[:, before.rows[name]], rigging.bones[name].rotation_mode
        turns = rotation_values(rotations_of(basis) @ from_vectors(np.outer(fade, turn)), mode)
        channels.append(Channel(f"{bone_path(name)}.location", title_of(name), basis[:, :3, 3] + np.outer(fade, shift)))
        channels.append(Channel(f"{bone_path(name)}.{rotation_property(mode)}", title_of(name), turns))
    return channels


def _facing(character: Character, poses: Poses) -> Array:
    return yaw(heading_of(character.figure_motion(poses.heads, poses.turns, 1.0).turns[:, 0]))


def _foot_shares(planted: Array, peak: int, fade: Array) -> Array:
    """A foot that is moved while it is down has its whole print moved, and its other prints stay."""
    shares = np.where(planted | (fade == 0), 0.0, np.nan)
    shares[peak] = 1
    for start, stop in spans(planted):
        shares[start:stop] = start <= peak < stop
    shares[[0, -1]] = np.nan_to_num(shares[[0, -1]]) * fade[[0, -1]]
    if planted[: peak + 1].all() or planted[peak:].all():  # it has no swing to move in
        return fade
    known = np.flatnonzero(np.isfinite(shares))
    return PchipInterpolator(known, shares[known])(np.arange(len(planted)))


def _keep_feet(character: Character, skeleton: Skeleton, fix: Fix, given: Poses, moved: Poses, span: Span) -> None:
    peak = int(span.fade.argmax())
    contacts = contacts_of(character, character.figure_motion(given.heads, given.turns, span.rate))
    legs = [(leg, planted) for leg, planted in zip(legs_of(character), contacts.T, strict=True) if leg[1] != leg[2]]
    goals, lacks = [], [np.zeros(len(span))]
    for (top, knee, foot), planted in legs:
        shares = _foot_shares(planted, peak, span.fade)[:, None]
        shift, turn = fix.feet.get(skeleton.names[foot], np.zeros((2, 3))) @ _facing(character, given)[peak].T
        ends = given.heads[:, foot] + shares * shift
        goals.append((ends, from_vectors(shares * turn) @ given.turns[:, foot]))
        length = norm(np.diff(given.heads[peak, [top, knee, foot]], axis=0)).sum()
        longest = np.maximum(0.998 * length, norm(given.heads[:, foot] - given.heads[:, top]))
        lacks.append(1.15 * (norm(ends - moved.heads[:, top]) - longest) * planted)
    blur = _GIVING * span.rate
    lack = np.max(lacks, axis=0)
    lack = np.maximum(smooth(maximum_filter1d(lack, 2 * round(blur) + 1), blur) * (span.fade > 0), lack)
    moved.heads[:, :-1] -= (lack * (1 - span.fade**32 * (lack[peak] < 2e-3)))[:, None, None] * UP
    for (leg, _), (ends, turns) in zip(legs, goals, strict=True):
        reach(skeleton, moved, leg, ends)
        turn_about(skeleton, moved, leg[2], turns @ inverse(moved.turns[:, leg[2]]))


def fix_pose(rigging: Rigging, before: Performance, fix: Fix, span: Span, progress: Progress) -> Edit:
    body = rigging.body
    skeleton, given = body.skeleton, before.poses(rigging)
    turned = [skeleton.index[name] for name in fix.turns if name in skeleton.index]
    locals_ = local_turns(skeleton, given.turns)
    for bone in turned:
        whole = locals_[:, bone] @ from_vectors(fix.turns[skeleton.names[bone]])
        locals_[:, bone] = blend(locals_[:, bone], whole, span.fade[:, None])
    moved = reposed(skeleton, given, locals_)
    wanted = given.heads[:, body.root] + span.fade[:, None] * rotate(given.turns[:, body.root], fix.shift)
    moved.heads[:, :-1] += (wanted - moved.heads[:, body.root])[:, None]
    if rigging.walker:
        _keep_feet(rigging.walker, skeleton, fix, given, moved, span)
    return Edit.of(Editor(rigging, before, given, list(dict.fromkeys([*body.core, *turned]))), moved)
