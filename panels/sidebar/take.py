"""The Take panel: the list of beats, and Solve."""

from typing import Any

from bpy.types import Menu, UIList

from ...scene.jobs import Running
from ...scene.lookup import active_rig, chosen_beat
from ...scene.settings.beats import BEATS, OFFERED
from ...scene.settings.objects import newer_format
from .. import take_watcher
from .base import STALE_ICON, Sidebar, list_row, paragraph, progress_bar

_ROWS = 5


class FOOTWORK_UL_beats(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        list_row(layout, item, BEATS[item.kind].icon)

    def draw_filter(self, context: Any, layout: Any) -> None:
        """Sorted by name, the list would no longer show the order of the take."""
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")


def add_beat_button(layout: Any, rig: Any, kind: str, **options: Any) -> Any:
    """The beat goes after the chosen one."""
    button = layout.operator("footwork.add_beat", **options)
    button.kind = kind
    button.index = rig.footwork.active_beat + 1 if chosen_beat(rig) else -1
    return button


class FOOTWORK_MT_add_beat(Menu):
    """Add a beat after the chosen one"""

    bl_label = "Add Beat"

    def draw(self: Any, context: Any) -> None:
        for key, kind in OFFERED.items():
            add_beat_button(self.layout, active_rig(context), key, text=kind.title, icon=kind.icon)


class FOOTWORK_MT_take(Menu):
    """Layers, and what is shown of the take"""

    bl_label = "Take"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator("footwork.add_layer", icon="NLA_PUSHDOWN")
        self.layout.separator()
        for name in ("show_route", "show_ghosts", "show_bars"):
            self.layout.prop(context.scene.footwork, name)


class FOOTWORK_PT_take(Sidebar):
    bl_label = "Take"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True

    def draw_header_preset(self, context: Any) -> None:
        if rig := active_rig(context):
            self.layout.label(text=f"{rig.name}  ", translate=False)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        if rig is None:
            layout.operator("footwork.add_character", icon="OUTLINER_OB_ARMATURE")
            layout.operator("footwork.add_character", text="Add Four-Legged Character").kind = "QUADRUPED"
            paragraph(layout, context, "Or select your own character.")
            return
        if reason := newer_format(rig):
            paragraph(layout, context, reason, alert=True)
            return
        column = layout.column(align=True)
        for pair in (("place_goal", "click_carry"), ("place_footprints", "add_path")):
            row = column.row(align=True)
            for name in pair:
                row.operator(f"footwork.{name}")
        if rig.footwork.beats:
            _beats(layout, rig)
        else:
            layout.menu("FOOTWORK_MT_add_beat", text="Other Beats", icon="ADD")
            words = "A take is what the character does, beat by beat. Press Click Goal, and click the floor."
            paragraph(layout, context, words)
            if rig.animation_data and rig.animation_data.action and rig.footwork.leg_count == 2:
                paragraph(layout, context, "If its keys are the poses of a shot:")
                add_beat_button(layout, rig, "BLOCKING", text="Fill In Between Poses", icon=BEATS["BLOCKING"].icon)
        _solve(layout, rig, context)


def _beats(layout: Any, rig: Any) -> None:
    settings = rig.footwork
    row = layout.row()
    row.enabled = not Running.active
    row.template_list("FOOTWORK_UL_beats", "", settings, "beats", settings, "active_beat", rows=_ROWS, maxrows=_ROWS)
    buttons = row.column(align=True)
    buttons.menu("FOOTWORK_MT_add_beat", text="", icon="ADD")
    buttons.operator("footwork.remove_beat", text="", icon="REMOVE")
    for icon, change in (("TRIA_UP", -1), ("TRIA_DOWN", 1)):
        to = settings.active_beat + change
        button = buttons.row(align=True)
        button.enabled = 0 <= to < len(settings.beats)
        button.operator("footwork.move_beat", text="", icon=icon).to = max(to, 0)
    buttons.menu("FOOTWORK_MT_take", text="", icon="DOWNARROW_HLT")


def _solve(layout: Any, rig: Any, context: Any) -> None:
    row = layout.row()
    row.scale_y = 1.4
    if Running.active:
        progress_bar(row)
        paragraph(layout, context, f"{Running.active[0].job.title}...")
        return
    count = len(take_watcher.reasons(rig))
    text = f"Solve ({count} stale)" if count else "Solve"
    icon = STALE_ICON if count else "KEYFRAME_HLT"
    row.operator("footwork.solve_take", text=text, icon=icon, depress=bool(count)).everyone = True
    if sentence := take_watcher.kept(("failure", rig.session_uid), lambda: _first_failure(rig)):
        paragraph(layout, context, sentence, alert=True)
    else:
        paragraph(layout, context, state_of(rig))


def _first_failure(rig: Any) -> str:
    rows = (*rig.footwork.beats, *rig.footwork.passes)
    return next((f"{row.name}: {sentence}" for row in rows if (sentence := take_watcher.failure(row))), "")


def state_of(rig: Any) -> str:
    """What has changed for the chosen beat, or else for the first row that is stale. A take always has such a line."""
    reasons = take_watcher.reasons(rig)
    rows = (chosen_beat(rig), *rig.footwork.beats, *rig.footwork.passes)
    if stale := next((row for row in rows if row and row.uid in reasons), None):
        reason = reasons[stale.uid]
        return f"{stale.name} \N{EN DASH} {reason[:1].lower()}{reason[1:]}"
    if not any(rows):
        return ""
    return "Nothing is stale." if take_watcher.is_settled(rig) else "Looking for changes..."


CLASSES: tuple[type, ...] = (FOOTWORK_UL_beats, FOOTWORK_MT_add_beat, FOOTWORK_MT_take, FOOTWORK_PT_take)
