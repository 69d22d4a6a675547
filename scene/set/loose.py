"""Reads the objects that have a mass, as the animator has them, without Footwork's keys."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...solvers.behaviour.kinds import Passage
from ...solvers.errors import FootworkError
from ...solvers.world.pieces import Piece, Role, Shape
from .doors import Hung, read_movable
from .members import ancestors, is_character, may_render, rendered_objects, roles_in


def loose_objects(scene: Any) -> list[Any]:
    """Returns those that render. What hangs from one of them, or from a character, goes with that."""
    heavy = [obj for obj in scene.objects if obj.footwork.prop.mass > 0 and obj.type != "ARMATURE"]
    rendered = rendered_objects(scene) if heavy else set()
    shown = {obj for obj in heavy if obj in rendered and may_render(obj) and not obj.find_armature()}
    return [obj for obj in heavy if obj in shown and not any(o in shown or is_character(o) for o in ancestors(obj))]


def read_loose(obj: Any, scene: Any, frame: int) -> Hung:
    """Returns it and its children as one part."""
    if obj.library:
        raise FootworkError(
            f'"{obj.name}" is linked, so keys cannot move it; make a library override of it, or set its Mass to 0.'
        )
    hung = read_movable(obj, scene, frame)
    if not hung.parts or not np.linalg.det(hung.matrices[0]):
        raise FootworkError(f'"{obj.name}" has a Mass but no faces; set that to 0, or give it a mesh.')
    shape = hung.parts[0].shapes[0]
    if len(hung.parts) > 1 or not np.array_equal(hung.parts[0].matrices[0], np.eye(4)):
        points, triangles = zip(*(part.placed() for part in hung.parts), strict=True)
        firsts = np.cumsum([0, *map(len, points[:-1])])
        shape = Shape.of(
            np.vstack(points), np.vstack([own + first for own, first in zip(triangles, firsts, strict=True)])
        )
    prop = obj.footwork.prop
    roles = roles_in(scene)
    part = Piece(
        name=obj.name,
        role=min((roles[each] for each in (obj, *obj.children_recursive) if each in roles), default=Role.LOOSE),
        shapes=(shape,),
        matrices=np.eye(4)[None],
        passage=Passage.__members__.get(prop.passage),
        cost=prop.cost,
        friction=prop.friction,
        mass=prop.mass,
    )
    return replace(hung, parts=(part,))
