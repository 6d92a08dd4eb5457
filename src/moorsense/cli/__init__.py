"""The command line.

Commands reach their work through the package's lazy exports, or import it when they run, so that --help answers at
once. Nothing at the top of a module here may import NumPy.
"""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from moorsense import __version__
from moorsense.cli import assess, failure, floater, monitor, outlook, records, seastate, simulate, study, tension
from moorsense.cli.display import logged_notes, startup_notice
from moorsense.cli.signatures import add_commands, add_group, option
from moorsense.cli.warming import warming
from moorsense.errors import InputError, naming_flags

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
add_commands(app, assess.demo, assess.assess, monitor.monitor, outlook.outlook, records.inspect, records.fuse)
add_commands(app, simulate.simulate, simulate.campaign)
add_group(app, floater, floater.list_, floater.init, floater.build, floater.show)
add_group(app, failure, failure.fit, failure.evaluate)
add_group(app, study, study.skewness, study.seastate)
add_group(app, tension, tension.predict, tension.calibrate, tension.fit, tension.evaluate)
add_group(app, seastate, seastate.predict, seastate.fit, seastate.evaluate)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


_Version = Annotated[bool, option("Print the version and exit.", "", "--version", callback=_print_version)]


@app.callback()
def _root(version: _Version = False) -> None:
    """Estimate mooring-line tension, sea state, fatigue and line failure from a floating platform's motion.

    Start with: moorsense demo -o demo
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command line on `arguments`, or else on `sys.argv`. Unusable input ends it with exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with startup_notice(), logged_notes(), naming_flags():
            app(arguments, prog_name="moorsense")
    except (InputError, OSError) as error:
        print(f"moorsense: {error}", file=sys.stderr)
        sys.exit(2)


class _WithoutDaskArrays:
    """An import hook that hides Dask's arrays. Nothing here uses them, and xarray would take 0.5 s to import them."""

    def find_spec(self, name: str, *_: object) -> None:
        """Refuse that one module, and leave all others to the usual finders."""
        if name == "dask.array":
            raise ModuleNotFoundError(name=name)


def run() -> None:
    """Run the command line as a process of its own, which may then spare itself what only costs time.

    The garbage collector would pass again and again over the objects that the imports make, and once more at the exit.
    Only the panel method has matrices so large that more threads help with them. Elsewhere they wait for each other.
    """
    if sys.argv[1:3] != ["floater", "build"]:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.meta_path.insert(0, _WithoutDaskArrays())
    gc.set_threshold(100_000)
    try:
        with warming("".join(sys.argv[1:2])):
            main()
    finally:
        gc.freeze()
