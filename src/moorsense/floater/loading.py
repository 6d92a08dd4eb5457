"""Find a floater by its built-in name or its file."""

from pathlib import Path

from moorsense.errors import InputError, concerning
from moorsense.files import check_input, read_text
from moorsense.floater.description import Floater
from moorsense.floater.yaml_file import parse_yaml
from moorsense.mooring.limits import check_at_rest
from moorsense.mooring.moordyn_file import parse_moordyn

MAX_BYTES = 1_000_000
_BUILT_INS = Path(__file__).parent / "builtin"


def built_in_floaters() -> list[str]:
    return sorted(path.stem for path in _BUILT_INS.glob("*.yaml"))


def load_floater(source: Path | str) -> Floater:
    """Load a built-in by name, a YAML file, or a MoorDyn input file, and check it at rest."""
    built_in = str(source).lower() in built_in_floaters() and not Path(source).is_file()
    path = _BUILT_INS / f"{str(source).lower()}.yaml" if built_in else Path(source)
    with concerning(source):
        if not path.exists():
            raise InputError(f"no such file, and not a built-in floater ({', '.join(built_in_floaters())})")
        check_input(path, max_bytes=MAX_BYTES)
        if path.suffix.lower() in (".yaml", ".yml"):
            floater = parse_yaml(read_text(path), default_name=path.stem)
        else:
            floater = Floater(name=path.stem, mooring=parse_moordyn(read_text(path)))
        check_at_rest(floater.mooring)
    return floater
