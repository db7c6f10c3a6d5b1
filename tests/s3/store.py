"""SeaweedFS as an S3 server on loopback, behind a proxy that notes each request."""

import contextlib
import http.client
import json
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tests.cluster.minicluster import fetch_jars
from tests.conftest import ROOT

HOST = "127.0.0.1"
ACCESS_KEY, SECRET_KEY = "made-up-access-key", "made-up-secret-key"
WEED = ROOT / "build/seaweedfs/bin/weed"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_ONLY_THE_KEYS = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
_IS_FOLDER = 1 << 31


def fetch():
    """Return the folder of S3A's jars. The first call fetches those, and the server."""
    if not WEED.exists():
        create = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", "seaweedfs"]
        subprocess.run([*create, "-p", WEED.parents[1]], check=True)
    return fetch_jars(Path(__file__).with_name("pom.xml"))


class Request(NamedTuple):
    method: str
    path: str
    copy_source: str | None


class Store:
    """`before_request` may do something, or return an HTTP status with which to refuse."""

    def __init__(self, server_port, filer_port):
        self.requests = []
        self.before_request = lambda request: None
        self._buckets = f"http://{HOST}:{filer_port}/buckets"
        self.server_port = server_port
        self.proxy = ThreadingHTTPServer((HOST, 0), _Forwarding)
        self.proxy.store = self
        self.proxy.handle_error = lambda *_: None  # A killed client hangs up.

    @property
    def properties(self):
        """What S3A needs to reach this store, and to look for credentials nowhere else."""
        return {
            "fs.s3a.endpoint": f"http://{HOST}:{self.proxy.server_port}",
            "fs.s3a.endpoint.region": "us-east-1",
            "fs.s3a.path.style.access": "true",
            "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY,
            "fs.s3a.aws.credentials.provider": _ONLY_THE_KEYS,
        }

    def objects(self, path):
        """Return each object's bytes by its name, as the server's own file interface has them."""
        found = {}
        for entry in json.loads(self._call(f"{path}/?limit=100000"))["Entries"] or ():
            name = entry["FullPath"].rpartition("/")[2]
            inner = f"{path}/{quote(name)}"
            if not entry["Mode"] & _IS_FOLDER:
                found[name] = self._call(inner)
            elif name != ".uploads":
                found |= {f"{name}/{key}": data for key, data in self.objects(inner).items()}
        return found

    def unfinished_uploads(self, bucket):
        entries = json.loads(self._call(f"{bucket}/.uploads/"))["Entries"]
        return [entry["FullPath"] for entry in entries or ()]

    def put(self, path, data):
        self._call(quote(path), data, "PUT")

    def _call(self, path, data=None, method="GET"):
        headers = {"Accept": "application/json", "Content-Type": "application/octet-stream"}
        request = urllib.request.Request(f"{self._buckets}/{path}", data, headers, method=method)
        with _DIRECT.open(request, timeout=60) as answer:
            return answer.read()


class _Forwarding(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        store = self.server.store
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers.get("x-amz-copy-source"))
        store.requests.append(request)
        if status := store.before_request(request):
            self.send_response_only(status)
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        headers = {name: text for name, text in self.headers.items() if name.lower() != "expect"}
        with contextlib.closing(http.client.HTTPConnection(HOST, store.server_port)) as server:
            server.request(self.command, self.path, body, headers)
            answer = server.getresponse()
            data = answer.read()
        self.send_response_only(answer.status)
        for name, text in answer.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, text)
        if answer.getheader("Content-Length") is None:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running(folder):
    """Start the server, with its data in this folder, and provide a Store."""
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    with contextlib.ExitStack() as sockets:
        held = [sockets.enter_context(socket.create_server((HOST, 0))) for _ in names]
        ports = {name: each.getsockname()[1] for name, each in zip(names, held)}
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    # By default it listens on the machine's own address, and has an Iceberg catalogue too.
    options = {"ip": HOST, "ip.bind": HOST, "s3.port.iceberg": 0, "master.telemetry": "false"}
    options |= {"dir": ".", "s3": "true", "s3.config": "s3.json", **ports}
    options |= {"filer.localSocket": "filer.sock", "s3.localSocket": "s3.sock"}
    options |= {"master.volumeSizeLimitMB": 16, "volume.max": 500, "volume.minFreeSpace": "64MiB"}
    command = [WEED, "server", *(f"-{name}={value}" for name, value in options.items())]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            _wait_until_up(server, ports["s3.port"], folder / "log")
            store = Store(ports["s3.port"], ports["filer.port"])
            store.server_pid = server.pid
            threading.Thread(target=store.proxy.serve_forever, daemon=True).start()
            yield store
            store.proxy.shutdown()
        finally:
            server.kill()


def _wait_until_up(server, port, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), _DIRECT.open(f"http://{HOST}:{port}/status", timeout=5):
            return
        time.sleep(0.2)
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")
