"""The commands that simulate a moored floater: in one run, or in a campaign of many sea states."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import print_statistics, progress_bars
from moorsense.cli.signatures import option, output_option
from moorsense.errors import InputError

_SWELL_FORM = "HS,TP,FROM[,GAMMA[,SPREADING]]"
_SPREADING = "The exponent s of cos-2s directional spreading. Without it, the sea is long-crested."
_CUTOFFS = "The frequency band [rad/s] of the JONSWAP sea. The default is 0.4 to 4 times the peak frequency."
_DURATION = "The time to simulate. With --elevation, the default is the whole record."
_STEP = "The time between output rows. The default is 0.2 s, or the step of --elevation."
_INITIAL = "Start from equilibrium after a lead-in, or abruptly from zero displacement."
_RELEASE = "Start with a motion displaced by this much [m or deg], for a free-decay test."
_LISTED_RUNS = 5
"""The most failed runs, and runs with warnings, to print. Five show a pattern and fit on a screen."""
_COUNT = "The number of runs. The default is one for each row of the table, or 100 for campos."
_STORED_STEP = "The time between stored rows. The default is 1 s, or 0.2 s with dynamic lines."
_MOORING = "The model of the lines. Only dynamic lines have their tension stored."
_PHASES = "Give each run its own wave phases, or share them. Shared phases flatter any model trained on the runs."
_DRAFTS = "A draft to simulate. Repeat for several, which the runs take in turn."


def _bearing(flag: str, degrees: float | None) -> float:
    """Check a compass bearing [deg], and return it in rad."""
    if degrees is None:
        raise InputError(f"give {flag}, as a compass bearing in degrees")
    if not abs(degrees) <= 360:
        raise InputError(f"{flag} is a compass bearing from 0 to 360 deg, not {degrees:g}")
    return math.radians(degrees)


def _swell(text: str) -> "moorsense.SeaState":
    hs, tp, bearing, *shape = options.numbers("--swell", _SWELL_FORM, text, 3, 5)
    extra = dict(zip(("gamma", "spreading"), shape, strict=False))
    return moorsense.SeaState(hs=hs, tp=tp, wave_from=_bearing("--swell's FROM", bearing), **extra)


def _line_breaks(texts: list[str] | None) -> dict[int, float]:
    breaks = [options.numbers("--break-line", "N@S, a line and a time", text, 2, separator="@") for text in texts or ()]
    if any(not line.is_integer() for line, _ in breaks) or len({line for line, _ in breaks}) < len(breaks):
        raise InputError("--break-line takes each line's number once, as N@S")
    return {int(line): time for line, time in breaks}


def _release(texts: list[str] | None) -> dict[str, float]:
    """Parse --release, from m and deg to m and rad."""
    from moorsense.records.channels import MOTIONS, quantity

    return {
        name: options.numbers("--release", "MOTION=NUMBER, in m or deg", text, 1)[0]
        * (quantity(name).si_per_file_unit if name in MOTIONS else 1)
        for name, text in options.pairs("--release", texts).items()
    }


def simulate(
    floater: options.FloaterArgument,
    output: options.Table,
    reading: options.WaveReading,
    hs: Annotated[float | None, option("The significant wave height of a JONSWAP sea. 0 is still water.", "M")] = None,
    tp: Annotated[float | None, option("The peak period of the JONSWAP sea.", "S")] = None,
    gamma: Annotated[float | None, option("The JONSWAP peak enhancement factor. The default is 3.3.", "G")] = None,
    spreading: Annotated[float | None, option(_SPREADING, "S")] = None,
    cutoffs: Annotated[str | None, option(_CUTOFFS, "LOW,HIGH")] = None,
    regular: Annotated[str | None, option("Use regular waves of this height [m] and period [s].", "H,T")] = None,
    elevation: Annotated[Path | None, option("Use this record of the wave elevation at the origin.", "RECORD")] = None,
    wave_from: Annotated[float | None, option("The compass bearing that the waves come from.", "DEG")] = None,
    swell: Annotated[list[str] | None, option("Add a further JONSWAP sea. Repeat for several.", _SWELL_FORM)] = None,
    wind: Annotated[float | None, option("The hourly mean wind speed, 10 m above the water.", "M/S")] = None,
    wind_from: Annotated[float | None, option("The compass bearing that the wind comes from.", "DEG")] = None,
    gusts: Annotated[Literal["npd", "none"], option("The gust spectrum: NPD, or none for a steady wind.")] = "npd",
    current: Annotated[float | None, option("The current speed at the surface.", "M/S")] = None,
    current_to: options.CurrentTo = None,
    current_exponent: options.CurrentExponent = None,
    duration: Annotated[float | None, option(_DURATION, "S")] = None,
    step: Annotated[float | None, option(_STEP, "S")] = None,
    seed: Annotated[int, option("The same seed and duration give the same waves and gusts.")] = 0,
    mooring: Annotated[Literal["dynamic", "quasi-static"], option("The model of the lines.")] = "dynamic",
    waves_on_lines: Annotated[bool, option("Let dynamic lines feel the waves, as well as the current.")] = True,
    drift: options.Drift = None,
    initial: Annotated[Literal["equilibrium", "zero"], option(_INITIAL)] = "equilibrium",
    release: Annotated[list[str] | None, option(_RELEASE, "MOTION=VALUE")] = None,
    break_line: Annotated[list[str] | None, option("Break line N at its fairlead at the time S.", "N@S")] = None,
    shutdown: Annotated[float | None, option("Stop the rotor at this time.", "S")] = None,
    log: Annotated[Path | None, option("Also write what the floater's sensors would log.", "OUT.csv")] = None,
    hydro: options.Hydro = None,
    draft: options.Draft = None,
) -> None:
    """Simulate a moored floater in waves, wind and current.

    Example: moorsense simulate semisub --hs 7.5 --tp 11.7 --wave-from 0 --duration 10800 -o storm.csv
    """
    from moorsense.ocean.conditions import Current, RecordedWaves, RegularWaves, SeaState, Waves, Wind
    from moorsense.records.writing import check_table_name
    from moorsense.sensors.readings import check_sensors

    band = options.numbers("--cutoffs", "LOW,HIGH in rad/s", cutoffs, 2) if cutoffs else None
    spectrum = {"tp": tp, "gamma": gamma, "spreading": spreading, "cutoffs": band}
    spectrum = {name: value for name, value in spectrum.items() if value is not None}
    if sum(kind is not None for kind in (hs, regular, elevation)) > 1:
        raise InputError("give only one of --hs, --regular and --elevation")
    if (hs is None and spectrum) or (hs and tp is None):
        raise InputError("--hs and --tp go together, and --gamma, --spreading and --cutoffs need them")
    if hs is None and wave_from is not None and not (regular or elevation):
        raise InputError("--wave-from needs waves: --hs and --tp, --regular or --elevation")
    if (wind is None and wind_from is not None) or (current is None and (current_to, current_exponent) != (None, None)):
        raise InputError("--wind-from needs --wind, and --current-to needs --current, as does --current-exponent")
    loaded = moorsense.load_floater(floater, draft=draft, hydro=hydro)
    for path in filter(None, (output, log)):
        check_table_name(path)
    options.check_outputs(output, log, inputs=[floater, elevation], floater=loaded)
    if log:
        check_sensors(loaded.sensors, loaded.heading)

    waves: list[Waves] = []
    if hs:
        waves.append(SeaState(hs=hs, wave_from=_bearing("--wave-from", wave_from), **spectrum))
    if regular:
        height, period = options.numbers("--regular", "H,T: a height and a period", regular, 2)
        waves.append(RegularWaves(height=height, period=period, wave_from=_bearing("--wave-from", wave_from)))
    if elevation:
        given = moorsense.read_record(elevation, reading, only=["elevation"])
        waves.append(RecordedWaves(record=given, wave_from=_bearing("--wave-from", wave_from)))
    shape = {} if current_exponent is None else {"exponent": current_exponent}
    with progress_bars() as progress:
        record = moorsense.simulate(
            loaded,
            [*waves, *map(_swell, swell or ())],
            duration=duration,
            wind=Wind(speed=wind, wind_from=_bearing("--wind-from", wind_from), gusts=gusts) if wind else None,
            current=Current(speed=current, current_to=_bearing("--current-to", current_to), **shape)
            if current
            else None,
            step=step,
            seed=seed,
            mooring=mooring,
            waves_on_lines=waves_on_lines,
            drift=drift,
            initial=initial,
            release=_release(release),
            line_breaks=_line_breaks(break_line),
            shutdown=shutdown,
            progress=progress,
        )
        progress("Writing", 0)
        moorsense.write_record(record, output)
        if log:
            moorsense.write_record(moorsense.sensor_log(record, loaded, seed=seed), log)
        progress("Writing", 1)
    print(f"Wrote {record.sizes['time']:,} rows to {output}: {mooring} lines, drift {record.drift}, seed {seed}.\n")
    print_statistics("channel", record)
    if record.warnings:
        print(f"\nTake care. {record.warnings}")


def campaign(
    floater: options.FloaterArgument,
    metocean: Annotated[str, option("A metocean table, or campos for the built-in climate.", "TABLE|campos")],
    output: Annotated[Path, output_option("The Zarr store to fill, or to resume.", "DIR")],
    count: Annotated[int | None, option(_COUNT)] = None,
    duration: Annotated[float, option("The simulated time of each run.", "S")] = 11_400,
    keep: Annotated[float | None, option("Store only this much time, from the middle of each run.", "S")] = None,
    step: Annotated[float | None, option(_STORED_STEP, "S")] = None,
    mooring: Annotated[Literal["dynamic", "quasi-static"], option(_MOORING)] = "quasi-static",
    drift: options.Drift = None,
    seed: Annotated[int, option("The seed that sets the choice of sea states and each run's own seed.")] = 0,
    phases: Annotated[Literal["own", "shared"], option(_PHASES)] = "own",
    seas: Annotated[Literal["all", "unimodal", "bimodal"], option("The kind of sea states to take.")] = "all",
    crests: Annotated[Literal["spread", "long"], option("Make the seas short-crested or long-crested.")] = "spread",
    weather: Annotated[Literal["all", "waves"], option("Apply waves, wind and current, or waves alone.")] = "all",
    drafts: Annotated[list[float] | None, option(_DRAFTS, "M", "--draft")] = None,
    hydro: options.Hydro = None,
    scheduler: options.Scheduler = None,
    workers: Annotated[int | None, option("The number of local processes. The default is one for each core.")] = None,
    columns: options.Map = None,
    units: options.Unit = None,
    grid_point: options.GridPoint = None,
) -> None:
    """Simulate a floater in many sea states of a climate. The same command resumes after a stop.

    Example: moorsense campaign fpso --metocean campos --count 500 --keep 1800 -o campaign
    """
    each_run = {"duration": duration, "keep": keep, "step": step, "mooring": mooring, "drift": drift}
    environment = {"phases": phases, "seas": seas, "crests": crests, "weather": weather}
    settings = moorsense.CampaignOptions(count=count, seed=seed, **each_run, **environment)
    drafts = drafts or []
    if hydro and len(drafts) > 1:
        raise InputError("WAMIT's files hold one draft, so --hydro takes one --draft")
    loaded = moorsense.load_floater(floater, draft=drafts[0] if len(drafts) == 1 else None, hydro=hydro)
    climate = options.read_climate(metocean, grid_point, columns, units)
    cluster: dict[str, Any] = {"scheduler": scheduler, "workers": workers}
    with progress_bars() as progress:
        runs = moorsense.run_campaign(
            loaded, output, climate=climate, options=settings, drafts=drafts, progress=progress, **cluster
        ).runs

    done, failed = (runs[runs["state"] == state] for state in ("done", "failed"))
    if done.empty:
        raise InputError(f"every run failed. The first: {failed['note'].iloc[0]}")
    lowest, highest = done["realised_hs"].min(), done["realised_hs"].max()
    print(f"{output} has {len(done):,} of {len(runs):,} runs, with a realised Hs of {lowest:.2f} to {highest:.2f} m.")
    for what, rows in (("failed", failed), ("ended with a warning", done[done["note"] != ""])):
        if len(rows):
            print(f"\n{len(rows):,} {what}. The store's `note` has them all:")
        for run, row in rows.head(_LISTED_RUNS).iterrows():
            source = f", from row {row['source_row']}" if row["source_row"] else ""
            print(f"  run {run}{source}: {row['note']}")
