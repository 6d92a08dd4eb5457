from typing import Annotated

import typer

from moorsense.cli.display import print_table

app = typer.Typer(no_args_is_help=True, help="Built-in floaters and your own.")


@app.command("list")
def list_built_ins() -> None:
    """List the built-in floaters.

    Example: moorsense floater list
    """
    from moorsense.floater.loading import built_in_floaters, load_floater

    print_table(("name", "about"), ((name, load_floater(name).about) for name in built_in_floaters()), text_columns=2)


@app.command()
def show(floater: Annotated[str, typer.Argument(help="A built-in name, a YAML file or a MoorDyn file.")]) -> None:
    """Show what was understood of a floater, and its lines' tensions at rest.

    Example: moorsense floater show volturnus-s
    """
    from moorsense.floater.loading import load_floater
    from moorsense.mooring.catenary import tensions_at_rest

    loaded = load_floater(floater)
    mooring = loaded.mooring

    def point(coordinates: tuple[float, ...]) -> str:
        return ", ".join(f"{value:g}" for value in coordinates)

    turret = f", turret at {point(mooring.turret)} m" if mooring.turret else ""
    print(f"{loaded.name}: {mooring.water.depth:g} m of water{turret}\n")
    print_table(
        ("line", "fairlead [m]", "anchor [m]", "segments from anchor [m]", "elements", "fairlead [kN]", "anchor [kN]"),
        (
            (
                str(number),
                point(line.fairlead),
                point(line.anchor),
                " + ".join(f"{segment.length:g}" for segment in line.segments_from_anchor),
                str(sum(line.element_counts)),
                f"{tension[-1, 1] / 1e3:.5g}",
                f"{tension[0, 0] / 1e3:.5g}",
            )
            for number, (line, tension) in enumerate(zip(mooring.lines, tensions_at_rest(mooring), strict=True), 1)
        ),
        text_columns=4,
    )
