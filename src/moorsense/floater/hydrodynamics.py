"""Find a floater's hydrodynamic coefficients: imported, shipped, cached, or computed now."""

import hashlib
import json
from functools import partial
from pathlib import Path

from moorsense.errors import InputError, concerning
from moorsense.files import check_input, sha256
from moorsense.floater.description import Floater
from moorsense.floater.importers.orcaflex.model import read_coefficients
from moorsense.floater.importers.orcaflex.text_file import YAML_SUFFIXES
from moorsense.hydro.cache import FORMAT_VERSION, cache_folder, load_coefficients, save_coefficients
from moorsense.hydro.coefficient_table import read_coefficient_table
from moorsense.hydro.coefficients import Coefficients
from moorsense.hydro.hull import Hull
from moorsense.hydro.meshing import MAX_MESH_BYTES, hull_panels, require_capytaine
from moorsense.hydro.wamit import SUFFIXES, file_of, read_wamit
from moorsense.ocean.water import Water
from moorsense.progress import Progress, silent

_SHIPPED = Path(__file__).parent / "builtin" / "coefficients"


def input_files(floater: Floater) -> list[Path]:
    """List the files that a floater's description refers to: WAMIT's, the tables and the mesh."""
    wamit, mesh = floater.hydrodynamics.wamit, floater.hull.mesh if floater.hull else None
    imported = [file_of(wamit.root, suffix) for suffix in SUFFIXES] if wamit and wamit.root else []
    named = (*imported, floater.hydrodynamics.table, floater.raos, mesh.path if mesh else None)
    return [path for path in named if isinstance(path, Path)]


def content_hashes(floater: Floater) -> list[str]:
    """Return the SHA-256 of each of those files that exists."""
    return [sha256(path) for path in input_files(floater) if path.is_file()]


def _file_name(hull: Hull, water: Water) -> str:
    """Return the name of a hull's cached coefficients: a hash of its shape and the water."""
    shape = hull.model_dump(mode="json", exclude_defaults=True)
    if hull.mesh:
        with concerning(hull.mesh.path):
            check_input(hull.mesh.path, max_bytes=MAX_MESH_BYTES)
        shape["mesh"]["path"] = sha256(hull.mesh.path)
    inputs = json.dumps([FORMAT_VERSION, shape, water.model_dump()], sort_keys=True)
    return f"{hashlib.sha256(inputs.encode()).hexdigest()[:20]}.npz"


def has_coefficients(floater: Floater) -> bool:
    """Tell whether a floater's coefficients are imported, shipped or cached, so that `build_floater` solves nothing."""
    wamit = floater.hydrodynamics.wamit
    if floater.body is None:
        return False
    if (wamit and wamit.root) or floater.hydrodynamics.table:
        return True
    if floater.hull is None:
        return False
    try:
        name = _file_name(floater.hull, floater.mooring.water)
    except InputError:  # its mesh cannot be read
        return False
    return any(load_coefficients(folder / name) for folder in (_SHIPPED, cache_folder()))


def build_floater(floater: Floater, *, force: bool = False, progress: Progress = silent) -> Coefficients:
    """Return a floater's hydrodynamic coefficients, and run the panel method if they are not yet known.

    Parameters
    ----------
    floater : Floater
        A floater with a `body`, and with a `hull` or imported `hydrodynamics`.
    force : bool
        Whether to compute a hull's coefficients again even though they are shipped or cached.
    progress : callable
        Called with the name of the job and the share of it that is done.

    Returns
    -------
    Coefficients
        The added mass, damping, excitation, hydrostatics and drift, in SI units about the origin.
    """
    body, hull, water, wamit = floater.body, floater.hull, floater.mooring.water, floater.hydrodynamics.wamit
    if body is None:
        raise InputError(
            f"{floater.name} has no body. Add 'body', and 'hull' or 'hydrodynamics', in a YAML file: "
            "`moorsense floater init` writes one to edit"
        )
    if wamit and wamit.root:
        includes_weight = wamit.hst_weight == "included"
        return read_wamit(wamit.root, water=water, length_scale=wamit.length_scale, includes_weight=includes_weight)
    if table := floater.hydrodynamics.table:
        return (
            read_coefficients(table) if table.suffix.lower() in YAML_SUFFIXES else read_coefficient_table(table, water)
        )
    if hull is None:
        raise InputError(f"{floater.name} needs a 'hull', or a WAMIT root or a table under 'hydrodynamics'")
    name = _file_name(hull, water)
    for folder in () if force else (_SHIPPED, cache_folder()):
        if stored := load_coefficients(folder / name):
            return stored
    require_capytaine()
    cache_folder().mkdir(parents=True, exist_ok=True)  # to fail before the work, not after it
    job = f"Panel method, {floater.name}" + (f" at {body.draft:g} m" if body.draft else "")
    progress(job, 0)
    from moorsense.hydro.panel_method import solve_hull

    with concerning(floater.name):
        solved = solve_hull(hull_panels(hull), water, on_progress=partial(progress, job))
        save_coefficients(solved, cache_folder() / name)
    stored = load_coefficients(cache_folder() / name)  # so that the first run equals the later ones
    assert stored
    return stored
