"""Dataflow, as far as it can be checked without the service. Nothing here proves that the service runs the job."""

import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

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


def test_a_template_ships_the_code(service, archive, out, chains_model, tmp_path):
    (tmp_path / "pipeline.py").write_text("raise SystemExit('the wrong module')")
    options = (*service[1], "--template_location", tmp_path / "job.json", "--model", chains_model)
    outcome = finish(start("segment", archive, "--output", out, *options, cwd=tmp_path))
    assert outcome.status == 0, outcome.err
    job = json.loads((tmp_path / "job.json").read_text())
    (shipped,) = (tmp_path / "staging").rglob("storyseg-*.tar.gz")
    assert shipped.name in {package["name"] for package in job["environment"]["workerPools"][0]["packages"]}
    assert next((tmp_path / "staging").rglob("pipeline.pb")).stat().st_size < 200_000

    with tarfile.open(shipped) as source:
        source.extractall(tmp_path / "source", filter="data")
    (project,) = (tmp_path / "source").iterdir()
    build_whole_wheel(project)


def test_a_job_that_outlives_its_launcher_keeps_the_folder(service, night, archive, out, chains_model):
    server, options = service
    write_shard(archive / "a.jsonl", [newscast("a")])
    with start("segment", archive, "--output", out, "--model", chains_model, *options) as launcher:
        wait_for(lambda: server.jobs or launcher.poll() is not None)
        launcher.kill()
        assert len(server.jobs) == 1, launcher.stderr.read()
    assert f"{server.jobs[0]['name']} is still running" in night(*options, status=1).err
    server.jobs.clear()
    night(*options[2:])
