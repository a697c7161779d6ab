"""The sink `rtsp`, with FFmpeg, GStreamer and OpenCV as its clients."""

import re
import signal
import socket
import subprocess
import sys
import time
import unittest
from pathlib import Path

from rig import FFMPEG, PATTERN, Rig, eventually, free_port, running

PASSWORD = "correct-horse"
OPENCV = ("import cv2, sys; video = cv2.VideoCapture(sys.argv[1]); "
          "print([video.read()[1].shape for _ in 'abc'][-1])")


class Server(Rig):
    def setUp(self) -> None:
        super().setUp()
        self.port = free_port()

    def serve(self, *sinks: str, source: str = PATTERN, chain: str = "[]") -> "subprocess.Popen[bytes]":
        self.configure(", ".join(f"{{type: rtsp, listen: {self.port}, {keys}}}" for keys in sinks), source,
                       chain)
        return self.start()

    def url(self, path: str = "camera", login: str = "") -> str:
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    def watch(self, url: str, frames: int = 5, transport: str = "tcp") -> list[str]:
        return [*FFMPEG, "-rtsp_transport", transport, "-i", url, "-frames:v", str(frames), "-f", "framecrc",
                "-"]

    def assert_seen(self, output: bytes, errors: bytes, frames: int) -> None:
        self.assertEqual(errors.decode(), "")
        self.assertEqual(len(re.findall(rb"^0,", output, re.M)), frames)

    def see(self, url: str, frames: int = 5, transport: str = "tcp") -> None:
        result = self.call(*self.watch(url, frames, transport))
        self.assert_seen(result.stdout, result.stderr, frames)

    def client(self, frames: int = 10 ** 6, transport: str = "tcp") -> "subprocess.Popen[bytes]":
        return self.enterContext(running(*self.watch(self.url(), frames, transport),
                                         stdout=subprocess.PIPE, stderr=subprocess.PIPE))

    def connect(self) -> socket.socket:
        return self.enterContext(socket.create_connection(("127.0.0.1", self.port), timeout=120))

    def ask(self, connection: socket.socket, method: str, header: str = "") -> bytes:
        path = "camera/stream=0" if method == "SETUP" else "camera"
        connection.sendall(f"{method} {self.url(path)} RTSP/1.0\r\nCSeq: 1\r\n{header}\r\n".encode())
        return connection.recv(4096)

    def set_up_stream(self, connection: socket.socket) -> bytes:
        return self.ask(connection, "SETUP", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n")


class Clients(Server):
    def test_ffmpeg_gstreamer_and_opencv_get_a_picture_without_waiting_for_a_key_frame(self) -> None:
        daemon = self.serve("keyframe_interval: 10 min", "path: hevc, codec: h265, size: 96x64")
        self.client()
        self.await_frames(3)
        for transport in "tcp", "udp":
            self.see(self.url(), transport=transport)
            self.see(self.url("hevc"), transport=transport)
            self.call("gst-launch-1.0", *f"rtspsrc location={self.url()} protocols={transport} latency=50 ! "
                      "rtph264depay ! avdec_h264 ! identity eos-after=4 ! filesink location=seen".split(),
                      status=None)
            self.assertEqual((self.folder / "seen").stat().st_size, 3 * 160 * 96 * 3 // 2)
            (self.folder / "seen").unlink()
        self.assertEqual(self.call(sys.executable, "-c", OPENCV, self.url()).stdout, b"(96, 160, 3)\n")
        self.stop(daemon)

    def test_colours_are_right(self) -> None:
        self.serve("", "path: open, encoder: openh264", "path: hevc, codec: h265",
                   source=self.bands("range: full, matrix: bt709, loop: true, fps: 30"))
        for path in "camera", "open", "hevc":
            with self.subTest(path):
                self.assert_bands("-rtsp_transport", "tcp", "-i", self.url(path))

    def test_eight_come_and_go_and_it_encodes_only_for_them(self) -> None:
        daemon = self.serve("")
        eventually(lambda: self.sink()["dropped_frames"]["unavailable"] > 5)
        self.assertEqual((self.sink()["delivered_frames"], self.sink()["state"]), (0, "ok"))
        killed = [self.client(transport=transport) for transport in ("tcp", "udp")]
        polite = [(self.client(20 + 10 * i, ("tcp", "udp")[i % 2]), 20 + 10 * i) for i in range(6)]
        for client, frames in polite:
            self.assert_seen(*client.communicate(timeout=120), frames)
        eventually(lambda: self.sink()["clients"] == 2)
        self.assertIn(b'/camera"} 2\n', self.call("ungrainctl", "status", "--prometheus").stdout)
        for client in killed:
            client.kill()
        eventually(lambda: self.sink()["clients"] == 0)
        dropped = self.sink()["dropped_frames"]["unavailable"]
        eventually(lambda: self.sink()["dropped_frames"]["unavailable"] > dropped + 5)
        self.see(self.url())
        self.stop(daemon)

    def test_a_stalled_one_holds_up_nobody_and_catches_up(self) -> None:
        # Enough to fill the sockets' buffers in a few seconds.
        daemon = self.serve("quality: 1", source="{type: pattern, size: 320x240, fps: 60, sigma: 30}")
        stalled = self.client(400)
        self.await_frames(10)
        stalled.send_signal(signal.SIGSTOP)
        self.see(self.url(), 300)
        stalled.send_signal(signal.SIGCONT)
        self.assert_seen(*stalled.communicate(timeout=120), 400)
        self.client().send_signal(signal.SIGSTOP)
        self.stop(daemon)

    def test_a_client_follows_a_change_of_size(self) -> None:
        self.serve("", chain="[geometry]")
        with (self.folder / "sizes").open("w") as sizes, running(
                "stdbuf", "-oL", "ffprobe", "-v", "error", "-show_entries", "frame=width", "-of", "flat",
                self.url(), stdout=sizes):
            eventually(lambda: "=160" in (self.folder / "sizes").read_text())
            self.call("ungrainctl", "set", "geometry.size=96x64")
            eventually(lambda: "=96" in (self.folder / "sizes").read_text())


class Guards(Server):
    def test_each_path_has_its_own_password_which_shows_nowhere(self) -> None:
        (self.folder / "a").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
        (self.folder / "b").write_text("other")
        daemon = self.serve("path: door, user: nvr, password_file: a",
                            "path: yard, user: eve, password_file: b",
                            "path: street")
        for path, login in (("door", ""), ("door", "nvr:wrong@"), ("door", "eve:other@"),
                            ("yard", f"nvr:{PASSWORD}@")):
            self.assertIn(b"401", self.call(*self.watch(self.url(path, login)), status=1).stderr)
        self.assertEqual(self.sink()["delivered_frames"], 0)
        for path, login in ("door", f"nvr:{PASSWORD}@"), ("yard", "eve:other@"), ("street", ""):
            self.see(self.url(path, login))
        self.assertIn(b"404", self.call(*self.watch(self.url("roof")), status=1).stderr)
        self.call("ungrainctl", "record", "clip", "--frames", "1")
        shown = [self.call("ungrainctl", *words.split()).stdout.decode()
                 for words in ("status", "status --json", "status --prometheus", "config")]
        self.stop(daemon)
        self.assertNotIn(PASSWORD, "".join([*shown, self.log(), (self.folder / "clip.jsonl").read_text()]))

    def test_a_stream_cannot_be_set_up_around_the_password(self) -> None:
        (self.folder / "a").write_text(PASSWORD)
        self.serve("user: nvr, password_file: a")
        self.assertRegex(self.set_up_stream(self.connect()), rb"(?s)401 .*Digest")

    def test_a_bad_password_file_stops_the_start(self) -> None:
        (self.folder / "empty").write_text("\n")
        for name, cure in (PASSWORD, "cannot read the password_file"), ("empty", "one line"):
            self.configure(f"{{type: rtsp, listen: {self.port}, user: a, password_file: {name}}}")
            log = self.run_daemon(status=78)
            self.assertIn(cure, log)
            self.assertNotIn(PASSWORD, log)

    def test_every_socket_is_on_loopback(self) -> None:
        daemon = self.serve("")
        self.client(transport="udp")
        self.await_frames(30)
        inodes = {path.resolve().name for path in Path(f"/proc/{daemon.pid}/fd").iterdir()}
        for kind in "tcp", "udp":
            rows = [line.split() for table in Path("/proc/net").glob(f"{kind}*")
                    for line in table.read_text().splitlines()]
            self.assertEqual({row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in inodes},
                             {"0100007F"})

    def test_a_port_that_is_taken_is_waited_for(self) -> None:
        with socket.create_server(("127.0.0.1", self.port)):
            self.serve("")
            self.assertIn("choose another", self.sink()["detail"])
        eventually(lambda: self.sink()["state"] == "ok")
        self.see(self.url())

    def test_idle_connections_keep_nobody_out_and_viewers_are_bounded(self) -> None:
        self.serve("")
        idle = [self.connect() for _ in range(40)]
        self.assertEqual(idle[0].recv(1), b"")
        self.see(self.url())
        eventually(lambda: self.sink()["clients"] == 0)
        answers = [self.set_up_stream(self.connect()).split()[1] for _ in range(17)]
        self.assertEqual(answers, [b"200"] * 16 + [b"503"])

    def test_a_request_without_end_is_cut_off(self) -> None:
        self.serve("")
        for start, more in (b"", b"x"), (b"OPTIONS * RTSP/1.0\r\n", b"a: b\r\n"), \
                           (b"OPTIONS * RTSP/1.0\r\nContent-Length: 1000000000\r\n\r\n", b"x"):
            connection = self.connect()
            connection.sendall(start)
            with self.assertRaises(ConnectionError):
                for _ in range(3000):
                    connection.sendall(more * 4096)
                    time.sleep(0.01)
        self.see(self.url())


if __name__ == "__main__":
    unittest.main()
