"""Posing the whole body on the current frame: to meet its pins, or by dragging."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..scene.clock import playhead
from ..scene.keys import stack, stamps
from ..scene.rig.editing import PoseWriter
from ..scene.rig.performance import Recorder
from ..scene.rig.pinning import read_pinning
from ..scene.set.world import read_world
from ..scene.space import metres_per_unit
from ..solvers.arrays import Array
from ..solvers.errors import FootworkError
from ..solvers.ik.dragging import Drag
from ..solvers.ik.holding import corrected, refine
from ..solvers.ik.whole_body import Problem, solve
from ..solvers.rig.editing import Editor
from ..solvers.rig.performance import Performance
from ..solvers.rig.pin_grips import Closing
from ..solvers.rig.pinning import Pinning, spot_on
from ..take.passes.shared import region_of
from .common import about, current_scene
from .pins import body_name, remember, rigged
from .polishing import fix_pose, takes_fixes

_CORRECTIONS = 4
_REACH = 12.0  # in body sizes: how far from the body the set counts, which is farther than anyone drags it
_CLOSE = 3e-5  # in body sizes


class _Posing:
    """What solving and dragging share: reading this frame, writing the pose, and keying it."""

    def __init__(self, rig: Any, dragged: str | None = None, at_tail: bool = False) -> None:
        self.rigging = rigged(rig)
        scene = current_scene()
        with about(rig.name):
            stack.require_editable(rig)
            self.frame = playhead(scene)
            self.pinning = read_pinning(rig, self.rigging, None if dragged else scene, self.frame, self.frame)
            whole = read_world(scene, self.frame, self.frame)
            self.spot = (
                spot_on(self.rigging, body_name(self.rigging, dragged), at_tail) if dragged is not None else None
            )
        self._recorder = Recorder(rig, scene, self.pinning.bones(*([self.spot.name] if self.spot else [])))
        self.before = self.observe(rig)
        with about(rig.name):
            self.world = whole.near(*np.reshape(region_of(self.before, self.rigging, _REACH), (2, 2)))
        self.problem, self._spots = self.pinning.problem(
            self.before, self.world.terrain, np.ones(1), dragged=self.spot, obstacles=self.world.obstacles
        )

    def observe(self, rig: Any) -> Performance:
        self._recorder.clear()
        others = [bpy.data.objects[name] for name in self.pinning.objects]
        self._recorder.add(rig, others, bpy.context.evaluated_depsgraph_get())
        return self._recorder.finish()

    def writer(self, rig: Any, problem: Problem, closings: Sequence[Closing] = ()) -> PoseWriter:
        moved = self.pinning.moved_bones(problem, closings)
        return PoseWriter(rig, Editor(self.rigging, self.before, problem.poses, moved))

    def slips(self, after: Performance, problem: Problem, pose: Array) -> list[tuple[Array, Array]]:
        return self.pinning.slips(problem, self._spots, problem.posed(pose), self.before, after, self.spot is not None)

    def finish(self, rig: Any, writer: PoseWriter, handles: Sequence[Any] = ()) -> list[str]:
        """Keys what has changed, if Blender's auto-keying is on. Returns warnings."""
        remember(rig, self.rigging)
        notes = [self.pinning.complaint(self.observe(rig))]
        if current_scene().tool_settings.use_keyframe_insert_auto:
            for handle in handles:
                handle.keyframe_insert("location", group="Object Transforms")
            if takes_fixes(rig):
                return [note for note in (*notes, *fix_pose(rig)) if note]
            writer.key(rig)
            active = rig.animation_data and rig.animation_data.action
            if active and stamps.is_stamped(active):
                notes.append(
                    f'These keys are in "{active.name}", which has a key on every frame; press Fix Pose instead.'
                )
        return [note for note in notes if note]


