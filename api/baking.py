"""Baking footprints to keys."""

from dataclasses import dataclass
from typing import Any

from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import actions, bakes, nla, recipes
from ..scene.keys.actions import animated_paths
from ..scene.keys.channels import held_switches, posed_paths, read_keyer
from ..scene.keys.verify import require_feet_land, without_stretch
from ..scene.rig import characters
from ..scene.set.prints import write_times
from ..scene.set.sequence import read_sequence
from ..scene.set.world import read_terrain
from ..scene.settings.objects import style_of
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..solvers.footprints.checks import find_hops, find_problems
from ..solvers.footprints.solve import solve
from ..solvers.rig.keyer import Keys
from .common import Subject, about, current_scene, measured, require_armature


@dataclass(frozen=True)
class Bake:
    action: Any
    frame_start: int
    frame_end: int
    notes: list[str]

    @property
    def summary(self) -> str:
        return f"Baked frames {self.frame_start} to {self.frame_end}"


def touch_notes(hits: dict[int, str], first: int) -> list[str]:
    """`hits` has what the body cuts into, by the frame counted from `first`."""
    if not hits:
        return []
    frame, name = next(iter(hits.items()))
    return [f'The body may touch "{name}" on {len(hits)} frames from frame {first + frame}; make more room there.']


class Baker:
    """The way in and out for every tool that keys the whole body. A bake by another tool is kept under it."""

    def __init__(self, rig: Any, character: Character, maker: str, follows_on: bool = False, /, **asked: Any) -> None:
        """`asked` is what it takes, beside the settings, to solve it again."""
        scene, self.asked = current_scene(), asked
        self.name, self.subject, self.character, self.maker = rig.name, Subject(rig, scene), character, maker
        self.keeps = follows_on or not bakes.made_by(rig, maker)
        with about(self.name), bakes.keeping(rig, self.keeps):
            bakes.require_keyable(rig)
            animated = animated_paths(rig, except_for=rig.footwork.bake)
            displaced = animated | posed_paths(rig) | {path for path in animated_paths(rig) if path.startswith("pose.")}
            above = rig.matrix_world @ rig.matrix_basis.inverted_safe()
            held = held_switches(rig, animated)
            self.keyer = read_keyer(rig, scene, character, bakes.home_basis(rig), above, displaced, held)

    def _losses(self, rig: Any, first: int, last: int) -> list[str]:
        """A warning for each result that a bake on these frames would hide. To go on from one is no loss."""
        notes = []
        for kind, title in bakes.OVERLAYS.items():
            if (action := bakes.last_bake(rig, kind)) and bakes.overlaps(action, first, last):
                start, end = recipes.read(action).get("frames") or bakes.frames_of(action)
                if first < ((start + end) / 2 if self.keeps else end):
                    notes.append(f"This covers the result of {title}; press it again.")
        if self.keeps and (latest := bakes.last_bake(rig)) and first < (start := bakes.frames_of(latest)[0]) <= last:
            title = bakes.MAKERS[rig.footwork.baked_by]
            notes.append(
                f"This covers the result of {title} from frame {start}; to keep that, undo, and use Solve All Again."
            )
        return notes

    def write(
        self,
        keys: Keys,
        first: int,
        notes: list[str],
        cuts_last: bool = False,
        refreshes: bool = True,
        takes_over: bool = False,
    ) -> Bake:
        """`cuts_last` ends the last bake, which is kept, where this one begins. `takes_over` only hides its rest."""
        rig, scene = self.subject.find()
        with about(self.name), bakes.keeping(rig, self.keeps):
            bakes.require_keyable(rig)
            keys = without_stretch(rig, scene, self.keyer, keys, first)
            require_feet_land(rig, scene, self.keyer, keys, first)
        last, overlap = first + keys.frame_count - 1, bakes.last_bake(rig, "overlap_bake")
        is_stale = not self.keeps and overlap in [user.action for user in nla.above(rig, bakes.last_bake(rig))]
        if is_stale and not bakes.is_edited(overlap):  # it was worked out for what is being replaced
            notes = [*notes, *bakes.detach(rig, "overlap_bake"), "Follow Through was taken off; press it again."]
        notes = [*keys.notes, *notes, *self._losses(rig, first, last)]
        if self.keeps and (earlier := bakes.last_bake(rig)):
            if cuts_last:
                bakes.cut_short(earlier, first)
            bakes.release(rig)
        action = bakes.build_action(rig, keys.channels, first, keys.frame_count)
        # The rest of what it turns off from would take the character back there in one frame.
        bakes.attach(
            rig, action, takes_over=takes_over or (self.maker in ("WALK", "PLAN") and bakes.interrupts(rig, first))
        )
        recipes.write(action, maker=self.maker, home=list(rig.footwork.home), **self.asked)
        characters.remember(rig, self.character)
        if self.maker and bakes.has_earlier_bake_after(rig, last):
            notes.append(
                f"An earlier result takes over again on frame {last + 1}; delete its NLA strip if it is not wanted."
            )
        rig.footwork.baked_by, scene.frame_end = self.maker, max(scene.frame_end, last)
        if refreshes:
            scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        return Bake(action, first, last, notes)


