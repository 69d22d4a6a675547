"""What all operators share: finding the character, reporting errors, and running as a job."""

from typing import Any

import bpy

from ..scene.jobs import Job, Running, stop_jobs
from ..scene.lookup import active_rig, print_objects
from ..scene.settings.objects import newer_format
from ..solvers.errors import CancelledError, FootworkError

_TICK = 0.02  # seconds between looks at a running job
_SLICE = 0.05  # seconds for which quick steps follow each other before Blender draws


class ReportingOperator(bpy.types.Operator):
    """Its button says why it is disabled, and a refusal is one sentence."""

    @classmethod
    def obstacle(cls, context: Any) -> str:
        """Why it cannot run now, or ""."""
        return ""

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    def warn(self, notes: list[str]) -> None:
        for note in notes:
            self.report({"WARNING"}, note)

    def reporting(self, work: Any) -> set[Any]:
        try:
            message = work()
        except FootworkError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if message:
            self.report({"INFO"}, message)
        return {"FINISHED"}


class RigOperator(ReportingOperator):
    """Acts on the active armature, or on the one that the active mesh, print or curve belongs to."""

    bl_options = {"REGISTER", "UNDO"}
    needs_prints = needs_pins = False

    @classmethod
    def obstacle(cls, context: Any) -> str:
        rig = active_rig(context)
        if rig is None:
            return "No armature is selected; select a character, or press Add Character."
        if reason := newer_format(rig):
            return reason
        if Running.active:
            return "A bake is running; wait for it, or press Esc."
        if cls.needs_prints and not print_objects(rig):
            return f'"{rig.name}" has no footprints; lay them along a curve, or click some.'
        if cls.needs_pins and not rig.footwork.pins and not rig.footwork.rules.look_at:
            return f'"{rig.name}" has no pins; select a bone and press Pin.'
        return ""

    def execute(self, context: Any) -> set[Any]:
        from .. import api

        return self.reporting(lambda: self.act(api, active_rig(context), context))

    def act(self, api: Any, rig: Any, context: Any) -> str | None:
        """Does the work, and returns what to tell the animator."""
        raise NotImplementedError


class JobOperator(RigOperator):
    """Blocks when a script calls it. When it is clicked, it shows progress and Esc cancels it."""

    cancelled = "Cancelled. Nothing was changed.", {"CANCELLED"}  # what to say and return if it stops short

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        raise NotImplementedError

    def finished(self, result: Any) -> str:
        self.warn(result.notes)
        return "" if result.notes else result.summary

    def act(self, api: Any, rig: Any, context: Any) -> str:
        return self.finished(self.job(api, rig, context).run())

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        if bpy.app.background:
            return self.execute(context)
        if "CANCELLED" in self.reporting(lambda: self._start(self.job(api, active_rig(context), context))):
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _start(self, job: Job) -> None:
        self._running = Running(job, self.bl_idname)

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, self.cancelled[0])
            return self.cancelled[1]
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not self._running.advance(_SLICE):
            state = ", ".join(filter(None, (f"{self._running.progress:.0%}", self._running.time_left())))
            context.workspace.status_text_set(f"{self._running.job.title}: {state}. Esc cancels")
            redraw(context)
            return {"PASS_THROUGH"}
        self._clean_up(context)
        try:
            outcome = self.reporting(lambda: self.finished(self._running.finish()))
            return self.cancelled[1] if "CANCELLED" in outcome else outcome
        except CancelledError:
            return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        self._running.cancel()
        self._clean_up(context)

    def _clean_up(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw(context)


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def select(context: Any, obj: Any, extend: bool = False) -> None:
    for other in () if extend else context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj


def named_object(context: Any, name: str) -> Any:
    if name not in context.scene.objects:
        raise FootworkError(f'The scene has no object called "{name}"; check the name.')
    return context.scene.objects[name]


@bpy.app.handlers.persistent
def cancel_jobs(*_: Any) -> None:
    if Running.active:
        stop_jobs()
