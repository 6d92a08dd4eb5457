"""Load a floater by its built-in name or from its file, and write floater files."""

import logging
from pathlib import Path

from moorsense.errors import InputError, concerning
from moorsense.files import check_input, read_text
from moorsense.floater.built_ins import BUILT_INS, built_in_floaters
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.floater.importers.moordyn import parse_moordyn
from moorsense.floater.importers.openfast.deck import read_deck
from moorsense.floater.importers.orcaflex.model import read_orcaflex
from moorsense.floater.importers.orcaflex.text_file import MAX_MODEL_BYTES, YAML_SUFFIXES, is_orcaflex
from moorsense.floater.yaml_file import as_yaml, parse_yaml
from moorsense.mooring.limits import check_at_rest
from moorsense.mooring.pretension import with_measured_pretensions
from moorsense.outputs import written_whole

MAX_BYTES = 1_000_000
"""The largest floater file [bytes]. This project's own limit, to bound memory and time."""
_log = logging.getLogger(__name__)


def _with_wamit(floater: Floater, root: Path) -> Floater:
    if (wamit := floater.hydrodynamics.wamit) is None:
        raise InputError(
            "WAMIT's files hold neither their length scale nor whether the .hst includes weight. Say both in the "
            "floater's file, as in hydrodynamics: {wamit: {length_scale: 1 m, hst_weight: excluded}}"
        )
    imported = {"wamit": wamit.model_copy(update={"root": root}), "table": None}
    return floater.model_copy(update={"hydrodynamics": floater.hydrodynamics.model_copy(update=imported)})


def check_floater_name(path: Path) -> None:
    """Refuse a name for a floater file that does not end in .yaml or .yml."""
    if path.suffix.lower() not in YAML_SUFFIXES:
        raise InputError(f"{path}: a floater file's name ends in {' or '.join(YAML_SUFFIXES)}")


def write_floater(floater: Floater, path: Path | str) -> None:
    """Write a floater file, whole or not at all.

    Parameters
    ----------
    floater : Floater
        The description, such as the one that `calibrate` found.
    path : Path or str
        The file to write or replace. Its name ends in .yaml or .yml.
    """
    path = Path(path)
    check_floater_name(path)
    with written_whole(path) as draft:
        draft.write_text(as_yaml(floater, path), encoding="utf-8")


def _at_a_known_draft(floater: Floater, draft: float) -> Floater:
    """Return the floater at a draft [m] that the user has stated, so that the draft adds no uncertainty."""
    floater = at_draft(floater, draft)
    if len(floater.drafts) == 1 or floater.sensors.unlogged.draft is not None:
        return floater
    unlogged = floater.sensors.unlogged.model_copy(update={"draft": 0.0})
    return floater.model_copy(update={"sensors": floater.sensors.model_copy(update={"unlogged": unlogged})})


def init_floater(path: Path | str, *, like: str | None = None) -> None:
    """Write a floater file to edit. An existing file is never replaced.

    Parameters
    ----------
    path : Path or str
        The new file. Its name ends in .yaml or .yml.
    like : str, optional
        A built-in's name, or any file that `load_floater` reads, to copy. By default a commented template is written.
        A copy of a built-in stands for a real platform, so it has the usual model uncertainty, which a built-in lacks.
    """
    path = Path(path)
    if path.exists():
        raise InputError(f"{path}: the file exists already. Choose another name")
    check_floater_name(path)
    if like is not None and like.lower() not in built_in_floaters():
        write_floater(load_floater(like).model_copy(update={"name": path.stem}), path)
        return
    source = BUILT_INS / f"{like.lower()}.yaml" if like else Path(__file__).parent / "template.yaml"
    with written_whole(path) as draft:
        rows = source.read_bytes().splitlines(keepends=True)
        draft.write_bytes(b"".join(row for row in rows if not row.startswith(b"tolerance: {mean: 0,")))


def _imported(path: Path) -> Floater:
    """Load a floater file, or import another program's model and say what was assumed for it."""
    check_input(path, max_bytes=MAX_MODEL_BYTES)
    text, suffix = read_text(path), path.suffix.lower()
    if suffix in YAML_SUFFIXES and is_orcaflex(text):
        floater = read_orcaflex(path)
    else:
        check_input(path, max_bytes=MAX_BYTES)
        if suffix in YAML_SUFFIXES:
            return parse_yaml(text, path)
        if suffix == ".fst":
            floater = read_deck(path)
        else:
            mooring, assumed = parse_moordyn(text, path.parent)
            floater = Floater(name=path.stem, mooring=mooring, assumed=tuple(assumed))
    for note in floater.assumed:
        _log.warning("%s: %s.", path.name if floater.taken else path, note)
    return floater


def load_floater(source: Path | str, *, draft: float | None = None, hydro: Path | str | None = None) -> Floater:
    """Load a floater, and check that its lines reach their fairleads at rest.

    Parameters
    ----------
    source : Path or str
        The name of a built-in floater, a floater file, a MoorDyn input file, an OpenFAST .fst or an OrcaFlex .yml.
    draft : float, optional
        One of the drafts [m] that the floater describes. By default it is at its main draft.
    hydro : Path or str, optional
        The root of WAMIT files that give its hydrodynamic coefficients.

    Returns
    -------
    Floater
        The description, in SI units.

    Raises
    ------
    InputError
        If the file cannot be read or describes what is not supported. The message names the field.
    """
    with concerning(source):
        path = Path(source)
        if str(source).lower() in built_in_floaters() and not path.is_file():
            path = BUILT_INS / f"{str(source).lower()}.yaml"
        elif not path.exists():
            raise InputError(f"no such file, and not a built-in floater ({', '.join(built_in_floaters())})")
        floater = _imported(path)
        if any(line.pretension for line in floater.mooring.lines):
            floater = floater.model_copy(update={"mooring": with_measured_pretensions(floater.mooring)})
        floater = floater if draft is None else _at_a_known_draft(floater, draft)
        check_at_rest(floater.mooring)
        return floater if hydro is None else _with_wamit(floater, Path(hydro))
