"""The settings of the chosen beat. They come from the registry, so a new kind needs no code here."""

from collections.abc import Callable
from typing import Any

from ...scene.jobs import Running
from ...scene.lookup import active_rig, chosen_beat
from ...scene.settings.beats import BEATS
from ...solvers.footprints.style import RANGES
from .base import Closed, Sidebar, job_button, notes, paragraph, switched
from .footprints import print_tools

_UNDER_MORE = {"face_target", "stop", "delay", "first_foot", "variation", "method", "facing"}
_UNDER_MORE |= {"source_rate", "keep_timing", "cut", "at_source"}
_STYLED = ("GO", "BLOCKING", "FOOTPRINTS", "WAIT", "TURN")
_LABELS = {
    ("GO", "target"): "Goal",
    ("GO", "face_target"): "Face as Goal",
    ("BLOCKING", "action"): "Poses",
    ("CYCLE", "action"): "Cycle",
    ("CYCLE", "target"): "Or Goal",
    ("CLIP", "action"): "Or Action",
    ("CLIP", "armature"): "Or Armature",
    ("CLIP", "target"): "Mark",
    ("WAIT", "target"): "Or Wait For",
    ("TURN", "target"): "Or Face",
    ("PUT_DOWN", "target"): "Place",
    ("SIT", "target"): "Seat",
    ("DOOR", "target"): "Door",
    ("CLIMB", "target"): "Ladder or Ledge",
    ("GIVE", "target"): "To",
    ("FALL", "target"): "Push",
}
_LABELS_AT_ZERO = {"speed": "Speed (auto)", "trim_end": "To (its end)", "seconds": "Time (auto)"}


def _waypoints(layout: Any, beat: Any) -> None:
    for index, waypoint in enumerate(beat.waypoints):
        row = layout.row(align=True)
        row.prop(waypoint, "target", text=f"Via {index + 1}")
        if beat.kind == "GO":
            row.operator("footwork.remove_waypoint", text="", icon="X").index = index


def _gait(layout: Any, beat: Any) -> None:
    if beat.id_data.footwork.leg_count == 4:
        layout.prop(beat, "gait")
        return
    split = layout.split(factor=0.4, align=True)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text="Gait ")
    row = split.row(align=True)
    row.use_property_split = False
    for gait in ("WALK", "RUN") if beat.kind == "GO" else ("WALK", "RUN", "JUMP"):
        row.prop_enum(beat, "gait", gait)


def _clip(layout: Any, beat: Any) -> None:
    library = beat.id_data.footwork.library
    row = layout.row(align=True)
    if library and library.footwork.clips:
        row.prop_search(beat, "clip", library.footwork, "clips", icon="SEQUENCE")
        row.operator("footwork.load_clip", text="", icon="FILE_FOLDER")
    else:
        job_button(row, "footwork.load_clip", icon="FILE_FOLDER")


def _mark_time(layout: Any, beat: Any) -> None:
    row = layout.row(align=True)
    row.prop(beat, "mark_time")
    row.operator("footwork.mark_at_playhead", text="", icon="TIME")


def _until(layout: Any, beat: Any) -> None:
    layout.prop_search(beat, "until", beat.target.footwork, "beats")


# The settings that are more than one field. Some are drawn by another, or not at all.
_DRAWN_BY: dict[str, Callable[[Any, Any], None] | None] = {
    "waypoints": _waypoints,
    "gait": _gait,
    "clip": _clip,
    "mark_time": _mark_time,
    "until": _until,
    "use_arrival": lambda layout, beat: switched(layout, beat, "Arrive on", "use_arrival", "arrival_frame"),
    "arrival_frame": None,
    "footprints": None,
}
# The settings that count only sometimes.
_SHOWN_IF: dict[str, Callable[[Any], Any]] = {
    "action": lambda beat: beat.kind != "CLIP" or not beat.clip,
    "follow": lambda beat: beat.follow or (beat.target and (beat.target.find_armature() or beat.target).pose),
    "gap": lambda beat: beat.companion or beat.follow,
    "angle": lambda beat: not beat.target,
    "armature": lambda beat: not beat.clip,
    "source_rate": lambda beat: (beat.armature or beat.action) and not beat.clip,
    "mark_time": lambda beat: beat.target,
    "until": lambda beat: beat.target and beat.target.type == "ARMATURE",
    "seconds": lambda beat: beat.kind != "WAIT" or not beat.target,
    "item": lambda beat: beat.kind != "RECEIVE",
    "target": lambda beat: beat.kind != "RECEIVE",
    "force": lambda beat: beat.target,
    "duration": lambda beat: beat.target,
    "face_target": lambda beat: not beat.face_object,
}
_NOT_WHEN_FOLLOWING = {"waypoints", "gait", "face_target", "face_object", "use_arrival", "companion", "stop", "delay"}


def _label(beat: Any, name: str) -> str:
    if name in _LABELS_AT_ZERO and not getattr(beat, name):
        return _LABELS_AT_ZERO[name]
    return _LABELS.get((beat.kind, name), beat.bl_rna.properties[name].name)


