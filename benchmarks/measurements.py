"""Compare moorsense with the four sets of measurements, print the figures, and draw the plots of docs/validation.md.

python benchmarks/measurements.py REFERENCE_DATA docs/pictures
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import signal

import moorsense
from moorsense.mooring.description import Line, Mooring, Segment
from moorsense.mooring.line_types import LineType
from moorsense.ocean.water import Water
from moorsense.records.channels import MOTIONS
from moorsense.report.figures import COLOURS, GREY, INK

RAO_CONVENTIONS = """format,1
origin [m],0,0,0
phase_origin [m],0,0
axes,z-up
phase,lead
heading,to
force_unit,N
angle_unit,rad
"""


def chalmers_tension(period, radius):
    """Return the chain's tension [N] over the last 15 s, at 100 Hz, while its top moves in a circle."""
    # The published drag coefficients are on the 2.2 mm bar, and ours on the volume diameter and its surface.
    diameter = np.sqrt(4 / np.pi * 0.0818 / 7800)
    drag = {"drag": 2.5 * 0.0022 / diameter, "axial_drag": 0.5 * 0.0022 / (np.pi * diameter)}
    chain = LineType(volume_diameter=diameter, mass=0.0818, stiffness=1e4, added_mass=3.8, **drag)
    line = Line(fairlead=(0, 0, 0.3), anchor=(-32.554, 0, -3), segments_from_anchor=[Segment(type=chain, length=33)])
    floater = moorsense.Floater(name="chain", mooring=Mooring(water=Water(depth=3, density=1000), lines=[line]))
    time = np.arange(0, 45, 0.01)
    circle = radius * np.exp(-2j * np.pi * time / period)
    motion = dict.fromkeys(MOTIONS, 0 * time) | {"surge": circle.real, "heave": circle.imag}
    return moorsense.predict_tension(moorsense.make_record(time, motion), floater)["tension_1"].values[-1500:]


def mean_peak(tension, period, step=0.01):
    """Return the mean of the highest tension in each period."""
    peaks, _ = signal.find_peaks(tension, height=0.6 * tension.max(), distance=0.8 * period / step)
    return tension[peaks].mean()


def chalmers_peaks(folder):
    """Return the measured and the estimated mean peak [N] in each of the 30 conditions."""
    period, radius, measured = np.loadtxt(folder / "chalmers-chain/peaks.csv", delimiter=",", skiprows=1).T
    ours = [mean_peak(chalmers_tension(*case), case[0]) for case in zip(period, radius, strict=True)]
    return pd.DataFrame({"radius": radius, "measured": measured, "ours": ours})


def focal_record(folder, name, **options):
    """Read a FOCAL window. The motions that it lacks were not plotted by its source, and are taken as zero."""
    file = folder / f"focal/{name}.csv"
    lacking = [motion for motion in MOTIONS if motion not in moorsense.read_record(file)]
    return moorsense.read_record(file, moorsense.ReadOptions(zero=lacking, **options))


def waverider_seas(folder, method):
    """Return our sea states from the buoy's motion, and the buoy's own, in SI."""
    columns, buoy = {"heave": "2", "surge": "3", "sway": "4"}, moorsense.load_floater("buoy")
    options = moorsense.ReadOptions(columns=columns, units=dict.fromkeys(columns, "cm"), rate=1.28)
    records = (moorsense.read_record(file, options) for file in sorted((folder / "waverider").glob("*.raw")))
    ours = pd.concat(moorsense.predict_seastate(record, buoy, method=method).to_dataframe() for record in records)
    own = pd.read_csv(folder / "waverider/2005-07.his", header=None)
    return ours.reset_index(), pd.DataFrame({"hs": own[5] / 100, "tp": own[1], "wave_from": np.radians(own[2])})


def heave_rao(record):
    """Identify the heave RAO at periods [s] of 5 to 30 s, as the cross-spectrum over the waves' spectrum."""
    welch = {"fs": 1 / float(np.median(np.diff(record["time"]))), "nperseg": 256}
    frequency, waves = signal.welch(record["elevation"].values, **welch)
    _, cross = signal.csd(record["elevation"].values, record["heave"].values, **welch)
    band = (frequency > 1 / 30) & (frequency < 1 / 5)
    return 1 / frequency[band], (cross / waves)[band]


def sjtu_heights(source, record):
    """Return the true and the estimated Hs [m] of each half hour of a record, by the RAO of a `source` record."""
    period, rao = heave_rao(source)
    rows = pd.DataFrame({"quantity": "rao", "period [s]": period, "heading [deg]": 0, "i": 3, "j": None})
    rows = rows.assign(value=np.abs(rao), **{"phase [deg]": np.angle(rao, deg=True)})
    table = pd.concat(rows.assign(**{"heading [deg]": heading}) for heading in range(0, 360, 45))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "raos.csv").write_text(RAO_CONVENTIONS + table.to_csv(index=False, lineterminator="\n"))
        Path(folder, "semi.yaml").write_text("water: {depth: 1000 m}\nraos: raos.csv\n")
        seas = moorsense.predict_seastate(record, moorsense.load_floater(Path(folder, "semi.yaml")))
    true = [4 * float(record["elevation"].sel(time=slice(t - 900, t + 900)).std()) for t in seas["time"].values]
    return seas.to_dataframe().assign(true=true)


