"""List the built-in floaters, and describe and check your own."""

import math
from pathlib import Path
from typing import Annotated

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_table, print_tables, progress_bars
from moorsense.cli.signatures import option, output_option

_PAGE = "The page of plots to write. The default is NAME.floater.html."


def list_() -> None:
    """List the built-in floaters.

    Example: moorsense floater list
    """
    from moorsense.floater.built_ins import about, built_in_floaters

    print_table(("name", "about"), ((name, about(name)) for name in built_in_floaters()), text_columns=2)


def init(
    output: Annotated[Path, output_option("The floater file to write.", "OUT.yaml")] = Path("floater.yaml"),
    like: Annotated[
        str | None, option("Start from this built-in floater, or from another program's model.", "FLOATER")
    ] = None,
) -> None:
    """Write a commented floater file for you to edit.

    Example: moorsense floater init -o my.yaml
    """
    moorsense.init_floater(output, like=like)
    print(f"Wrote {output}. Edit it, then check it with: moorsense floater show {output}")


def build(
    floater: options.FloaterArgument,
    force: Annotated[bool, option("Compute the coefficients even if they are cached.", "", "--force")] = False,
) -> None:
    """Compute a hull's hydrodynamic coefficients at each of its drafts, and cache them.

    Example: moorsense floater build my.yaml
    """
    loaded = moorsense.load_floater(floater)
    others = [moorsense.load_floater(floater, draft=draft) for draft in loaded.drafts[1:] if loaded.hull]
    with progress_bars() as progress:
        built = [(one, moorsense.build_floater(one, force=force, progress=progress)) for one in (loaded, *others)]
    for one, coefficients in built:
        periods, directions = math.tau / coefficients.excitation.frequency, coefficients.excitation.direction
        name = f"{one.name} at {one.drafts[0]:g} m" if one.drafts else one.name
        span = f"from {periods[-1]:.3g} to {periods[0]:.3g} s"
        print(f"{name} is ready: {len(periods)} periods {span}, and {len(directions)} directions.")


def show(
    floater: options.FloaterArgument,
    output: Annotated[Path | None, output_option(_PAGE, "OUT.html")] = None,
    hydro: options.Hydro = None,
    draft: options.Draft = None,
) -> None:
    """Print a floater's pretensions and natural periods, and plot its hull, mooring and RAOs.

    Example: moorsense floater show volturnus-s
    """
    loaded = moorsense.load_floater(floater, draft=draft, hydro=hydro)
    output = output or Path(f"{Path(floater).stem}.floater.html")
    options.check_outputs(output, inputs=[floater], floater=loaded)
    with progress_bars() as progress:
        tables = moorsense.write_floater_report(loaded, output, progress=progress)
    print_tables(tables)
    print(f"The plots are in {output}.")
