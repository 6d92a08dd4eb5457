"""Name the floaters that come with moorsense, without the cost of loading any."""

from pathlib import Path

from ruamel.yaml import YAML

BUILT_INS = Path(__file__).parent / "builtin"


def built_in_floaters() -> list[str]:
    """List the floaters that come with moorsense.

    Returns
    -------
    list of str
        The names that `load_floater` accepts in place of a file.
    """
    return sorted(path.stem for path in BUILT_INS.glob("*.yaml"))


def about(name: str) -> str:
    """Return what a built-in floater's file says that it is."""
    return str(YAML(typ="safe", pure=True).load(BUILT_INS / f"{name}.yaml")["about"])
