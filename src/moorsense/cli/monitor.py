"""The command that runs the live monitor, or exports what it has stored."""

import signal
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import progress_bars
from moorsense.cli.signatures import option, positional
from moorsense.errors import InputError
from moorsense.monitor import require_extra

_Stored = Literal["motion", "tension", "seastate", "alarms", "actions"]
_PORT = "The port to serve the page on. The default is that in CONFIG, or 8080."


def _export(config: Path, output: Path, what: _Stored, unit: str | None, start: str | None, end: str | None) -> None:
    from moorsense.outputs import written_whole

    loaded = moorsense.load_monitor_config(config)
    period = {"start": options.timestamp("--from", start), "end": options.timestamp("--to", end)}
    every = [loaded, *loaded.units]
    inputs = [path for one in every for path in (one.database, one.forecast, *(own.replay for own in one.sources))]
    options.check_outputs(output, inputs=[config, *inputs])
    if unit is not None:
        if not (named := [one for one in loaded.units if unit in (one.name, one.key)]):
            raise InputError(f"{config} has no unit '{unit}'")
        loaded = named[0]
    if what == "alarms" or what == "actions":
        if output.suffix.lower() != ".csv":
            raise InputError(f"{output}: {what} are written as .csv")
        with written_whole(output) as draft:
            (table := moorsense.stored_log(loaded, what, **period)).to_csv(draft, index=False)
        count = len(table)
    else:
        moorsense.write_record(record := moorsense.stored_record(loaded, what, **period), output)
        count = record.sizes["time"]
    print(f"Wrote {count:,} rows to {output}.")


def until_interrupted() -> None:
    """Wait for Ctrl-C, or for SIGTERM as systemd sends it."""
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    while not interrupted.wait(1):
        pass


def monitor(
    config: Annotated[Path | None, positional("The monitor's YAML configuration; see docs/monitor.md.")] = None,
    demo: Annotated[bool, option("Run on a simulated storm in which a line fails.", "", "--demo")] = False,
    floater: Annotated[str | None, option("The floater of a --replay, in place of a CONFIG.", "FLOATER")] = None,
    replay: Annotated[Path | None, option("Play this record as if it were live, and store nothing.", "FILE")] = None,
    speed: Annotated[float, option("Replay at this many times real time.", min=0.01)] = 1,
    port: Annotated[int | None, option(_PORT, min=0, max=65_535)] = None,
    export: Annotated[Path | None, option("Write the stored data to this file, and start nothing.", "OUT.csv")] = None,
    what: Annotated[_Stored, option("The stored data to export.")] = "motion",
    unit: Annotated[str | None, option("The unit of a farm to export from.", "NAME")] = None,
    start: Annotated[str | None, option("Export from this time on, in UTC.", "TIME", "--from")] = None,
    end: Annotated[str | None, option("Export up to this time, in UTC.", "TIME", "--to")] = None,
) -> None:
    """Monitor a mooring live: take the sensors' telegrams, and serve tension, sea state and alarms.

    Example: moorsense monitor --demo
    """
    if [bool(config), demo, bool(replay)].count(True) != 1 or bool(floater) != bool(replay):
        raise InputError("give a CONFIG, or --demo, or --floater with --replay")
    if (
        (export and not config)
        or (not export and (start or end or unit or what != "motion"))
        or (speed != 1 and not replay)
    ):
        raise InputError(
            "--export needs a CONFIG, --what, --unit, --from and --to need --export, and --speed needs --replay"
        )
    if config and export:
        _export(config, export, what, unit, start, end)
        return
    loaded = moorsense.load_monitor_config(config) if config else None
    require_extra()
    with ExitStack() as stack:
        from moorsense.monitor.demo import BREAKS_AFTER, LINE, run_monitor_demo

        if replay:
            database = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "monitor.db"
            sources = [{"replay": replay, "speed": speed}]
            loaded = moorsense.MonitorConfig.model_validate(
                {"floater": floater, "sources": sources, "database": database}
            )
        if loaded:
            if port is not None:
                loaded = loaded.model_copy(update={"listen": loaded.listen._replace(port=port)})
            with progress_bars() as progress:
                running = stack.enter_context(moorsense.run_monitor(loaded, progress))
        else:
            running = stack.enter_context(run_monitor_demo(8080 if port is None else port))
            print(f"Line {LINE} fails after {BREAKS_AFTER:.0f} s. The detector confirms that about two minutes later.")
        print(f"Open {running.url}. Ctrl-C stops it.", flush=True)
        until_interrupted()
