"""Break a windward line in a storm, and see what its neighbour has to take."""

import moorsense

floater = moorsense.load_floater("semisub")
periods = moorsense.linear_response(floater).natural_periods
print("Natural periods:", ", ".join(f"{motion} {period:.0f} s" for motion, period in periods.items()))

record = moorsense.simulate(
    floater,
    moorsense.SeaState(hs=6, tp=11, spreading=10, wave_from="330 deg"),
    wind=moorsense.Wind(speed=20, wind_from="330 deg"),
    current=moorsense.Current(speed=0.5, current_to="150 deg"),
    duration=1200,
    line_breaks={1: 600},
)
for when, part in (("Before", slice(0, 600)), ("After", slice(600, None))):
    print(f"{when} the break, line 2 peaks at {record['tension_2'].sel(time=part).max().item() / 1e3:.0f} kN")
moorsense.write_record(record, "storm.csv")
