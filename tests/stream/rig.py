"""A daemon in a scratch folder, and the means to look at what it makes."""

import json
import os
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("UNGRAIN_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()
os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"

PATTERN = "{type: pattern, size: 160x96, fps: 30}"
# Orange, green and near black, which a wrong range or matrix moves by 9 or more.
BANDS = [230, 120, 30, 40, 200, 60, 20, 20, 20]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "warning"]


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it never happened")
        time.sleep(0.05)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def running(*command: str | Path, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Rig(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = os.environ | {"RUNTIME_DIRECTORY": str(self.folder), "XDG_STATE_HOME": str(self.folder)}

    def call(self, *command: str | Path, status: int | None = 0) -> "subprocess.CompletedProcess[bytes]":
        result = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, timeout=240)
        if status is not None:
            self.assertEqual(result.returncode, status, result.stderr.decode())
        return result

    def configure(self, sinks: str, source: str = PATTERN, chain: str = "[]") -> None:
        (self.folder / "c.yaml").write_text(f"source: {source}\nchain: {chain}\nsinks: [{sinks}]\n")

    def run_daemon(self, *flags: str, status: int = 0) -> str:
        return self.call("ungraind", "-c", "c.yaml", *flags, status=status).stderr.decode()

    def start(self, *prefix: str) -> "subprocess.Popen[bytes]":
        with (self.folder / "log").open("w") as log:
            daemon = self.enterContext(
                running(*prefix, "ungraind", "-c", "c.yaml", cwd=self.folder, env=self.env, stderr=log))

        def is_up() -> bool:
            self.assertIsNone(daemon.poll(), self.log())
            return self.call("ungrainctl", "status", status=None).stdout.split()[1:2] == [b"running"]

        eventually(is_up)
        return daemon

    def stop(self, daemon: "subprocess.Popen[bytes]") -> None:
        daemon.terminate()
        self.assertEqual(daemon.wait(), 0, self.log())
        self.assertNotRegex(self.log(), "CRITICAL|WARNING")

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def sink(self, index: int = 0) -> Any:
        return json.loads(self.call("ungrainctl", "status", "--json").stdout)["sinks"][index]

    def await_frames(self, count: int, index: int = 0) -> None:
        goal = self.sink(index)["delivered_frames"] + count
        eventually(lambda: self.sink(index)["delivered_frames"] >= goal)

    def clip(self, frames: int, size: str = "160x96") -> str:
        """The pattern at 30 fps, as a source that waits."""
        self.call("ungrain", "pattern", "--size", size, "--frames", str(frames), "-o", "in.y4m")
        return "{type: file, path: in.y4m}"

    def bands(self, keys: str) -> str:
        (self.folder / "bands.rgb").write_bytes(
            b"".join(bytes(BANDS[i:i + 3]) * 64 * 16 for i in (0, 3, 6)) * 5)
        return f"{{type: file, path: bands.rgb, size: 64x48, {keys}}}"

    def assert_bands(self, *video: str) -> None:
        """Decodes as the stream's tags say."""
        shown = self.call(*FFMPEG, *video, "-frames:v", "1", "-f", "rawvideo", "-vf",
                          "scale=flags=accurate_rnd+full_chroma_int,format=rgb24,scale=1:3:flags=neighbor",
                          "-").stdout
        self.assertLessEqual(max(abs(a - b) for a, b in zip(shown, BANDS, strict=True)), 4, list(shown))

    def probe(self, name: str | Path, whole: bool = True) -> Any:
        """Decodes every frame. A whole file gives no warning."""
        result = self.call("ffprobe", "-v", "warning", "-of", "json", "-show_entries",
                           "format=duration,size:stream=codec_name:frame=pts_time,key_frame,width,height",
                           name)
        if whole:
            self.assertEqual(result.stderr.decode(), "")
        return json.loads(result.stdout)

    def series(self, name: str) -> list[Path]:
        stem, extension = name.split(".")
        return sorted(self.folder.glob(f"{stem}*.{extension}"), key=lambda path: (len(path.name), path.name))