def start_of(rig: Any, maker: str, first: int) -> tuple[bool, bool]:
    """Whether a bake from this frame follows on from the tool's last one, and whether it cuts that one short."""
    began, ended = bakes.frames_of(last) if (last := bakes.made_by(rig, maker)) else (first, first)
    return began < first, began < first < ended


def bake_job(rig: Any, frame_start: int | None = None) -> Job:
    """`bake_footprints`, split up for running in the background."""
    character, scene = measured(rig), current_scene()
    name, settings, baker = rig.name, rig.footwork, Baker(rig, character, "")
    with about(name):
        terrain, style, rate = read_terrain(scene), style_of(rig), frame_rate(scene)
        sequence = read_sequence(rig, scene, character, terrain)
        _require_none(find_problems(sequence.prints, character, sequence.unsupported))
    if frame_start is None:
        is_fixed = any(obj.footwork.footprint.is_fixed for obj in sequence.objects)
        frame_start = settings.start_frame if is_fixed else scene.frame_current
    first, prints, names = frame_start, sequence.prints, [obj.name for obj in sequence.objects]

    def compute(progress: Progress) -> Keys:
        with about(name):
            solution = solve(prints, character, style, terrain, rate, lambda share: progress(0.7 * share))
            _require_none(solution.problems)
            return baker.keyer.keys(
                solution.motion, solution.course, solution.headings, lambda share: progress(0.7 + 0.3 * share)
            )

    def steps() -> Steps:
        bake = baker.write((yield Work(compute)), first, find_hops(prints))
        rig, scene = baker.subject.find()
        rig.footwork.is_kept, rig.footwork.start_frame = False, first
        write_times(prints, [scene.objects.get(name) for name in names])
        return bake

    return Job(f"Baking {name}", steps())


def _require_none(problems: dict[int, str]) -> None:
    if problems:
        raise FootworkError(next(iter(problems.values())))


def bake_footprints(rig: Any, frame_start: int | None = None) -> Bake:
    """Keys the motion over the prints. It starts on the current frame, unless a print has been given a frame."""
    return bake_job(rig, frame_start).run()


def keep_bake(rig: Any, kind: str = "bake") -> None:
    """Makes the last bake the animator's own, so that the next one is added and does not replace it.

    `kind` is "bake" for footprints, walks and retargeting, "pin_bake", "plant_bake", "overlap_bake" or "physics_bake".
    """
    if action := getattr(rig.footwork, kind):
        recipes.freeze(action)
    bakes.release(rig, kind)


def add_layer(rig: Any) -> Any:
    """Makes a new action the active one, on top of all that plays. Its keys add to the bakes, and outlast them."""
    require_armature(rig)
    with about(rig.name):
        bakes.require_keyable(rig)
        data = rig.animation_data or rig.animation_data_create()
        if not data.use_nla:
            raise FootworkError("its NLA stack is switched off, and a layer needs it; switch it on in the NLA editor.")
    if data.action:
        nla.push_down(data)
    actions.assign(data, actions.new_action(f"{rig.name} Layer", rig))
    data.action_blend_type, rig.footwork.output = "COMBINE", "NLA"
    return data.action
