from contextlib import contextmanager

import httpx
import pytest
from live import configured, epochs_of, fitted_out

from moorsense import run_monitor


@pytest.fixture(scope="package")
def floater(volturnus):
    return fitted_out(volturnus)


@pytest.fixture(scope="package")
def epochs(storm, floater):
    """Ten minutes at 5 Hz."""
    return epochs_of(storm.sel(time=slice(600, 1200)), floater)


@pytest.fixture
def running(tmp_path, floater):
    """Gives the monitor, and a client of its API."""

    @contextmanager
    def running(floater=floater, **fields):
        with (
            run_monitor(configured(tmp_path, floater, **fields)) as one,
            httpx.Client(base_url=one.url, timeout=60) as api,
        ):
            yield one.monitor, api

    return running
