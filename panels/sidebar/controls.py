"""The Controls panel: which control of the rig gets the keys for each part of the body."""

from typing import Any

from ...scene.rig.drivers import is_rigged
from ...solvers.rig.channels import is_outside
from .base import Closed, paragraph

_SIDES = {"left": "Left Side", "right": "Right Side"}
_ORDER = (
    *("root", "body", "hips", "spine", "chest", "neck", "head"),
    *("shoulder", "arm_ik", "elbow", "upper_arm", "forearm", "hand"),
    *("leg_ik", "knee", "thigh", "shin", "foot", "toe"),
)


def _side_and_part(job: str) -> tuple[str, str]:
    side, _, part = job.partition("_")
    return (side, part) if side in _SIDES else ("", job)


def _place(row: Any) -> tuple[str, int, str]:
    side, part = _side_and_part(row.job)
    kind = part.rstrip("_0123456789")
    return side, _ORDER.index(kind) if kind in _ORDER else len(_ORDER), part.zfill(12)


class FOOTWORK_PT_controls(Closed):
    bl_label = "Controls"
    bl_parent_id = "FOOTWORK_PT_character"

    @classmethod
    def shows_for(cls, rig: Any, context: Any) -> bool:
        return bool(rig.footwork.controls) or is_rigged(rig)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        rows = sorted(rig.footwork.controls, key=_place)
        if not rows:
            is_known = rig.footwork.is_set_up
            paragraph(layout, context, "Each bone is keyed itself." if is_known else "Press Set Up to find them.")
            return
        layout.use_property_split = False
        for side, title in {"": "", **_SIDES}.items():
            column = layout.column(align=True)
            if title:
                column.label(text=title)
            for row in (row for row in rows if _side_and_part(row.job)[0] == side):
                self._row(column, rig, row)
        layout.operator("footwork.setup_character", text="Find Controls", icon="FILE_REFRESH")

    @staticmethod
    def _row(layout: Any, rig: Any, row: Any) -> None:
        part = _side_and_part(row.job)[1]
        split = layout.split(factor=0.42, align=True)
        split.prop(row, "use", text=part.replace("_", " ").title().replace("Ik", "IK"))
        fields = split.row(align=True)
        fields.active = row.use
        if row.target or is_outside(row.found):
            fields.prop(row, "target", text="")
        if not row.target:
            fields.prop_search(row, "bone", rig.data, "bones", text="")


CLASSES: tuple[type, ...] = (FOOTWORK_PT_controls,)
