"""The command that runs the live monitor, or exports what it has stored."""

import signal
import tempfile
import threading
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import moorsense
from moorsense.cli import options
from moorsense.cli.display import progress_bars
from moorsense.cli.signatures import option, positional
from moorsense.errors import InputError
from moorsense.monitor import require_extra

_PORT = "The port to serve the page on. The default is that in CONFIG, or 8080."


def _timestamp(flag: str, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{flag} takes a time such as 2026-03-01T14:30Z, not '{text}'") from None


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
    what: Annotated[Literal["motion", "tension", "seastate"], option("The stored data to export.")] = "motion",
    start: Annotated[str | None, option("Export from this time on, in UTC.", "TIME", "--from")] = None,
    end: Annotated[str | None, option("Export up to this time, in UTC.", "TIME", "--to")] = None,
) -> None:
    """Monitor a mooring live: take the sensors' telegrams, and serve tension, sea state and alarms.

    Example: moorsense monitor --demo
    """
    if [bool(config), demo, bool(replay)].count(True) != 1 or bool(floater) != bool(replay):
        raise InputError("give a CONFIG, or --demo, or --floater with --replay")
    if (export and not config) or (not export and (start or end or what != "motion")) or (speed != 1 and not replay):
        raise InputError("--export needs a CONFIG, --what, --from and --to need --export, and --speed needs --replay")
    loaded = moorsense.load_monitor_config(config) if config else None
    if loaded and export:
        options.check_outputs(export, inputs=[config, loaded.database, *(source.replay for source in loaded.sources)])
        record = moorsense.stored_record(loaded, what, start=_timestamp("--from", start), end=_timestamp("--to", end))
        moorsense.write_record(record, export)
        print(f"Wrote {record.sizes['time']:,} rows to {export}.")
        return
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
