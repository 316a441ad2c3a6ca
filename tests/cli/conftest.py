import pytest

from tests.support.build import Build


@pytest.fixture
def save(sessions):
    def write(build):
        path = sessions / build.name
        path.write_bytes(b"".join(build.lines))
        return path

    return write


@pytest.fixture
def long_session(save):
    return save(Build().chat(*(f"prompt number {number}." for number in range(60))))
