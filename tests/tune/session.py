"""Runs `ungrain tune` in a scratch folder, for the tests. $UNGRAIN names the program."""

import http.client
import json
import os
import signal
import subprocess
import tempfile
import unittest
import urllib.parse
from pathlib import Path
from typing import Any

UNGRAIN = os.path.abspath(os.environ.get("UNGRAIN", "build/bin/ungrain"))
STAGED = os.path.join(os.path.dirname(UNGRAIN), "staged", "ungrain")  # With the stages halve and wait.
DEVICE = f"device: {os.environ.get('UNGRAIN_TEST_DEVICE', 'auto')}\n"
PATIENCE = 300  # Seconds. A loaded machine may be compiling kernels.

CONFIG = DEVICE + """\
# The yard.
source: {type: pattern, size: 64x48}   # for now
chain:
  - temporal: {motion: none, effort: 1}  # a fixed camera
  - edge:
      gain: 0.3   # mild
      limit: {by_gain: {1: 40, 8: 10}}
sinks: []
"""


class Session:
    def __init__(self, program: str, folder: Path, *arguments: str, stdin: int = subprocess.DEVNULL,
                 stderr: int | None = None) -> None:
        self.process = subprocess.Popen([program, "tune", *arguments], cwd=folder, stdin=stdin,
                                        stdout=subprocess.PIPE, stderr=stderr, text=True)
        assert self.process.stdout
        with self.process.stdout as lines:
            self.address = lines.readline().strip()
        assert self.address, f"ungrain tune ended with {self.process.wait()}"
        url = urllib.parse.urlsplit(self.address)
        self.port, self.prefix = url.port, url.path

    def stop(self) -> int:
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE)

    def request(self, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
                ) -> tuple[http.client.HTTPResponse, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request("GET" if body is None else "POST", path, body,
                               {"Content-Type": "application/json", **(headers or {})})
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def call(self, name: str, **request: Any) -> dict[str, Any]:
        """The reply's JSON, with its HTTP status and the bytes that follow it."""
        response, body = self.request(f"{self.prefix}api/{name}", json.dumps(request).encode())
        header, _, planes = body.partition(b"\n")
        return {**json.loads(header), "status": response.status, "planes": planes}

    def render(self, stages: list[Any], frame: int, exact: bool = True, before: bool = False
               ) -> dict[str, Any]:
        while True:
            # What is false is left to the server's default.
            flags = {name: True for name, wanted in (("exact", exact), ("input", before)) if wanted}
            reply = self.call("render", stages=stages, frame=frame, **flags)
            if "done" not in reply:
                return reply


class Case(unittest.TestCase):
    """Has noisy.y4m and my.yaml in self.folder."""

    SIZE = "65x49"
    FRAMES = 24
    program = UNGRAIN

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="ungrain-test-")))
        os.environ["XDG_STATE_HOME"] = str(self.folder / "state")
        self.config = self.folder / "my.yaml"
        self.config.write_text(CONFIG)
        self.pattern("noisy.y4m")

    def ungrain(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([self.program, *arguments], cwd=self.folder, stdin=subprocess.DEVNULL,
                                capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def pattern(self, name: str, sigma: int = 8) -> None:
        self.ungrain("pattern", "-o", name, "--size", self.SIZE, f"--frames={self.FRAMES}",
                     f"--sigma={sigma}")

    def replay(self, *arguments: str) -> list[bytes]:
        self.ungrain("replay", *arguments, "-o", "replayed.i420")
        data = (self.folder / "replayed.i420").read_bytes()
        size = len(data) // self.FRAMES
        return [data[start:start + size] for start in range(0, len(data), size)]

    def tune(self, *arguments: str) -> Session:
        session = Session(self.program, self.folder, *(arguments or ("noisy.y4m", "-c", "my.yaml")))
        self.addCleanup(lambda: self.assertEqual(session.stop(), 0))
        return session
