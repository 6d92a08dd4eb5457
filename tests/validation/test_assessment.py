"""`assess` from the motion alone, against converged lines that follow OpenFAST's motion."""

import pytest
import rainflow
from support import converged

from moorsense import AssessOptions, assess, read_record

SEAS = ("hs5.5-tp9.5.outb", "hs6.5-tp13.outb", "hs2.5-tp7.5.out", "hs3.0-tp10-oblique.outb")
LIMITS = {f"openfast/{name}": 0.03 for name in (*SEAS, "decay-surge.outb", "decay-heave.outb", "decay-pitch.outb")}
LIMITS |= {"field-like/noisy-motion.csv": 0.1}


def assessed(record, floater, folder):
    """Each line's damage over that of the record's tension."""
    found = assess(record, floater, folder, options=AssessOptions(load_cells=False, curves="dnv"))
    assert [event for event in found.events if event.kind == "failure"] == []
    assert not found.cases[0].failures.suspects
    record = record.sel(time=slice(record["time"][0] + 60, None))  # once the method has settled
    stresses = (record[f"tension_{line}"].values / 53_760.5 for line in (1, 2, 3))  # MPa in two legs of 185 mm
    due = (sum(count * size**3 / 6e10 for size, count in rainflow.count_cycles(stress)) for stress in stresses)
    return [line.damage / damage for line, damage in zip(found.lines, due, strict=True)]


@pytest.mark.parametrize(("name", "limit"), LIMITS.items())
def test_damage_and_no_alarm(reference, volturnus, tmp_path, name, limit):
    record = read_record(reference / name)
    clean = (
        read_record(reference / "openfast" / SEAS[0]).isel(time=slice(record.sizes["time"]))
        if "noisy" in name
        else record
    )
    truth = {name: ("time", values.values) for name, values in converged(clean, volturnus).items() if "tension" in name}
    print(name, ratios := assessed(record.assign(truth), volturnus, tmp_path))
    assert ratios == pytest.approx([1, 1, 1], abs=limit)
