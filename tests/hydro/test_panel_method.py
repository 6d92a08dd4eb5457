import capytaine
import numpy as np
import pytest
import xarray as xr
from capytaine.post_pro.mean_drift_force import far_field_mean_drift_force
from scipy import special

from moorsense import build_floater, linear_response, load_floater
from moorsense.hydro.cache import cache_folder, load_coefficients, save_coefficients
from moorsense.hydro.hull import Box, Cylinder, Hull
from moorsense.hydro.meshing import hull_panels
from moorsense.hydro.panel_method import _body, solve_hull
from moorsense.hydro.radiation import radiation_memory
from moorsense.ocean.water import Water


@pytest.mark.parametrize(("draft", "depth", "ka"), [(20, 500, [1, 1.5, 2.405, 3.832]), (4.95, 5, [0.6, 1, 1.5])])
def test_a_fixed_column_against_the_closed_forms_of_maccamy_fuchs_and_havelock(draft, depth, ka):
    """In waves too short to reach its foot, or standing just clear of the seabed.

    Its first irregular frequencies are at ka = 2.405 and 3.832.
    """
    ka, radius, water = np.array(ka), 5, Water(depth=depth)
    panels = hull_panels(Hull(cylinders=[Cylinder(ends=[(0, 0, -draft), (0, 0, 1)], diameter=10)], panel_size=0.7))
    weight, k = water.density * water.gravity, ka / radius
    hull = solve_hull(panels, water, frequency=np.sqrt(9.81 * k * np.tanh(k * depth)), on_progress=id)
    force = 4 * weight * np.tanh(k * depth) / k**2 / special.h2vp(1, ka)
    kh, n = np.minimum(k * depth, 50), np.arange(30)[:, np.newaxis]
    terms = (1 - n * (n + 1) / ka**2) ** 2 / np.abs(special.h1vp(n, ka) * special.h1vp(n + 1, ka)) ** 2
    drift = 4 * weight * radius / (np.pi**2 * ka**3) * terms.sum(axis=0) * (1 + 2 * kh / np.sinh(2 * kh))
    at_30_deg = np.array([3**0.5 / 2, 0.5])
    pushed = hull.drift_form.mean_drift(0 * hull.excitation.values)[:, 6, :2]
    errors = [
        np.abs(ours / np.outer(exact, at_30_deg) - 1).max()
        for ours, exact in ((hull.excitation.values[:, 6, :2], force), (pushed, drift))
    ]
    print(f"\nA column in {depth} m: force within {100 * errors[0]:.1f} %, mean drift within {100 * errors[1]:.1f} %")
    assert max(errors) < 0.05  # flat panels a twelfth of the shortest wave wide


def test_the_drift_of_a_moving_hull_is_capytaines_own(tmp_path):
    """Another code's sum over the same far field, for arbitrary motions of a lopsided hull in deep water."""
    panels, water = (
        hull_panels(Hull(boxes=[Box(centre=(3, 2, 0), size=(20, 10, 8), turned=0.3)], panel_size=4)),
        Water(depth=1000),
    )
    frequency, motions = np.array([0.7, 0.9, 1.1]), np.exp(1j * np.arange(6)) * [1, 1, 1, 0.1, 0.1, 0.1]
    hull = solve_hull(panels, water, frequency=frequency, on_progress=id)
    ours = hull.drift_form.mean_drift(motions + 0 * hull.excitation.values)[:, 8, [0, 1, 5]]
    save_coefficients(hull, tmp_path / "hull.npz")
    stored = load_coefficients(tmp_path / "hull.npz")
    np.testing.assert_allclose(stored.excitation.values, hull.excitation.values, rtol=1e-6)  # and nothing is mirrored
    body = _body(panels)
    axes = {"omega": frequency, "wave_direction": np.radians([40]), "radiating_dof": list(body.dofs)}
    problems = xr.Dataset(coords=axes | {"theta": np.radians(np.arange(-2, 363)), "water_depth": np.inf, "rho": 1025.0})
    results = capytaine.BEMSolver().fill_dataset(problems, body, hydrostatics=False, progress_bar=False)
    theirs = far_field_mean_drift_force(xr.DataArray(np.tile(motions.conj(), (3, 1, 1)), axes), results)
    np.testing.assert_allclose(ours, theirs.to_array().values.squeeze().real.T, rtol=2e-3)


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