def _settings(layout: Any, beat: Any, is_more: bool) -> None:
    for name in BEATS[beat.kind].settings:
        if (name in _UNDER_MORE) != is_more or (name in _SHOWN_IF and not _SHOWN_IF[name](beat)):
            continue
        if beat.follow and name in _NOT_WHEN_FOLLOWING:
            continue
        if name not in _DRAWN_BY:
            layout.prop(beat, name, text=_label(beat, name))
        elif draw := _DRAWN_BY[name]:
            draw(layout, beat)
    if is_more and beat.kind in _STYLED:
        layout.prop(beat, "use_style")
        column = layout.column(align=True)
        for name in ("preset", *RANGES) if beat.use_style else ():
            column.prop(beat.style, name)


def _go_tools(layout: Any, beat: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.operator("footwork.place_goal", text="Move Goal" if beat.target else "Click Goal").move = True
    row.operator("footwork.walk_to_footprints").index = beat.id_data.footwork.active_beat


def _route_tools(layout: Any, beat: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.operator("footwork.add_waypoint", text="Waypoint", icon="ADD")
    for name in ("find_route", "route_to_curve"):
        row.operator(f"footwork.{name}").index = beat.id_data.footwork.active_beat


def _conversion(layout: Any, beat: Any, context: Any) -> None:
    layout.operator("footwork.walk_to_footprints").index = beat.id_data.footwork.active_beat


def _item_tools(layout: Any, beat: Any, context: Any) -> None:
    if beat.item:
        column = layout.column()
        column.prop(beat.item.footwork.prop, "hands")
        column.prop(beat.item.footwork.prop, "grip_height")
    if beat.kind == "PUT_DOWN":
        layout.operator("footwork.click_carry", text="Move Place" if beat.target else "Click Place").move = True


def _giver(layout: Any, beat: Any, context: Any) -> None:
    item = f'"{beat.item.name}"' if beat.item else "an item"
    giver = f'"{beat.target.name}"' if beat.target else "a character that is gone"
    paragraph(layout, context, f"Takes {item} from {giver}. Move this row to choose when.")


def _push_tools(layout: Any, beat: Any, context: Any) -> None:
    if not beat.target:
        paragraph(layout, context, "With no push, its legs give way.")
        layout.operator("footwork.push_beat", icon="EMPTY_SINGLE_ARROW").index = beat.id_data.footwork.active_beat


def _blocking_tools(layout: Any, beat: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.operator("footwork.edit_poses", icon="POSE_HLT")
    row.operator("footwork.plan_steps" if beat.footprints else "footwork.edit_steps", icon="MOD_DYNAMICPAINT")
    row = layout.row(align=True)
    for state, title in (("PLANTED", "Mark Planted"), ("FREE", "Mark Free")):
        row.operator_menu_enum("footwork.mark_contact", "limb", text=title).state = state
    for index, mark in enumerate(beat.contacts):
        column = layout.column(align=True)
        column.use_property_split = False
        for names in (("limb", "state"), ("frame_start", "frame_end")):
            row = column.row(align=True)
            for name in names:
                row.prop(mark, name, text="" if name in ("limb", "state") else None)
        row.operator("footwork.remove_contact", text="", icon="X").index = index


_TOOLS = {
    "BLOCKING": _blocking_tools,
    "FALL": _push_tools,
    "GO": _go_tools,
    "FOOTPRINTS": print_tools,
    "PICK_UP": _item_tools,
    "PUT_DOWN": _item_tools,
    "GIVE": _item_tools,
    "RECEIVE": _giver,
}
_MORE_TOOLS = {"GO": _route_tools, "CLIP": _conversion, "CYCLE": _conversion}


def _unlocked(layout: Any, beat: Any) -> Any:
    column = layout.column()
    column.enabled = not (beat.is_locked or Running.active)
    return column


class FOOTWORK_PT_beat(Sidebar):
    bl_label = ""

    @classmethod
    def shows_for(cls, rig: Any, context: Any) -> bool:
        return chosen_beat(rig) is not None

    def draw_header(self, context: Any) -> None:
        beat = chosen_beat(active_rig(context))
        self.layout.label(text=beat.name, icon=BEATS[beat.kind].icon, translate=False)

    def draw_header_preset(self, context: Any) -> None:
        beat = chosen_beat(active_rig(context))
        if beat.use and beat.frame_end > beat.frame_start:
            self.layout.label(text=f"{beat.frame_start} to {beat.frame_end}  ", translate=False)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        beat = chosen_beat(rig)
        if beat.is_locked:
            paragraph(layout, context, "Locked: its keys stay as they are, and the beats beside it join them.")
            row = layout.row(align=True)
            row.operator("footwork.edit_poses")
            row.operator("footwork.lift_edits")
        else:
            column = _unlocked(layout, beat)
            _settings(column, beat, is_more=False)
            if beat.kind in _TOOLS:
                _TOOLS[beat.kind](column, beat, context)
        notes(layout, context, beat)


class FOOTWORK_PT_beat_more(Closed):
    bl_label = "Start, End and More"
    bl_parent_id = "FOOTWORK_PT_beat"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        beat = chosen_beat(rig)
        column = _unlocked(layout, beat)
        switched(column, beat, "Fix Start", "use_start", "frame_start")
        switched(column, beat, "End Early", "use_length", "length")
        _settings(column, beat, is_more=True)
        if beat.kind in _MORE_TOOLS:
            _MORE_TOOLS[beat.kind](column, beat, context)
        row = layout.row(align=True)
        row.operator("footwork.edit_poses")
        row.operator("footwork.lift_edits")


CLASSES: tuple[type, ...] = (FOOTWORK_PT_beat, FOOTWORK_PT_beat_more)
