import textwrap
import tomllib

import pytest

from graftwise.cohort import CohortFile, extract
from graftwise.settings.study import merged
from graftwise.study.simulated.hospital import write_hospital

COLUMNS = {
    "cultures": {"time": "time", "organism": "organism", "specimen": "specimen"},
    "labs": {"test": "test", "time": "time", "value": "value"},
}
ONE_EPISODE = "patient,specimen,time,organism\nA,1,2024-03-10 12:00,E. coli\n"


@pytest.fixture
def build(tmp_path):
    """Extract from tables given as text, with the usual columns and `settings` over them."""

    def run(settings="", **tables):
        content = {}
        for name, text in ({"cultures": ONE_EPISODE} | tables).items():
            data = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip().encode()
            (tmp_path / f"{name}.csv").write_bytes(data)
            content[name] = {"file": f"{name}.csv", "patient": "patient"} | COLUMNS.get(name, {})
        given = tomllib.loads(settings)
        if "labs" in tables and "tests" not in given:
            given["tests"] = {"crp": "CRP"}
        content.pop("admissions", None)
        return extract(CohortFile.load(merged(content, given)), tmp_path)

    return run


@pytest.fixture(scope="session")
def hospital(tmp_path_factory):
    """The folder of a simulated hospital's exports, and the episodes planted in them."""
    folder = tmp_path_factory.mktemp("hospital")
    return folder, write_hospital(folder, patients=350, seed=1)
