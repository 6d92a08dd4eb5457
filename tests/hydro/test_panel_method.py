import numpy as np
import pytest
from scipy import special

from moorsense import build_floater, linear_response, load_floater
from moorsense.hydro.cache import cache_folder
from moorsense.hydro.hull import Cylinder, Hull
from moorsense.hydro.meshing import hull_panels
from moorsense.hydro.panel_method import solve_hull
from moorsense.hydro.radiation import radiation_memory
from moorsense.ocean.water import Water, wavenumber


def test_a_fixed_column_against_the_closed_forms_of_maccamy_fuchs_and_havelock():
    """Waves this short do not reach its foot. The last is at its first irregular frequency in surge, J1(ka) = 0."""
    ka, radius, water = np.array([1.0, 1.5, 2.405, 3.832]), 5, Water(depth=500)
    panels = hull_panels(Hull(cylinders=[Cylinder(ends=[(0, 0, -20), (0, 0, 1)], diameter=10)], panel_size=0.7))
    frequency, nothing = np.sqrt(9.81 * ka / radius), np.zeros((6, 6))
    hull = solve_hull(
        panels,
        water,
        mass=1e15 * np.eye(6),
        damping=nothing,
        weight_stiffness=nothing,
        frequency=frequency,
        on_progress=id,
    )
    weight, k = water.density * water.gravity, wavenumber(frequency, water)
    force = 4 * weight / k**2 / special.h2vp(1, ka)
    n = np.arange(30)[:, np.newaxis]
    terms = (1 - n * (n + 1) / ka**2) ** 2 / np.abs(special.h1vp(n, ka) * special.h1vp(n + 1, ka)) ** 2
    drift = 4 * weight * radius / (np.pi**2 * ka**3) * terms.sum(axis=0)
    towards = np.radians([30] * len(ka))
    ours, pushed = hull.wave_load(frequency, towards)[:, 0], hull.drift.at(frequency, towards)[:, :2]
    errors = np.abs(ours / force / np.cos(towards) - 1), pushed / np.outer(drift, [3**0.5 / 2, 0.5]) - 1
    print(
        f"\nFixed column: force {(100 * errors[0]).round(1)} %, mean drift {(100 * errors[1][:, 0]).round(1)} %"
    )
    assert max(np.abs(error).max() for error in errors) < 0.05  # flat panels a twelfth of the shortest wave wide


@pytest.mark.parametrize(
    ("name", "draft"), [("volturnus-s", 20), ("semisub", 17.5), *(("fpso", d) for d in (21, 15, 9))]
)
def test_the_shipped_memory_decays_and_gives_back_added_mass_and_damping(name, draft, monkeypatch):
    monkeypatch.delattr("moorsense.hydro.panel_method.solve_hull")  # so that the coefficients must be shipped
    hull = build_floater(load_floater(name, draft=draft))
    memory, band = radiation_memory(hull, 0.4), hull.frequency[hull.frequency < 1.25]
    kernel = np.abs(np.diagonal(memory.weights, axis1=1, axis2=2))
    assert (kernel[int(120 / 0.4) :].max(axis=0, initial=0) < 0.01 * kernel.max(axis=0)).all()
    for ours, given in zip(memory.radiation(band), hull.radiation(band), strict=True):
        ours, given = (np.diagonal(values, axis1=1, axis2=2) for values in (ours, given))
        assert (np.abs(ours - given).max(axis=0) < 0.05 * given.max(axis=0)).all()


def test_a_new_hull_is_built_once_and_again_if_its_cache_is_damaged(run, tmp_path):
    run("floater", "init", "-o", path := tmp_path / "spar.yaml")
    path.write_text(path.read_text().replace("  cylinders:", "  panel_size: 7 m\n  cylinders:"))
    assert "Panel method" in run("floater", "build", path)[2]
    assert "Panel method" not in run("floater", "build", path)[2]
    (stored,) = cache_folder().iterdir()
    stored.write_bytes(stored.read_bytes()[:999])
    # Closed form: a spar heaves like a column of water of its draft, plus half a disc's added mass.
    period = 2 * np.pi * np.sqrt((60 + 4 * 16 / (6 * np.pi)) / 9.81)
    assert linear_response(load_floater(path)).natural_periods["heave"] == pytest.approx(period, rel=0.03)
    assert run("floater", "init", "-o", path)[0] == 2
