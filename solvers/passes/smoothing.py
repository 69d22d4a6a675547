"""Takes the jitter out of a rig's own channels, and fills the frames that a capture has dropped."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array, mix, norm, ramp, smooth
from ..ik.linkage import Poses
from ..motion.denoising import denoised
from ..motion.dropouts import Dropouts, find_dropouts
from ..progress import Progress
from ..rig.channels import Channel, bone_path, rotation_property, title_of
from ..rig.editing import Edit, Editor
from ..rig.performance import Performance
from ..rig.posing import rotation_values
from ..rig.rigging import Rigging
from ..rotations import blend, continuous_quaternions, inverse
from .reposing import legs_of, reach, turn_about
from .span import Span

_STILL = 1e-5
_LEAVING = 0.6  # metres per second on a body of reference size
_BLUR = 0.025  # seconds


@dataclass(frozen=True)
class Smoothing:
    names: tuple[str, ...]  # of the controls
    amount: float
    fills: bool  # the span's own frames count as lost


def _missing(rigging: Rigging, before: Performance, smoothing: Smoothing, span: Span) -> tuple[Dropouts, Array]:
    """Also returns the frames to fill."""
    size = rigging.walker.leg if rigging.walker else rigging.body.size
    dropouts = find_dropouts(before.poses(rigging).heads[:, list(rigging.body.core)], size, span.rate)
    fills = span.in_full & smoothing.fills
    fills[[0, 1, -2, -1]] = False
    return dropouts, dropouts.missing | fills


def smooth_channels(
    rigging: Rigging, before: Performance, smoothing: Smoothing, span: Span, progress: Progress
) -> tuple[list[Channel], Dropouts]:
    dropouts, is_missing = _missing(rigging, before, smoothing, span)
    fade = span.fade[:, None]
    channels = []
    for done, name in enumerate(smoothing.names):
        progress(done / len(smoothing.names))
        local, mode = before.local(name), rigging.bones[name].rotation_mode
        if norm(np.ptp(local.place, axis=0)) * rigging.placement.scale > _STILL:
            joined = local.place + dropouts.shifts(local.place)
            places = denoised(joined, is_missing, smoothing.amount, span.rate)
            channels.append(Channel(f"{bone_path(name)}.location", title_of(name), mix(joined, places, fade)))
        if np.ptp(local.turn, axis=0).max() > _STILL:
            quaternions = np.zeros((len(span), 4))
            quaternions[~is_missing] = continuous_quaternions(local.turn[~is_missing])
            quaternions = denoised(quaternions, is_missing, smoothing.amount, span.rate)
            turns = blend(local.turn, Rotation.from_quat(np.roll(quaternions, -1, axis=1)).as_matrix(), fade)
            path = f"{bone_path(name)}.{rotation_property(mode)}"
            channels.append(Channel(path, title_of(name), rotation_values(turns, mode)))
    return channels, dropouts


def keep_contacts(
    rigging: Rigging,
    before: Performance,
    smoothed: Performance,
    smoothing: Smoothing,
    span: Span,
    progress: Progress,
) -> Edit:
    """Smoothing the joints blurs a landing. Smoothing a foot's path, which is flat while it is down, does not."""
    character, skeleton = rigging.walker, rigging.body.skeleton
    assert character is not None
    raw, given = before.poses(rigging), smoothed.poses(rigging)
    dropouts, is_missing = _missing(rigging, before, smoothing, span)
    shifts = dropouts.shifts(raw.heads[:, rigging.body.root])
    moved = Poses(given.heads.copy(), given.turns.copy())
    for leg in (leg for leg in legs_of(character) if leg[1] != leg[2]):
        foot = leg[2]
        path = denoised(raw.heads[:, foot] + shifts, is_missing, min(smoothing.amount, 1), span.rate)
        speeds = norm(np.gradient(path, axis=0)) * span.rate / character.tempo
        shares = smooth(ramp(speeds, 2 * _LEAVING, _LEAVING), _BLUR * span.rate) * span.fade
        reach(skeleton, moved, leg, mix(given.heads[:, foot], path, shares[:, None]), _BLUR * span.rate)
        turn_about(skeleton, moved, foot, given.turns[:, foot] @ inverse(moved.turns[:, foot]))
    return Edit.of(Editor(rigging, smoothed, given, list(rigging.body.core)), moved)
