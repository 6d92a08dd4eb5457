"""The monitor mends motions as the options for files do."""

import numpy as np
import pytest
from live import configured, until

from moorsense import InputError, ReadOptions, read_record, run_monitor, stored_record, write_record
from moorsense.records.record import motions_of


def test_it_stores_what_the_same_options_make_of_the_file(running, storm, volturnus, tmp_path):
    write_record(storm.sel(time=slice(600, 700)), path := tmp_path / "motion.csv")
    options = {"negate": ["heave"], "swap": [("roll", "pitch")], "latency": {"surge": 0.5}, "heave_cutoff": 80}
    with running(volturnus, sources=[{"replay": path, "speed": 200}], **options) as (monitor, _):
        until(lambda: monitor.listeners[0].has_ended)
    stored, due = stored_record(monitor.site.config, "motion"), read_record(path, ReadOptions(**options))
    np.testing.assert_allclose(motions_of(stored), motions_of(due), atol=1e-6)


def test_it_refuses_to_mend_what_its_sensors_do_not_give(floater, tmp_path):
    with pytest.raises(ValueError, match="'z' is not one of"):
        configured(tmp_path, floater, negate=["z"])
    with (
        pytest.raises(InputError, match="no surge to mend"),
        run_monitor(configured(tmp_path, floater, negate=["surge"])),
    ):
        pass
