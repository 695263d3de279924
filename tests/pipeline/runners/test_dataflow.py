"""Dataflow, as far as it can be checked without the service. Nothing here proves that the service runs the job."""

import json
import pickle
import tarfile
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from apache_beam.transforms import environments

from pipeline import graph
from pipeline.runners import shipping
from storyseg.errors import StorysegError
from tests.support import build_whole_wheel, finish, newscast, start, wait_for, write_shard

DATAFLOW = ("--runner", "dataflow", "--project", "a-project", "--region", "europe-west1", "--no_auth")


class Service(BaseHTTPRequestHandler):
    """Takes jobs, and reports them as running until the test says otherwise."""

    def do_POST(self):
        job = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.jobs.append({"id": "1", "name": job["name"], "currentState": "JOB_STATE_PENDING"})
        self.reply(self.server.jobs[-1])

    def do_GET(self):
        path = self.path.partition("?")[0]
        self.reply({"jobs": self.server.jobs} if path.endswith("/jobs") else self.server.jobs[0])

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body := json.dumps(content).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(tmp_path):
    """A stand-in for the service, and the options that lead to it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.jobs = []
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        (tmp_path / "staging").mkdir()
        endpoint = f"http://localhost:{server.server_port}"
        yield server, (*DATAFLOW, "--dataflow_endpoint", endpoint, "--temp_location", tmp_path / "staging")
        server.shutdown()


@pytest.mark.parametrize(
    "call",
    [
        ("segment", "--output", "gs://a-bucket/out"),
        ("segment", "--output", "gs://a-bucket/out", "--model", "gs://a-bucket/model.json"),
        ("fit", "--output", "gs://a-bucket/model.json"),
    ],
)
def test_a_dry_run_needs_only_project_region_and_bucket(command, call):
    outcome = command(*call, "gs://a-bucket/archive", *DATAFLOW, "--bucket", "a-bucket", "--dry_run=True")
    assert (outcome.status, "built and not run" in outcome.err) == (0, True), outcome.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--bucket", "A_Bucket"), "valid gs:// bucket"),
        (("--bucket", "s3://a-bucket"), "valid gs:// bucket"),
        (("--temp_location", "gs://b/temp"), "valid gs:// bucket"),
        (("--bucket", "a-bucket", "--staging_location", "/tmp"), "valid gs:// bucket"),
        (("--bucket", "a-bucket", "--sdk_container_image", "apache/beam_python3.11_sdk:2.79.0"), "has Python 3.11"),
        (("--bucket", "a-bucket", "--sdk_container_image", "apache/beam_python3.14_sdk:2.50.0"), "has Beam 2.50.0"),
    ],
)
def test_what_cannot_work_is_refused_even_in_a_dry_run(command, monkeypatch, options, words):
    monkeypatch.setattr("apache_beam.Pipeline", None)  # it would look for a bucket of its own
    outcome = command("fit", "gs://a-bucket/in", "--output", "gs://a-bucket/m", *DATAFLOW, "--dry_run=True", *options)
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err


def test_a_worker_refuses_an_image_of_another_release():
    shipping.check_worker(b"", shipping.versions())
    with pytest.raises(StorysegError, match=r"and the launcher 0\.0\.1"):
        shipping.check_worker(b"", shipping.versions() | {"storyseg": "0.0.1"})


def test_an_image_is_checked_and_gets_neither_code_nor_impersonation(command, service, tmp_path, monkeypatch):
    build, built = graph.build, []
    monkeypatch.setattr(graph, "build", lambda *arguments: built.append(arguments) or build(*arguments))
    options = ("--template_location", tmp_path / "job.json", "--sdk_container_image", "localhost/storyseg")
    options += ("--impersonate_service_account", "launcher@example.org", "--max_num_workers", 50)
    outcome = command("fit", "gs://a-bucket/in", "--output", "gs://a-bucket/model.json", *service[1], *options)
    assert outcome.status == 0, outcome.err
    ((_, job, partitions, _),) = built
    assert b"launcher@" not in pickle.dumps(job)
    environment = json.loads((tmp_path / "job.json").read_text())["environment"]
    assert "impersonate_service_account" not in environment["sdkPipelineOptions"]["options"]
    assert (environment["workerPools"][0]["autoscalingSettings"]["maxNumWorkers"], partitions) == (50, 200)
    assert b"CheckImage" in next((tmp_path / "staging").rglob("pipeline.pb")).read_bytes()
    assert not list((tmp_path / "staging").rglob("storyseg-*.tar.gz"))


def test_a_template_ships_the_code(service, out, chains_model, tmp_path):
    (tmp_path / "pipeline.py").write_text("raise SystemExit('the wrong module')")
    options = (*service[1], "--template_location", tmp_path / "job.json", "--model", chains_model)
    outcome = finish(start("segment", "s3://a-bucket/archive", "--output", out, *options, cwd=tmp_path))
    assert outcome.status == 0, outcome.err
    job = json.loads((tmp_path / "job.json").read_text())
    (shipped,) = (tmp_path / "staging").rglob("storyseg-*.tar.gz")
    assert shipped.name in {package["name"] for package in job["environment"]["workerPools"][0]["packages"]}
    assert next((tmp_path / "staging").rglob("pipeline.pb")).stat().st_size < 200_000

    with tarfile.open(shipped) as source:
        source.extractall(tmp_path / "source", filter="data")
    (project,) = (tmp_path / "source").iterdir()
    pins = dict(
        line.split("==") for line in tomllib.loads((project / "pyproject.toml").read_text())["project"]["dependencies"]
    )
    assert {"apache-beam[aws]", "numpy", "s3fs"} <= pins.keys() and "gcsfs" not in pins
    build_whole_wheel(project)


def test_a_job_that_outlives_its_launcher_keeps_the_folder(service, night, archive, out, chains_model):
    server, options = service
    write_shard(archive / "a.jsonl", [newscast("a")])
    with start("segment", archive, "--output", out, "--model", chains_model, *options) as launcher:
        wait_for(lambda: server.jobs or launcher.poll() is not None)
        launcher.kill()
        assert len(server.jobs) == 1, launcher.stderr.read()
    assert f"{server.jobs[0]['name']} is still running" in night(status=1).err
    server.jobs.clear()
    night()


def test_another_runner_gets_the_code_too(command, tmp_path, monkeypatch):
    staged = []

    def run_pipeline(runner, pipeline, options):
        staged.extend(artifact.role_payload for artifact in environments.python_sdk_dependencies(options))
        raise StorysegError("far enough")

    monkeypatch.setattr("apache_beam.runners.portability.flink_runner.FlinkRunner.run_pipeline", run_pipeline)
    shard = write_shard(tmp_path / "a.jsonl", [newscast("a")])
    assert "far enough" in command("fit", shard, "--output", tmp_path / "model.json", "--runner", "FlinkRunner").err
    assert any(b"storyseg-" in name for name in staged)
