"""A stand-in for the part of Cloud Storage's JSON API that storyseg uses."""

import itertools
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

PAGE = 5  # objects in a page of a listing


class CloudStorage(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.objects = {}  # (bucket, key): (generation, content)
        self.connections = self.bytes_sent = 0
        self.refusing = False
        self._generations = itertools.count(1)

    def put(self, bucket, key, content):
        self.objects[bucket, key] = str(next(self._generations)), content
        return self.resource(bucket, key)

    def resource(self, bucket, key):
        generation, content = self.objects[bucket, key]
        return {"bucket": bucket, "name": key, "size": str(len(content)), "generation": generation}

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may hang up once it has enough
            super().handle_error(request, address)

    def process_request(self, request, address):
        self.connections += 1
        super().process_request(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        bucket, _, *rest = map(unquote, url.path.partition("/v1/b/")[2].split("/"))
        if self.server.refusing:
            return self.reply({"error": {"code": 400, "message": "the store refuses"}}, 400)
        try:
            self.route(bucket, rest, dict(parse_qsl(url.query)), body)
        except KeyError:
            self.reply({"error": {"code": 404, "message": "No such object"}}, 404)

    do_GET = do_POST = do_DELETE = answer

    def route(self, bucket, rest, query, body):
        store = self.server
        match self.command, rest, query:
            case "GET", [], _:
                start, prefix = int(query.get("pageToken", 0)), query.get("prefix", "")
                keys = sorted(key for owner, key in list(store.objects) if owner == bucket and key.startswith(prefix))
                items = [store.resource(bucket, key) for key in keys[start : start + PAGE]]
                more = {"nextPageToken": str(start + PAGE)} if len(keys) > start + PAGE else {}
                self.reply({"kind": "storage#objects", "items": items, **more})
            case "GET", [key], {"alt": "media"}:
                generation, content = store.objects[bucket, key]
                if query.get("generation", generation) != generation:
                    raise KeyError(key)
                headers = {"x-goog-generation": generation}
                if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
                    first, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
                    headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
                    content = content[first : last + 1]
                store.bytes_sent += len(content)
                self.reply(content, 206 if span else 200, **headers)
            case "GET", [key], _:
                self.reply(store.resource(bucket, key))
            case "DELETE", [key], _:
                del store.objects[bucket, key]
                self.reply(b"", 204)
            case "POST", [key, "rewriteTo", "b", target, "o", name], _:
                self.reply({"done": True, "resource": store.put(target, name, store.objects[bucket, key][1])})
            case "POST", [], {"uploadType": "multipart"}:
                _, about, content, _ = body.split(body.partition(b"\n")[0])
                key = json.loads(about.partition(b"\n\n")[2])["name"]
                self.reply(store.put(bucket, key, content.partition(b"\n\n")[2][:-1]))
            case "POST", [], {"uploadType": "resumable", "name": key}:
                self.reply(b"", Location=f"{store.url}/upload/storage/v1/b/{bucket}/o?upload_id={quote(key, safe='')}")
            case "POST", [], {"upload_id": key}:
                assert self.headers["Content-Range"] == f"bytes 0-{len(body) - 1}/{len(body)}"
                self.reply(store.put(bucket, key, body))
            case _:
                self.reply({"error": {"code": 400, "message": f"unknown request {self.path}"}}, 400)

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
