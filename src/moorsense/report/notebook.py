"""Plot records in a notebook."""

from collections.abc import Sequence
from pathlib import Path

import xarray as xr
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from moorsense.errors import InputError
from moorsense.records.writing import in_file_units
from moorsense.report.figures import COLOURS, PAGE_BUCKETS, peak_preserving, shaded_interval, time_curve

_MOST_CHANNELS = 24
"""The most channels that are plotted by default, chosen to keep the figure quick to draw."""


def plot(*records: xr.Dataset, channels: Sequence[str] = ()) -> Figure:
    """Plot the channels of records over time, with their prediction intervals. Long series are thinned to their peaks.

    Parameters
    ----------
    *records : xarray.Dataset
        Records in SI units. Further ones are drawn over the first, such as a measurement over an estimate.
    channels : sequence of str
        The channels to plot. The default is the first record's, up to 24.

    Returns
    -------
    plotly.graph_objects.Figure
        A row for each channel against time [s], in the units of files: kN, m and deg.
    """
    shown = [in_file_units(record) for record in records]
    own = [str(name) for name, values in shown[0].items() if values.dtype.kind == "f"]
    names = list(channels) or [name for name in own if not name.endswith(("_low", "_high"))][:_MOST_CHANNELS]
    if missing := [name for name in names if name not in own]:
        raise InputError(f"the first record has no {missing[0]}. It has {', '.join(own)}")
    figure = make_subplots(rows=len(names), shared_xaxes=True)
    for row, name in enumerate(names, 1):
        for number, record in ((n, record) for n, record in enumerate(shown) if name in record):
            time, values, colour = record["time"].values, record[name].values, COLOURS[number % len(COLOURS)]
            label = record.attrs.get("method") or Path(record.attrs.get("source", f"record {number + 1}")).name
            kept = peak_preserving(values, PAGE_BUCKETS)
            ends = [record[end].values[kept] for end in (f"{name}_low", f"{name}_high") if end in record]
            interval = shaded_interval(time[kept], ends[0], ends[1], colour) if ends else []
            for trace in (*interval, time_curve(time, values, label, colour)):
                figure.add_trace({"showlegend": row == 1} | trace, row=row, col=1)
        figure.update_yaxes(title_text=f"{name} [{shown[0][name].units}]", exponentformat="none", row=row)
    figure.update_xaxes(title_text="Time [s]", exponentformat="none", row=len(names))
    return figure.update_layout(template="plotly_white", height=80 + 170 * len(names), margin={"t": 20})