def solve_pose(rig: Any) -> list[str]:
    """Poses the body to meet its pins on the current frame. Returns a warning if one of them cannot be met."""
    posing = _Posing(rig)
    if not posing.pinning.pins and not posing.pinning.looks:
        raise FootworkError(f'In "{rig.name}", there are no pins; select a bone and press Pin.')
    if not posing.problem.goals and not posing.pinning.looks:
        return []
    problem, pose = solve(posing.problem, steps=25)
    pinning = posing.pinning
    closings = pinning.closings(posing.before, problem.posed(pose), posing.world, np.array([posing.frame]), np.ones(1))
    writer = posing.writer(rig, problem, closings)
    writer.write(rig, pinning.closed(problem.posed(pose), closings))
    for _ in range(_CORRECTIONS):
        after = posing.observe(rig)
        again = None if problem.ccd_only else corrected(problem, pose, posing.slips(after, problem, pose), _CLOSE)
        if not (writer.editor.unstretch(after) or again):
            break
        pose = refine(again, pose) if again else pose
        writer.write(rig, pinning.closed(problem.posed(pose), closings))
    return posing.finish(rig, writer)


class Dragger:
    """Drags one joint while the pins hold. A pin on that joint comes along. Points are in the world."""

    def __init__(self, rig: Any, bone: str, at_tail: bool = False) -> None:
        self._posing = posing = _Posing(rig, bone, at_tail)
        spot = posing.spot
        self._unit = metres_per_unit(bpy.context.scene)
        assert spot is not None
        self._handles: dict[str, Any] = {
            pin.handle: bpy.data.objects[pin.handle].location.copy()
            for at, pin in enumerate(posing.pinning.pins)
            if pin.holds_place
            and posing.before.influences[0, at] > 0
            and Pinning.is_same(pin.spot, spot, posing.before)
        }
        problem = posing.problem
        body = posing.rigging.body
        is_turn_pinned = any(goal.bone == spot.joint and goal.turn is not None for goal in problem.goals)
        point = posing.before.point(spot.name, spot.along)[0]
        self._drag = Drag(
            problem, spot.joint, point, turn=spot.joint in body.feet and not at_tail and not is_turn_pinned
        )
        self._writer = posing.writer(rig, self._drag.problem)
        self._has_props = any(pin.carrier for pin in posing.pinning.pins)
        self.start = Vector(self._drag.start / self._unit)

    def move(self, rig: Any, point: Sequence[float]) -> bool:
        """One step toward the point, with the pose written. Says whether the body has come to rest."""
        drag = self._drag
        target = np.array(point) * self._unit
        at_rest = drag.to(target)
        self._writer.write(rig, drag.problem.posed(drag.pose))
        is_exact = self._writer.editor.is_direct and not self._has_props
        for _ in range(0 if is_exact or drag.problem.ccd_only else _CORRECTIONS):
            after = self._posing.observe(rig)
            has_slipped = drag.correct(self._posing.slips(after, drag.problem, drag.pose), 2 * _CLOSE)
            if not (self._writer.editor.unstretch(after) or has_slipped):
                break
            self._writer.write(rig, drag.problem.posed(drag.pose))
            at_rest &= not self._has_props
        self._move_handles()
        return at_rest

    @property
    def reached(self) -> Any:
        return Vector((self._drag.reached / self._unit).tolist())

    def _move_handles(self) -> None:
        for handle in (bpy.data.objects[name] for name in self._handles):
            above = handle.parent.matrix_world @ handle.matrix_parent_inverse if handle.parent else Matrix()
            handle.location = above.inverted_safe() @ self.reached

    def finish(self, rig: Any) -> list[str]:
        return self._posing.finish(rig, self._writer, [bpy.data.objects[name] for name in self._handles])

    def cancel(self, rig: Any) -> None:
        self._writer.revert(rig)
        for name, location in self._handles.items():
            bpy.data.objects[name].location = location


def drag_joint(rig: Any, bone: str, offset: Sequence[float], at_tail: bool = False) -> list[str]:
    """Drags a joint by this much in the world, as if with the mouse. Returns warnings."""
    dragger = Dragger(rig, bone, at_tail)
    for share in np.minimum(np.arange(1, 80) / 20, 1):
        if dragger.move(rig, dragger.start + Vector(offset) * share) and share == 1:
            break
    return dragger.finish(rig)
