"""Filling a character's clip library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..scene import libraries
from ..scene.clip_files import files_in, read_file
from ..scene.jobs import Job, Steps, Work
from ..scene.keys import stamps
from ..scene.rig import characters
from ..scene.rig.recordings import Source, actions_for
from ..solvers.character.model import Character
from ..solvers.creatures.clips import CreatureClip, read_clip, stride_ratio
from ..solvers.creatures.model import BodyPlan
from ..solvers.errors import FootworkError
from ..solvers.motion_graph.entries import label_recordings
from ..solvers.motion_graph.library import Entry
from ..solvers.retarget.recording import Recording
from .common import Subject, about, current_scene, walker

Readers = Mapping[str, Callable[[], dict[str, Recording]]]


@dataclass(frozen=True)
class Added:
    names: list[str]
    notes: list[str]  # a sentence for each file or action that was left out
    mended: Sequence[str] = ()  # and some on the frames that were filled in


def _adding(rig: Any, character: Character, readers: Readers, title: str) -> Job:
    subject = Subject(rig, current_scene())
    with about(rig.name):
        libraries.require_editable(rig)

    def steps() -> Steps:
        entries: list[Entry] = []
        notes: list[str] = []
        mended: list[str] = []
        for done, (name, read) in enumerate(readers.items()):
            try:
                with about(name):
                    recordings = read()
            except FootworkError as error:
                notes.append(str(error))
                yield done / len(readers)
                continue
            good, bad, own = yield Work(
                label_recordings, (recordings, True), done / len(readers), (done + 1) / len(readers)
            )
            entries = entries + good
            notes = notes + bad
            mended += own
        if not entries:
            raise FootworkError(notes[0])
        rig = subject.find()[0]
        with about(rig.name):
            libraries.store(rig, entries, title)
        characters.remember(rig, character)
        return Added([entry.name for entry in entries], notes, mended)

    return Job("Adding clips", _for_creature(subject, character.plan, readers) if character.plan else steps())


def _for_creature(subject: Subject, plan: BodyPlan, readers: Readers) -> Steps:
    clips: dict[str, CreatureClip] = {}
    notes = []
    for done, (source, read) in enumerate(readers.items()):
        try:
            with about(source):
                for name, recording in read().items():
                    stride_ratio(clip := read_clip(recording), plan)  # which refuses other legs
                    clips[name] = clip
        except FootworkError as error:
            notes.append(str(error))
        yield (done + 1) / len(readers)
    if not clips:
        raise FootworkError(notes[0])
    rig = subject.find()[0]
    with about(rig.name):
        return Added(libraries.store_for_creatures(rig, clips), notes)


def add_clips_job(rig: Any, directory: str | Path, names: Sequence[str] = ()) -> Job:
    """`add_clips`, split up for running in the background."""
    folder = Path(bpy.path.abspath(str(directory)))
    files = [folder / name for name in names] or files_in(folder)
    character = walker(rig)
    readers = {path.name: partial(read_file, path, as_creature=character.plan is not None) for path in files}
    return _adding(rig, character, readers, folder.resolve().name or "Clips")


def add_clips(rig: Any, directory: str | Path, names: Sequence[str] = ()) -> Added:
    """Adds the BVH, FBX and glTF files of a folder, or just those named, to the character's library."""
    return add_clips_job(rig, directory, names).run()


def add_actions_job(rig: Any, actions: Sequence[Any] | None = None, source: Any = None) -> Job:
    """`add_actions`, split up for running in the background."""
    source = source or rig
    character = walker(rig)
    scene = current_scene()
    with about(source.name):
        everything: Any = bpy.data.actions
        own = [action for action in everything if not (stamps.is_stamped(action) or stamps.POSE in action)]
        found = actions_for(source, own if actions is None else actions)
        if not found:
            raise FootworkError(
                "no such action moves four or more of its bones; choose the armature that the animation was made on."
            )
        reader = Source(source, scene, as_creature=character.plan is not None)
        subject = Subject(source, scene)

    def read(name: str) -> dict[str, Recording]:
        if bpy.data.actions.get(name) is None:
            raise FootworkError("there is nothing any more, since it was deleted or renamed; add it again.")
        return {name: reader.read(*subject.find(), bpy.data.actions[name])}

    return _adding(rig, character, {action.name: partial(read, action.name) for action in found}, f"{rig.name} Clips")


def add_actions(rig: Any, actions: Sequence[Any] | None = None, source: Any = None) -> Added:
    """Adds actions as they play on `source`, by default the character itself. With none given, all that fit."""
    return add_actions_job(rig, actions, source).run()


def remove_clip(rig: Any, name: str) -> None:
    with about(rig.name):
        libraries.require_editable(rig)
        if name not in (clips := libraries.stored_clips(rig)):
            raise FootworkError(f'the library has no clip "{name}"; choose one in the list.')
    clips.remove(clips.find(name))
    settings = rig.footwork.library.footwork
    settings.active_clip = max(min(settings.active_clip, len(clips) - 1), 0)


def _stretches(rig: Any, name: str, index: int) -> tuple[Any, Any]:
    with about(rig.name):
        libraries.require_editable(rig)
        clips = libraries.stored_clips(rig)
        if name not in clips or not 0 <= index < len(clips[name].stretches):
            raise FootworkError(f'clip "{name}" has no stretch {index + 1}; choose one in the list.')
    return clips[name], clips[name].stretches


def split_stretch(rig: Any, name: str, index: int) -> None:
    """In the middle, and both halves keep its label."""
    clip, stretches = _stretches(rig, name, index)
    start = stretches[index].start
    label = stretches[index].label
    end = min((each.start for each in stretches if each.start > start), default=clip.seconds)
    added = stretches.add()
    added.start = (start + end) / 2
    added.label = label
    clip.active_stretch = index + 1
    stretches.move(len(stretches) - 1, index + 1)


def remove_stretch(rig: Any, name: str, index: int) -> None:
    """The one before it then lasts longer."""
    clip, stretches = _stretches(rig, name, index)
    if len(stretches) == 1:
        raise FootworkError(f'In "{name}", there is only one stretch; label it Unused, or remove the clip.')
    stretches.remove(index)
    clip.active_stretch = max(index - 1, 0)
