"""Buckets on servers that the tests start on loopback: moto for S3, and a stand-in for Cloud Storage."""

import atexit
import functools
import socket
import subprocess
import threading
import uuid

import boto3
import pytest

from storyseg.storage import Storage
from storyseg.storage.buckets import S3Options
from tests.pipeline.cloud_storage import CloudStorage
from tests.support import BIN, free_port, wait_for

SECRET = "not-for-the-summary"


@functools.cache
def _s3_server():
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([BIN / "moto_server", "--host", "127.0.0.1", "--port", str(port)], **quiet)
    atexit.register(server.wait)
    atexit.register(server.kill)

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(listening)
    return f"http://127.0.0.1:{port}"


class S3Bucket:
    def __init__(self):
        self.endpoint = _s3_server()
        keys = {"access_key_id": "test", "secret_access_key": SECRET}
        place = {"endpoint_url": self.endpoint, "region_name": "us-east-1"}
        self.client = boto3.client("s3", **place, **{f"aws_{name}": value for name, value in keys.items()})
        self.name = f"archive-{uuid.uuid4().hex}"
        self.client.create_bucket(Bucket=self.name)
        self.url = f"s3://{self.name}"
        self.options = tuple(f"--s3_{name}={value}" for name, value in (place | keys).items())
        self.storage = Storage(S3Options(**place, **keys))

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def keys(self, prefix=""):
        listing = self.client.list_objects_v2(Bucket=self.name, Prefix=prefix)
        return [item["Key"] for item in listing.get("Contents", [])]


class GcsBucket:
    url, options, storage = "gs://archive", (), Storage()

    def __init__(self, server):
        self.server = server

    def put(self, key, data):
        self.server.put("archive", key, data)

    def keys(self, prefix=""):
        return sorted(key for _, key in list(self.server.objects) if key.startswith(prefix))


@pytest.fixture
def s3():
    return S3Bucket()


@pytest.fixture
def gcs(monkeypatch):
    with CloudStorage() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
        yield GcsBucket(server)
        server.shutdown()


@pytest.fixture(params=["s3", "gcs"])
def bucket(request):
    return request.getfixturevalue(request.param)
