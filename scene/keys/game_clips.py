"""What an action of a locomotion set carries beside its keys: its clip name, its root's travel, and its contacts."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from . import actions, companions, nla

_CLIP = "footwork_clip"


@dataclass(frozen=True, eq=False)
class GameClip:
    name: str  # the action's own may have the character's added, since Blender wants no two alike
    called: str  # what that was. If it is another now, the animator has named the clip
    travel: Array  # (frame, x/y/heading) of the root, facing +X from the origin, in legs and radians
    in_place: bool  # the keys leave the travel out
    digest: str  # of the keys as they were made

    @staticmethod
    def of(action: Any) -> "GameClip | None":
        stored = action.get(_CLIP)
        if stored is None:
            return None
        travel = np.reshape(stored["travel"], (-1, 3))
        return GameClip(stored["name"], stored["called"], travel, bool(stored["in_place"]), stored["digest"])

    def store(self, action: Any, rig: Any) -> None:
        action[_CLIP] = vars(self) | {"travel": self.travel.ravel().tolist(), "owner": rig.footwork.take.uid}


def clips_of(rig: Any) -> list[Any]:
    owner = rig.footwork.take.uid
    return [action for action in list[Any](bpy.data.actions) if action.get(_CLIP, {}).get("owner") == owner]


def end_preview(rig: Any) -> list[str]:
    """Takes off a loop that was made the active action to be looked at. Returns a note if there was one."""
    data = rig.animation_data
    if not (data and data.action and _CLIP in data.action):
        return []
    name = data.action.name
    nla.activate(data, None)
    return [f'The loop "{name}" is taken off, so that the take plays; a Cycle beat can carry it along a path.']


def clip_name(action: Any) -> str:
    clip = GameClip.of(action)
    return clip.name if clip and clip.called == action.name else action.name


def events_of(contacts: Array, feet: list[str], is_loop: bool) -> list[tuple[int, str]]:
    """Returns the row and the name of each landing and lifting. A loop's last row is its first again."""
    events = []
    for foot, planted in zip(feet, contacts.T, strict=True):
        planted = planted[:-1] if is_loop else planted
        changes = planted != np.r_[planted[-1 if is_loop else 0], planted[:-1]]
        events += [(int(row), f"{foot} {'Down' if planted[row] else 'Up'}") for row in np.flatnonzero(changes)]
    return sorted(events)


def mark(action: Any, events: list[tuple[int, str]], first_frame: int) -> None:
    for row, name in events:
        action.pose_markers.new(name).frame = first_frame + row


def repeat(action: Any) -> None:
    """Makes it go on past both ends, and go on travelling."""
    for each in (action, *companions.companions_of(action).values()):
        first, last = actions.key_range(each)
        each.use_frame_range = each.use_cyclic = True
        each.frame_start, each.frame_end = first, last
        for curve in actions.curves_of(each):
            cycles = curve.modifiers.new("CYCLES")
            if curve.data_path.endswith("location"):
                cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
            curve.update()