def draw_chalmers(folder, figure):
    peaks, axes = chalmers_peaks(folder), figure.subplots()
    errors = peaks["ours"] / peaks["measured"] - 1
    print(f"Chalmers: off by {errors.abs().mean():.1%}, at most {errors.abs().max():.1%}; bias {errors.mean():+.1%}")
    axes.axline((30, 30), slope=1, color=GREY, linewidth=1, linestyle="--")
    for (radius, own), colour in zip(peaks.groupby("radius"), COLOURS, strict=False):
        axes.plot(own["measured"], own["ours"], "o", color=colour, label=f"{radius:g} m")
    axes.set(xlabel="Measured peak tension [N]", ylabel="Estimated peak tension [N]")
    axes.legend(title="Radius of the motion")


def draw_focal(folder, figure):
    drawn, axes = moorsense.load_floater(folder / "focal/c4.yaml"), figure.subplots()
    floaters = {"as described": drawn}
    floaters["calibrated"] = moorsense.calibrate([focal_record(folder, "c4_windwave_500s")], drawn).floater
    for name in ("c4_bowline_250s_b", "c4_bowline_250s_c"):
        record = focal_record(folder, name)
        for label, floater in floaters.items():
            (score,) = moorsense.evaluate_tension([record], floater=floater, methods=["physics"]).scores
            print(f"FOCAL, {name}, {label}: {score.rmse_percent_of_std:.1f} %")
    time = record["time"] - record["time"][0]
    axes.plot(time, record["tension_3"] / 1e3, color=INK, linewidth=2.5, label="Load cell")
    estimate = moorsense.predict_tension(record, floaters["calibrated"])["tension_3"]
    axes.plot(time, estimate / 1e3, color=COLOURS[1], linewidth=1.2, label="From the motion, calibrated on another run")
    axes.set(xlabel="Time at full scale [s]", ylabel="Tension of the bow line [kN]")
    figure.legend(loc="outside upper center", ncols=2)


def draw_waverider(folder, figure):
    ours, own = waverider_seas(folder, "bayesian")
    hours, labels = 0.25 + own.index / 2, {"hs": "Hs [m]", "tp": "Tp [s]", "wave_from": "Waves from [deg]"}
    ours["wave_from_high"] = ours["wave_from"] + (ours["wave_from_high"] - ours["wave_from"]) % (2 * np.pi)
    for axes, (name, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        factor = np.degrees(1) if name == "wave_from" else 1
        axes.fill_between(hours, factor * ours[f"{name}_low"], factor * ours[f"{name}_high"], alpha=0.2, linewidth=0)
        axes.plot(hours, factor * ours[name], color=COLOURS[0], label="bayesian, with its interval")
        axes.plot(hours, factor * own[name], ".", color=INK, label="The buoy's own figure")
        axes.set(xlabel="Time [h]", ylabel=label)
    axes.set(ylim=(240, 330))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)


def draw_sjtu(folder, figure):
    records = [moorsense.read_record(file) for file in sorted((folder / "sjtu-semi").glob("*.csv"))]
    heights, raos = figure.subplots(1, 2)
    heights.axline((10, 10), slope=1, color=GREY, linewidth=1, linestyle="--")
    for number, (record, colour) in enumerate(zip(records, COLOURS, strict=False), 1):
        seas = [sjtu_heights(source, record) for source in records]
        biases = ", ".join(f"{(one['hs'] / one['true'] - 1).mean():+.1%}" for one in seas)
        covered = seas[0]["true"].between(seas[0]["hs_low"], seas[0]["hs_high"]).mean()
        print(f"SJTU, sea {number}: Hs is off by {biases} with the RAOs of seas 1 to 3; {covered:.0%} covered")
        period, rao = heave_rao(record)
        print(f"    its RAO at 16.5 s is {np.interp(-16.5, -period, np.abs(rao)):.2f}")
        label = f"Sea {number}, Hs {4 * float(record['elevation'].std()):.1f} m"
        heights.plot(seas[0]["true"], seas[0]["hs"], "o", color=colour)
        raos.plot(period, np.abs(rao), ".-", color=colour, label=label)
    heights.set(xlabel="Hs by the wave probe [m]", ylabel="Hs from heave, by sea 1's RAO [m]")
    raos.set(xlabel="Period [s]", ylabel="Heave RAO [m/m]", xlim=(8, 18.5), ylim=(0, 0.55))
    raos.legend()


def main(folder, pictures):
    for draw in (draw_focal, draw_chalmers, draw_waverider, draw_sjtu):
        figure = Figure(figsize=(8, 3.3), layout="constrained")
        draw(folder, figure)
        figure.savefig(pictures / f"{draw.__name__.removeprefix('draw_')}.png", dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
