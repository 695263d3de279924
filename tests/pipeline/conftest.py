import sys

import pytest

_contacted = []


def _allow_only_loopback(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in (None, "localhost", "127.0.0.1", "::1"):
            _contacted.append(host)
            raise OSError(f"a test tried to reach {host}")


sys.addaudithook(_allow_only_loopback)


@pytest.fixture(autouse=True)
def no_other_host():
    """Cloud clients swallow a failed connection, so the attempt itself fails the test."""
    _contacted.clear()
    yield
    assert _contacted == []


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def night(command, archive, out, chains_model):
    """Segments with a given model, by default the whole archive into `out`, and checks the exit status."""

    def run(*options, inputs=(archive,), output=out, status=0):
        outcome = command("segment", *inputs, "--output", output, "--model", chains_model, *options)
        assert outcome.status == status, outcome.err
        return outcome

    return run
