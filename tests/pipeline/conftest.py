import pytest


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
