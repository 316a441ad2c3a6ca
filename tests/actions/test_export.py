"""Where exports are written."""

from tests.support.build import Build
from tests.support.perform import data


def test_an_export_never_replaces_a_session(example, cli):
    before = example.read_bytes()
    assert "already exists" in cli("export", example, "-o", example, status=1).stderr
    assert example.read_bytes() == before


def test_two_sessions_with_one_id_get_a_file_each(sessions):
    paths = [Build(hour, f"/p{hour}", hour, id="nightly").chat("go").save_in(sessions) for hour in (0, 1)]
    assert len({data("export", path)["path"] for path in paths}) == 2
