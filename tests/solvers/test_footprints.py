import numpy as np
import pytest
from footwork.solvers.arrays import GRAVITY, UP
from footwork.solvers.footprints import centre_of_mass, layout, timing
from footwork.solvers.footprints.checks import find_problems
from footwork.solvers.footprints.pace import natural_paces
from footwork.solvers.footprints.prints import Gait
from footwork.solvers.footprints.solve import Walker, solve
from footwork.solvers.footprints.style import PRESETS, Style
from footwork.solvers.motion.planting import sole_points
from footwork.solvers.world.terrain import FlatGround
from hypothesis import given
from hypothesis import strategies as st
from support import figures

BODY = figures.character()
gaits = st.sampled_from(Gait)


def laid(gait, length=6.0, bend=0.0, style=PRESETS["NEUTRAL"], body=BODY):
    headings = np.linspace(0, bend, 50)
    path = np.column_stack([np.cos(headings), np.sin(headings), 0 * headings]).cumsum(axis=0) * length / 50
    return layout.along_path(path, body, FlatGround(), natural_paces(body, style), gait)


@given(gaits, st.floats(0.3, 9), st.floats(-0.6, 0.6), st.sampled_from(list(PRESETS.values())))
def test_whatever_is_laid_can_be_solved_with_the_feet_on_the_ground(gait, length, curvature, style):
    prints = laid(gait, length, curvature * length, style)
    assert not find_problems(prints, BODY, np.zeros(len(prints), dtype=bool))
    solution = solve(prints, BODY, style, FlatGround(), 30)
    assert not solution.problems
    for side in range(2):
        lowest = sole_points(BODY, solution.motion, solution.motion.heads(), side)[..., 2].min(axis=1)
        assert lowest.min() > -0.001 and lowest[solution.motion.contacts[:, side]].max() < 0.001


@pytest.mark.parametrize("gait", Gait)
def test_no_nearby_path_has_less_of_the_sources_energy(gait):
    prints = laid(gait)
    times = np.arange(0, prints.duration(BODY.tempo), 1 / 60)
    walker = Walker(prints, BODY, Style(), times)
    support = walker.support(np.tile(0.05 * UP, (len(times), 1)), walker.ankles + 0.03 * UP)
    best = centre_of_mass.optimise(walker.centre, support, 30)
    least, random = centre_of_mass.energy(best, support), np.random.default_rng(0)
    assert least < 0.5 * centre_of_mass.energy(walker.centre, support)
    for _ in range(20):
        wave = np.sin(np.outer(times, random.uniform(3, 15, 3)) + random.uniform(0, 6, 3))
        assert centre_of_mass.energy(best + 0.02 * wave, support) > least


@given(st.floats(-4, 4), st.floats(-4, 4))
def test_free_fall_needs_no_force(forward, upward):
    times = np.arange(40) / 60
    walker = Walker(laid(Gait.WALK), BODY, Style(), times)
    support = walker.support(np.zeros((40, 3)), walker.ankles)
    support.airborne[:] = True
    path = np.outer(times, (forward, 0, upward)) - np.outer(times**2, GRAVITY / 2 * UP)
    assert np.abs(centre_of_mass.unbalanced_force(path, support)[0]).max() < 1e-6


@given(st.floats(0.3, 4))
def test_time_scales_with_the_root_of_size(scale):
    other = figures.character(figures.skeleton(scale=scale))
    small, large = laid(Gait.RUN, 9), laid(Gait.RUN, 9 * scale, body=other)
    assert np.allclose(large.land, small.land * np.sqrt(scale), rtol=1e-3)


@given(gaits, st.integers(3, 6), st.floats(0.7, 1.6))
def test_landing_on_time_keeps_the_order_and_the_later_pace(gait, row, stretch):
    prints = laid(gait, 9)
    moved = timing.land_at(prints, row, prints.land[row] * stretch)
    assert moved.land[row] == pytest.approx(prints.land[row] * stretch)
    assert np.allclose(np.diff(moved.land[row:]), np.diff(prints.land[row:]))
    assert (np.diff(moved.land) >= 0).all() and (moved.lift > moved.land).all()
    assert np.array_equal(moved.gaits_from_timing(), prints.gaits_from_timing())
