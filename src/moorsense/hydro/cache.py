"""The cache of computed coefficients: a file for each hull, under the hash of what it was computed from."""

import os
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from moorsense.hydro.coefficients import MIRROR, Coefficients, DriftForm, Transfer
from moorsense.outputs import written_whole

FORMAT_VERSION = 1
"""The version that goes into the hash. Raise it with any change to the meshes, the method or the layout."""


def cache_folder() -> Path:
    """Return the folder in MOORSENSE_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("MOORSENSE_CACHE") or user_cache_path("moorsense"))


def save_coefficients(coefficients: Coefficients, path: Path) -> None:
    """Write the panel method's coefficients to an .npz file, in single precision."""
    assert coefficients.drift_form
    with written_whole(path) as draft:
        np.savez_compressed(
            draft,
            format=FORMAT_VERSION,
            frequency=coefficients.frequency,
            direction=coefficients.excitation.direction,
            added_mass=coefficients.added_mass.astype(np.float32),
            damping=coefficients.damping.astype(np.float32),
            excitation=coefficients.excitation.values.astype(np.complex64),
            drift_linear=coefficients.drift_form.linear.astype(np.complex64),
            drift_quadratic=coefficients.drift_form.quadratic.astype(np.complex64),
            stiffness=coefficients.stiffness,
            buoyancy=np.array([coefficients.volume, *(coefficients.centre_of_buoyancy or ())]),
        )


def load_coefficients(path: Path) -> Coefficients | None:
    """Read cached coefficients. Return None if the file is absent or damaged, since they can be computed again."""
    try:
        return _loaded(path, path.stat().st_mtime_ns, path.stat().st_size)
    except OSError:
        return None


@lru_cache(maxsize=4)
def _loaded(path: Path, *_version: int) -> Coefficients | None:
    try:
        with np.load(path) as archive:
            file = dict(archive)
        axes, (volume, x, y) = (file["frequency"], file["direction"]), file["buoyancy"].tolist()
        linear = Transfer.of(*axes, file["drift_linear"].astype(complex)).mirrored(np.outer([*MIRROR, 1], MIRROR))
        return Coefficients(
            frequency=file["frequency"],
            added_mass=file["added_mass"].astype(float),
            damping=file["damping"].astype(float),
            excitation=Transfer.of(*axes, file["excitation"].astype(complex)).mirrored(),
            drift_form=DriftForm(linear=linear.values, quadratic=file["drift_quadratic"].astype(complex)),
            stiffness=file["stiffness"],
            volume=volume,
            centre_of_buoyancy=(x, y),
        )
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        return None
