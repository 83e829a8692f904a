import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's files: published tables, NEAT configs and data sets."""
    folder = os.environ.get("EVOARENA_REFERENCE_DATA")
    if not folder:
        pytest.skip("EVOARENA_REFERENCE_DATA does not name the folder of reference files")
    return Path(folder)
