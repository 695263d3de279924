import os

# Before numpy or a cloud client loads. No test may ask a metadata server or use real credentials.
os.environ.update(
    OPENBLAS_NUM_THREADS="1",
    OMP_NUM_THREADS="1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    NO_GCE_CHECK="true",
)
os.environ.pop("STORYSEG_DEBUG", None)

import pytest
from hypothesis import settings

from tests.support import Outcome, newscast, write_shard

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def command(capsys):
    """Runs the command in this process, which is quicker than `tests.support.start`."""
    from pipeline.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    environment = dict(os.environ)
    yield run
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture(scope="session")
def chains_model(tmp_path_factory):
    """A model file, fitted on invented newscasts."""
    from pipeline.cli.main import main

    folder = tmp_path_factory.mktemp("model")
    shard = write_shard(folder / "train.jsonl", [newscast(f"train-{number}") for number in range(20)])
    assert main(["fit", str(shard), "--method", "chains", "--output", str(folder / "model.json")]) == 0
    return folder / "model.json"
