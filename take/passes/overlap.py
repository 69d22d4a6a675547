"""Follow Through."""

from typing import Any

from ...scene.jobs import Steps, Work
from ...scene.rig import pins
from ...scene.rig.performance import Recorder
from ...solvers.character.model import Character
from ...solvers.errors import FootworkError
from ...solvers.motion.overlap import Spring
from ...solvers.passes.overlap import Trailing, add_overlap
from ...solvers.rig.editing import bones_to_record
from ...solvers.rig.rigging import Rigging
from ..reading import Reading
from ..records import Record
from ..rows import used_beats
from .model import PassResult, Under
from .pins import influence_of
from .shared import body_part, region_of, rigging_of, set_parts, span_of, world_in

NO_BONES = "no bone of the body is selected; in Pose Mode, select the chains that should trail."
_FEWEST = 4  # frames


def _spring(row: Any) -> Spring:
    settings = row.overlap
    return Spring(settings.amount, settings.stiffness, settings.damping, settings.anticipation, settings.loop)


def _ease(row: Any) -> int:
    return 0 if row.overlap.loop else row.id_data.footwork.rules.ease


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    bones = reading.rig.data.bones
    return {
        **body_part(reading),
        **set_parts(reading, row, first, last, ("ground", "obstacles")),
        "its settings": (_spring(row), _ease(row)),
        "its bones": sorted(bones.find(each.name) for each in row.bones),
        "a pin": [(bones.find(pin.bone), influence_of(pin.handle)) for pin in pins.usable(reading.rig)],
    }


def upper_body(character: Character) -> list[str]:
    """The bones of the spine, the head and the arms, without the fingers. A creature's are its neck and its tail."""
    stance = character.stance
    if plan := character.plan:
        chosen = [*plan.neck, *plan.tail]
    else:
        chosen = [*stance.spine, stance.neck, stance.head, *(part for arm in stance.arms for part in arm)]
    return [stance.rig.names[stance.leaders[part]] for part in chosen if part > 0]


def _trailing_bones(row: Any, rigging: Rigging) -> tuple[int, ...]:
    """A pass that names no bones takes the upper body."""
    names = [each.name for each in row.bones] or (upper_body(rigging.walker) if rigging.walker else [])
    if missing := [name for name in names if name not in rigging.bones]:
        raise FootworkError(f'there is no bone "{missing[0]}"; check the name.')
    stand_ins = {rigging.stand_ins.get(name, -1) for name in names}
    if not (chosen := {rigging.body.holder(bone) for bone in stand_ins if bone >= 0} - {-1}):
        raise FootworkError(NO_BONES)
    return tuple(sorted(chosen))


def _holds(rig: Any) -> tuple[tuple[int, int, int], ...]:
    """The side, and the first and last frame, of each hand while it carries an item."""
    return tuple(
        (side, first, last)
        for record in map(Record.of, used_beats(rig))
        for (first, last), sides in zip(record.carried, record.hands, strict=False)
        for side in sides
    )


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    rigging = rigging_of(reading)
    span = span_of(reading, first, last, _ease(row))
    pinned = pins.usable(reading.rig)
    trailing = Trailing(
        bones=_trailing_bones(row, rigging),
        spring=_spring(row),
        pinned=tuple(rigging.body.holder(rigging.bone_for(pin.bone)) for pin in pinned),
        holds=_holds(reading.rig),
    )
    if len(span) < _FEWEST:
        raise FootworkError("follow-through needs at least four frames; choose a longer range.")
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    under = Under(reading, row)
    before = yield from under.record(recorder, span.frames, [pin.handle.name for pin in pinned], (0, 0.5))
    region = region_of(before, rigging)
    edit = yield Work(add_overlap, (rigging, before, trailing, span, world_in(reading, region, first, last)), 0.5, 1)
    channels = yield from under.verified(edit, span.frames)
    return PassResult(channels, span.first, len(span), figures={"region": region})
