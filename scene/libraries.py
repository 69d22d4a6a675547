"""Keeps clip libraries in the file, each on a text, so that one can be shared, appended and linked."""

import hashlib
from functools import lru_cache
from typing import Any, NamedTuple

import bpy

from ..solvers import packing
from ..solvers.creatures.clips import CreatureClip
from ..solvers.errors import FootworkError
from ..solvers.motion_graph.labels import Label, Stretch
from ..solvers.motion_graph.library import Entry, Library, lacking
from ..solvers.retarget.clip import pack, unpack
from .settings.walks import LIBRARY_VERSION

MAX_SECONDS = 7200.0  # in one library
_OF_CREATURE = "creature:"  # before its packed motion
_offers: dict[tuple[Any, ...], set[str]] = {}


class _Packed(NamedTuple):
    name: str
    motion: str
    seconds: float
    stretches: list[Stretch]


def stored_clips(rig: Any) -> Any:
    text = rig.footwork.library
    if text is not None and text.footwork.format_version > LIBRARY_VERSION:
        raise FootworkError(f'library "{text.name}" was saved by a newer Footwork; update Footwork to use it.')
    return text.footwork.clips if text else ()


def require_editable(rig: Any) -> None:
    stored_clips(rig)
    if rig.library:
        raise FootworkError("it is linked from another file; make an editable library override of it first.")
    if rig.override_library and (text := rig.footwork.library) and (text.library or text.override_library):
        rig.footwork.library = text.copy().make_local()  # the shot's own, which begins with the character's clips
    if (text := rig.footwork.library) and text.library:
        raise FootworkError(f'library "{text.name}" is linked from another file; make it local, or choose another.')


def store(rig: Any, entries: list[Entry], name: str) -> list[str]:
    """Returns their names there. One that is there already keeps its labels. `name` is for a library that is new."""
    return _store(
        rig, [_Packed(each.name, pack(each.clip), each.clip.seconds, each.stretches) for each in entries], name
    )


def _store(rig: Any, entries: list[_Packed], name: str) -> list[str]:
    packed = {entry.name: entry.motion for entry in entries}
    seconds = sum(clip.seconds for clip in stored_clips(rig) if clip.name not in packed)
    if seconds + sum(entry.seconds for entry in entries) > MAX_SECONDS:
        raise FootworkError(
            f"the library would hold over {MAX_SECONDS / 60:.0f} minutes; add fewer clips, or start another."
        )
    if rig.footwork.library is None:
        text: Any = bpy.data.texts.new(name)
        text.write("A Footwork clip library. Its clips are listed in the sidebar of the 3D viewport.\n")
        rig.footwork.library = text
    rig.footwork.library.footwork.format_version = LIBRARY_VERSION  # the clips of format 1 are valid in it
    clips = rig.footwork.library.footwork.clips
    for entry in entries:
        digest = _digest(packed[entry.name])
        if any(clip.digest == digest for clip in clips):
            continue
        names = (entry.name, *(f"{entry.name}.{count:03}" for count in range(1, len(clips) + 2)))
        name, clip = next(name for name in names if name not in clips), clips.add()
        clip.name, clip.motion, clip.digest, clip.seconds = name, packed[entry.name], digest, entry.seconds
        for stretch in entry.stretches:
            row = clip.stretches.add()
            row.start, row.label = stretch.start, stretch.label.name
    names_by_digest = {clip.digest: clip.name for clip in clips}
    return [names_by_digest[_digest(packed[entry.name])] for entry in entries]


def store_unused(rig: Any, entries: list[Entry]) -> list[str]:
    """For clips that are played whole, and that walks are not to take steps from. Returns their names."""
    require_editable(rig)
    count = len(stored_clips(rig))
    names = store(rig, entries, f"{rig.name} Clips")
    for clip in stored_clips(rig)[count:]:
        clip.use = False
    return names


def store_for_creatures(rig: Any, clips: dict[str, CreatureClip]) -> list[str]:
    entries = [_Packed(name, _OF_CREATURE + packing.pack(clip), clip.seconds, []) for name, clip in clips.items()]
    names = _store(rig, entries, f"{rig.name} Clips")
    for name in names:
        stored_clips(rig)[name].use = False
    return names


def read_creature_clip(clip: Any) -> CreatureClip:
    if not clip.motion.startswith(_OF_CREATURE):
        raise FootworkError(f'clip "{clip.name}" is of a biped, and this is a creature; choose the animation of one.')
    try:
        return packing.unpack(CreatureClip, clip.motion.removeprefix(_OF_CREATURE))
    except ValueError:
        raise FootworkError(
            f'the stored motion of "{clip.name}" is damaged; remove the clip and add it again.'
        ) from None


def _digest(packed: str) -> str:
    return hashlib.sha256(packed.encode()).hexdigest()[:16]


def _key(clip: Any) -> tuple[Any, ...]:
    return clip.digest, *((row.start, row.label) for row in clip.stretches)


def fingerprint(rig: Any) -> tuple[Any, ...]:
    """Equal for libraries that give the same graph."""
    text, keys = rig.footwork.library, tuple(_key(clip) for clip in stored_clips(rig) if clip.use)
    return (text.footwork.mirror, text.footwork.keep_timing, *keys) if keys else ()


_unpack = lru_cache(maxsize=128)(unpack)


def read_entry(clip: Any) -> Entry:
    if clip.motion.startswith(_OF_CREATURE):
        raise FootworkError(f'clip "{clip.name}" is of a creature, and has no steps for a biped; choose another.')
    try:
        return Entry(clip.name, _unpack(clip.motion), [Stretch(row.start, Label[row.label]) for row in clip.stretches])
    except FootworkError as error:
        raise FootworkError(f'In "{clip.name}", {error}') from None


def _for_walks(rig: Any) -> list[Any]:
    return [clip for clip in stored_clips(rig) if clip.use and not clip.motion.startswith(_OF_CREATURE)]


def read_library(rig: Any) -> Library:
    entries, text = [read_entry(clip) for clip in _for_walks(rig)], rig.footwork.library
    return Library(entries, text.footwork.mirror, text.footwork.keep_timing) if entries else Library()


def what_it_lacks(rig: Any) -> list[str]:
    """Quick enough for a panel, once it has seen each clip."""
    offers: set[str] = set()
    for clip in _for_walks(rig):
        if (key := _key(clip)) not in _offers:
            _offers[key] = read_entry(clip).offers
        offers |= _offers[key]
    return lacking(offers, rig.footwork.library.footwork.mirror)
