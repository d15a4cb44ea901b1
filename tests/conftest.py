"""Settings for every test: no downloads, no user's cache, and repeatable properties."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["EIGENLAB_OFFLINE"] = "1"
if os.environ.get("EIGENLAB_DATA"):  # tests and kernels change the working directory
    os.environ["EIGENLAB_DATA"] = str(Path(os.environ["EIGENLAB_DATA"]).resolve())
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real():
    """`real("usps")` returns that data set; the test is skipped unless it is the reference data."""
    from helpers import datasets

    def load(name):
        data = getattr(datasets, f"load_{name}")()
        if not data.is_reference:
            pytest.skip(f"needs the reference {name} data: run `eigenlab data --fetch`")
        return data

    return load
