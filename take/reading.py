"""What the beats and passes of one character share. Each thing is read once, and only if it is asked for."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..scene import libraries
from ..scene.clock import frame_rate
from ..scene.keys import actions
from ..scene.keys.channels import posed_paths, read_keyer
from ..scene.keys.props import prop_digest
from ..scene.keys.stack import Layout
from ..scene.rig.digests import working_digest
from ..scene.rig.drivers import is_rigged
from ..scene.rig.performance import Recorder, is_shown_as_it_is
from ..scene.rig.recordings import Source
from ..scene.rig.switches import Switches, keyed_states
from ..scene.set.doors import Hung
from ..scene.set.goals import facing_of
from ..scene.set.items import read_item
from ..scene.set.members import ancestors
from ..scene.set.places import read_place
from ..scene.set.world import read_carrier, read_furniture
from ..scene.settings.controls import control_corrections
from ..scene.settings.objects import style_of
from ..scene.settings.plans import costs_of
from ..solvers.arrays import Array, norm
from ..solvers.beats.model import Actor, Behaviours, Place, State
from ..solvers.errors import FootworkError
from ..solvers.manipulation.items import Item
from ..solvers.motion.model import Motion
from ..solvers.packing import digest
from ..solvers.rig.channels import Channel
from ..solvers.rig.keyer import Keyer, Keys
from ..solvers.rig.performance import Performance
from ..solvers.rotations import inverse, to_vectors
from ..solvers.world.model import Piece, Role, World, in_order
from .cast import Cast
from .characters import Measured, measure, shape_digest
from .movables import Move, moves_of, pieces_of, rows_before
from .own_keys import OwnKeys, player_digest
from .partners import WITH_ITEMS, rows_with, with_partners
from .records import Ledger, Record
from .results import Drafts
from .rows import characters_named_by, kind_of, require_body_for, used_beats
from .staging import staged
from .starts import fixed_frame

_POSED = np.radians(6)  # a body that is turned less than this from its rest pose has no pose
_HORIZON = 60  # seconds for which the set is read past a beat's start, at least
_CROWD = 2  # a plan that keeps clear of this many characters need not be the very cheapest


@dataclass(frozen=True)
class Asked:
    """What a kind of beat makes of its row."""

    parts: dict[str, Any]  # plain data that is quick to read, by what to call it. Its digests are the fingerprint
    request: Callable[[], Any]  # builds the solver's request
    opening: Any = None  # as much of it as the beat before depends on
    as_next: Any = None  # the request to give the beat before, if the whole cannot be built yet
    ignores_next: bool = False  # it ends the same way whatever follows, unless that is keys
    kept: dict[str, Any] = field(default_factory=dict)  # to store, as JSON
    keyer: Callable[[Keyer], Keyer] = lambda keyer: keyer  # gives the one to key it with
    rekeyed: Callable[[Keys], Keys] = lambda keys: keys  # has the last word on keys that have been verified
    more_channels: Callable[[Array], list[Channel]] | None = None  # from the segment's phases. They win


@dataclass(frozen=True, eq=False)
class Opening:
    """The rig on the take's first frame and the one before, as the animator's own keys and pose have it."""

    performance: Performance
    basis: Array
    parent_space: Array


class Reading:
    def __init__(self, rig: Any, cast: Cast, drafts: Drafts, scheduler: str = "") -> None:
        self._drafts = drafts
        self.rig = rig
        self.cast = cast
        self.scene = cast.scene
        self.name: str = rig.name
        self.rate = frame_rate(self.scene)
        self.scheduler = scheduler  # the address of a Dask cluster, for physics
        self._worlds: dict[tuple[int, int], World] = {}
        self._asked: dict[tuple[str, int], Asked] = {}
        self._places: dict[tuple[Any, ...], Place] = {}
        cast.readings[rig] = self

    def of(self, other: Any) -> "Reading":
        """Another character's. One that is being solved has its own, which knows of its drafts."""
        return self.cast.readings.get(other) or Reading(other, self.cast, Drafts(other))

    @cached_property
    def own(self) -> OwnKeys:
        return self._drafts.own_keys()

    def stack_changed(self) -> None:
        """The strips, or the actions that are Footwork's, are no longer those that were read."""
        self.__dict__.pop("own", None)

    @cached_property
    def first(self) -> int:
        """The frame on which the take begins."""
        beats = used_beats(self.rig)
        fixed = fixed_frame(beats[0], self.own, self.scene) if beats else 0
        return self.rig.footwork.take.frame_start if fixed is None else fixed

    def asked(self, beat: Any, frame: int) -> Asked:
        """`frame` is about where it starts."""
        key = beat.uid, self.horizon(frame)
        require_body_for(beat, self.measured.bare)
        # Another character may have been solved since, a loose thing knocked, and an arrow is read on its frame.
        if key not in self._asked or characters_named_by(beat) or beat.kind == "FALL" or beat.target in self.cast.loose:
            self._asked[key] = kind_of(beat).read(self, beat, frame)
        return self._asked[key]

    def perform(self, layout: Layout, frames: Iterable[int]) -> Performance:
        """With the animator's own keys of the body under the layout, and no gesture or layer."""
        recorder = Recorder(self.rig, self.scene, self.rig.pose.bones.keys())
        with staged(self.scene, self.own, layout, [*self.own.gestures, *self.own.layers]) as actor:
            for frame in frames:
                recorder.add(actor.double, [], actor.at(frame))
        return recorder.finish()

    def motion_of(self, performance: Performance) -> Motion:
        character = self.measured.bare
        recording = Source(self.rig, self.scene, character).recording(performance, self.rate)
        return character.whole_motion(recording.heads, recording.turns, self.rate)

    @cached_property
    def opening(self) -> Opening:
        recorder = Recorder(self.rig, self.scene, self.rig.pose.bones.keys())
        rig = self.rig
        if not (rig.animation_data or rig.parent or rig.constraints or is_rigged(rig)) and is_shown_as_it_is(rig):
            for _ in range(2):  # it is as it is on every frame, and a copy costs much in a large scene
                recorder.add_evaluated(rig, [])
            parent_space = np.array(rig.matrix_world @ rig.matrix_basis.inverted_safe())
            return Opening(recorder.finish(), np.array(rig.matrix_basis), parent_space)
        with staged(self.scene, self.own, Layout(), [*self.own.gestures, *self.own.layers]) as actor:
            for frame in (self.first - 1, self.first):
                recorder.add(actor.double, [], depsgraph := actor.at(frame))
            seen = actor.double.evaluated_get(depsgraph)
            basis = np.array(seen.matrix_basis)
            parent_space = np.array(seen.matrix_world @ seen.matrix_basis.inverted_safe())
        return Opening(recorder.finish(), basis, parent_space)

    @cached_property
    def switches(self) -> Switches:
        """Those that the animator has keyed, as they are on the first frame. The beats hold them so."""
        return keyed_states(self.rig, self.own.solid if is_rigged(self.rig) else (), self.first)[0]

    @cached_property
    def _gestured_switches(self) -> list[Switches]:
        """The other ways that the rig is set while gestures play over the beats."""
        states = keyed_states(self.rig, self.own.gestures if is_rigged(self.rig) else (), self.first)
        return [self.switches | state for state in states if self.switches | state != self.switches]

    @cached_property
    def opening_digest(self) -> str:
        return digest(self.first, self.opening.performance.world.round(5))

    def opening_state(self) -> State:
        stance = self.measured.bare.stance
        poses = self.motion_of(self.opening.performance)
        turns = poses.turns[-1] @ stance.turns[stance.leaders]
        is_posed = bool(norm(to_vectors(turns @ inverse(turns[0]))).max() > _POSED)
        poses = poses if is_posed else replace(poses, details={})
        return State(frame=self.first, poses=poses, is_posed=is_posed, is_opening=True)

    @cached_property
    def shape(self) -> str:
        return shape_digest(self.rig, self.scene, self.opening.parent_space @ self.opening.basis)

    @cached_property
    def measured(self) -> Measured:
        return measure(self.rig, self.scene, self.opening.parent_space @ self.opening.basis, self.shape, self.switches)

    @cached_property
    def bodily_digest(self) -> str:
        return digest([player_digest(user) for user in self.own.bodily])

    @cached_property
    def item_ids(self) -> dict[Any, str]:
        """An item goes by the id of the first beat that names it."""
        beats = (beat for beat in reversed(self.rig.footwork.beats) if beat.kind in WITH_ITEMS)
        ids = {beat.item: beat.uid for beat in beats if beat.item}
        used = dict.fromkeys(beat.item for beat in used_beats(self.rig))
        return {obj: ids[obj] for obj in used if obj in ids and self.is_in_scene(obj)}

    def is_in_scene(self, obj: Any) -> bool:
        return obj is not None and obj in self.cast.objects

    def is_own(self, obj: Any) -> bool:
        """Whether it is the armature, its skin, or something that hangs from it."""
        return self.rig in (obj, obj.find_armature(), *ancestors(obj))

    @cached_property
    def items(self) -> dict[str, Item]:
        """Those that cannot be read are left out, and their own beats say why."""
        found = {}
        for obj, uid in self.item_ids.items():
            with suppress(FootworkError):
                found[uid] = self.read_item(obj)
        return found

    def read_item(self, obj: Any) -> Item:
        """Where the takes above leave it. Those that hand it to and fro with this one tell of it beat by beat."""
        above = [other for other in self.cast.directed if self.cast.is_above(other, self.rig)]
        if self.cast.has_handovers:
            sharing = with_partners([self.rig], obj)
            is_given = [row.kind for row in rows_with(self.rig, obj)][:1] == ["RECEIVE"]
            above = [] if is_given else [other for other in with_partners(above, obj) if other not in sharing]
        after = [other.footwork.take.uid for other in above]
        return read_item(obj, self.scene, self.first, self.measured.bare.leg, after=after)

    @cached_property
    def _behaviours(self) -> Behaviours:
        plan = self.rig.footwork.plan
        is_hasty = self.cast.rank_of(self.rig) >= _CROWD
        return Behaviours(costs_of(self.rig), pace=plan.pace, budget=1000 * plan.budget, is_hasty=is_hasty)

    @cached_property
    def shared_parts(self) -> dict[str, str]:
        settings = self.rig.footwork
        clips = libraries.stored_clips(self.rig)
        own = [(each.name, each.clip in clips and clips[each.clip].digest) for each in settings.plan.own_behaviours]
        home = self.opening.parent_space @ self.opening.basis
        held = sorted(self.own.paths_of(self.own.bodily))
        return {
            "the character": self.shape,
            "the style": digest(style_of(self.rig)),
            "the library": digest(libraries.fingerprint(self.rig)),
            "the behaviours": digest(self._behaviours, own),
            "an item": digest(
                self.items, [prop_digest(obj, self.scene, self.first, self.horizon(0)) for obj in self.item_ids]
            ),
            "the frame rate": digest(self.rate),
            "how it is keyed": digest(
                settings.travel,
                (settings.key_tolerance, "POSES") if settings.key_style == "POSES" else settings.key_tolerance,
                home.round(6),
                len(held),
                self.rigging_digest,
            ),
        }

    @cached_property
    def rigging_digest(self) -> str:
        """Of the rotation modes, the locks and the switches that keys must suit."""
        bones = self.rig.pose.bones
        return digest(
            repr([(bone.rotation_mode, bone.lock_rotation[:], bone.lock_location[:]) for bone in bones]),
            is_rigged(self.rig) and working_digest(self.rig, self.switches),
            list(control_corrections(self.rig).items()),
            [list(state.values()) for state in self._gestured_switches],
            self.rig.rotation_mode,
        )

    @cached_property
    def actor(self) -> Actor:
        clips = libraries.stored_clips(self.rig)
        own = [each for each in self.rig.footwork.plan.own_behaviours if each.use]
        if missing := next((each for each in own if each.clip not in clips), None):
            raise FootworkError(
                f'behaviour "{missing.name}" has no clip "{missing.clip}" in the library; choose one, or turn it off.'
            )
        performed = tuple((each.name, libraries.read_entry(clips[each.clip]).clip) for each in own)
        fingerprint = libraries.fingerprint(self.rig)
        return Actor(
            name=self.name,
            character=self.measured.dressed,
            style=style_of(self.rig),
            rate=self.rate,
            library=libraries.read_library(self.rig),
            library_digest=digest(fingerprint) if fingerprint else "",
            behaviours=replace(self._behaviours, own=performed),
            items=self.items,
        )

    @cached_property
    def keyer(self) -> Keyer:
        """A channel that the animator has keyed or posed gets keys even where it is at rest, or theirs would show."""
        animated = self.own.paths_of(self.own.bodily)
        unkeyed = Ledger.of(self.rig).pose
        posed = posed_paths(self.rig) - unkeyed.keys() - self.own.paths_of(self.own.players)
        posed |= {
            path for path, values in unkeyed.items() if path.startswith("pose") and not actions.is_at_rest(path, values)
        }
        gestured = {path for path in self.own.paths_of(self.own.gestures) if path.startswith("pose")}
        return read_keyer(
            self.rig,
            self.scene,
            self.measured.bare,
            basis=self.opening.basis,
            parent_space=self.opening.parent_space,
            displaced=animated | posed | gestured,
            switches=self.switches,
            other_switches=self._gestured_switches,
        )

    def horizon(self, frame: int) -> int:
        """The last frame for which to read the set. It doubles, so that most beats share one reading."""
        seconds = max(frame - self.first, 0) / self.rate + _HORIZON
        return self.first + round(2 * _HORIZON * 2 ** max(math.ceil(math.log2(seconds / _HORIZON)) - 1, 0) * self.rate)

    def set_over(self, first: int, last: int, rows: list[Any] | None = None, index: int | None = None) -> World:
        """Without other characters. The items of this take and of those below it are in nobody's way.

        Doors and loose things are as the takes above move them, and these rows of this one, by default all.
        `index` is as for `moves_of`.
        """
        movables = self._doors(first) | {obj: self.cast.read_loose(obj, first) for obj in self.cast.loose}
        if (first, last) not in self._worlds:
            world = self.cast.read_world(first, last, frozenset(self._carried | movables.keys()))
            parent = self.rig.parent_type == "OBJECT" and self.rig.parent
            carrier = parent and read_carrier(self.scene, parent, first, last)
            world = replace(world, parent=carrier) if carrier else world
            self._worlds[first, last] = self._with_what_is_climbed(world, first, last)
        world = self._worlds[first, last]
        if not movables:
            return world
        rows = rows_before(self.rig) if rows is None else rows
        pieces = [
            replace(piece, role=Role.LOOSE) if obj in self._carried else piece
            for obj, hung in movables.items()
            for piece in pieces_of(hung, first, self.moves_of(obj, rows, index))
        ]
        return replace(world, pieces=in_order([*world.pieces, *pieces]))

    @cached_property
    def _carried(self) -> set[Any]:
        lower = (own for other, own in self.cast.items.items() if not self.cast.is_above(other, self.rig))
        return set().union(*lower)

    def moves_of(self, obj: Any, rows: list[Any], index: int | None = None) -> list[Move]:
        """Returns those of the takes above, and of these rows. The beat at `index` knows none that is solved later."""
        theirs = []
        for other in (other for other in self.cast.directed if self.cast.is_above(other, self.rig)):
            count = None if index is None else self.cast.seen_count(other, self.rig, index)
            theirs += rows_before(other, None if count == len(used_beats(other)) else count)
        return moves_of(obj, [*theirs, *rows])

    def _as_left(self, beat: Any, obj: Any, frame: int) -> Piece:
        """Returns a loose thing as the rows before this beat leave it. `frame` is as for `asked`."""
        index = [each.uid for each in used_beats(self.rig)].index(beat.uid)
        moves = self.moves_of(obj, [row for row in rows_before(self.rig, index) if Record.of(row).end <= frame], index)
        return pieces_of(self.cast.read_loose(obj, self.first), self.first, moves)[0]

    def furniture(self, beat: Any, frame: int) -> list[Piece]:
        """Returns the beat's target and its children as obstacles."""
        if beat.target not in self.cast.loose:
            return read_furniture(self.scene, beat.target, self.first, self.horizon(frame))
        piece = self._as_left(beat, beat.target, frame)
        rested = piece.changes.max(initial=0)
        return [replace(piece.during(rested, rested), role=Role.OBSTACLE)]

    def _with_what_is_climbed(self, world: World, first: int, last: int) -> World:
        """A ladder or a ledge that is in neither collection is an obstacle, so that it can be stood on."""
        targets = dict.fromkeys(beat.target for beat in used_beats(self.rig) if beat.kind == "CLIMB")
        climbed = [
            obj for obj in targets if self.is_in_scene(obj) and not self.is_own(obj) and obj not in self.cast.loose
        ]
        known = {piece.name for piece in world.pieces}
        pieces = [each for obj in climbed for each in read_furniture(self.scene, obj, first, last)]
        missing = [piece for piece in pieces if piece.name not in known]
        return replace(world, pieces=in_order([*world.pieces, *missing])) if missing else world

    def _doors(self, first: int) -> dict[Any, Hung]:
        """Those of every take. One that cannot be read is left out, and its own beat says why."""
        found = {}
        for door in self.cast.doors:
            if self.is_in_scene(door):
                with suppress(FootworkError):
                    found[door] = self.cast.read_door(door, first)
        return found

    def world(self, index: int, horizon: int) -> World:
        """As the beat at this place among those in use has it."""
        world = self.set_over(self.first, horizon, rows_before(self.rig, index), index)
        bodies = self.cast.bodies_for(self.rig, index, self.first, horizon)
        return world.with_bodies(bodies) if bodies else world

    def place(self, beat: Any, obj: Any, role: str, frame: int) -> Place:
        """`role` is what the object is to the beat, such as "goal"."""
        if not self.is_in_scene(obj):
            raise FootworkError(f'beat "{beat.name}" has no {role or "target"}; choose one, or remove the beat.')
        if self.is_own(obj):
            raise FootworkError(
                f'its {role or "target"} "{obj.name}" moves with it; choose another object, or clear its parent.'
            )
        name = f'{role} "{obj.name}"'.strip()
        frames = self.first, self.horizon(frame)
        if (owner := obj.find_armature() or obj).type == "ARMATURE":
            index = [each.uid for each in used_beats(self.rig)].index(beat.uid)
            return self.cast.place_of(owner, name, self.rig, index, frames)
        if obj in self.cast.loose:
            piece = self._as_left(beat, obj, frame)
            samples = np.unique(np.r_[self.first, piece.changes - 1, piece.changes])
            matrices = piece.matrices[piece.samples_on(samples)]
            facings = np.unwrap([facing_of(obj, matrix) for matrix in matrices])
            return Place(name, samples.astype(float), matrices[:, :3, 3], facings)
        if (key := (obj, name, frames)) not in self._places:
            self._places[key] = read_place(self.scene, obj, name, *frames)
        return self._places[key]
