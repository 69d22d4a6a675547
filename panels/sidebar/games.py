"""The Games panel."""

from typing import Any

from .base import Closed, job_button, paragraph


class FOOTWORK_PT_games(Closed):
    bl_label = "Games"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        from ...scene.keys.game_clips import clips_of  # which loads scipy

        games = rig.footwork.games
        layout.prop(rig.footwork.style, "preset", text="Style")
        layout.prop(games, "in_place")
        if button := job_button(layout, "footwork.make_locomotion_set", icon="PRESET"):
            button.in_place = games.in_place
        layout.separator()
        layout.prop(games, "gait")
        column = layout.column()
        column.active = games.gait != "IDLE"
        column.prop(games, "speed")
        column.prop(games, "direction")
        if button := job_button(layout, "footwork.make_cycle", icon="FILE_REFRESH"):
            for name in ("gait", "speed", "direction", "in_place"):
                setattr(button, name, getattr(games, name))
        if count := len(clips_of(rig)):
            made = f"{count} actions have" if count > 1 else "1 action has"
            paragraph(layout, context, f"{made} been made. Choose one in the Action Editor to play it.")
        layout.separator()
        layout.prop(games, "clips")
        layout.prop(games, "file_format")
        if button := job_button(layout, "footwork.export", icon="EXPORT"):
            button.clips = games.clips


CLASSES: tuple[type, ...] = (FOOTWORK_PT_games,)
