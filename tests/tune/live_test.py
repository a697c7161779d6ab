"""`ungrain tune --live` on a real ungraind: its calls, and then its page in headless Chromium."""

import itertools
import json
import os
import pty
import shlex
import socket
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

from browser import CHROMIUM, Browser
from session import DEVICE, PATIENCE, UNGRAIN, Case, Session

BIN = os.path.dirname(UNGRAIN)
GAIN = '[id="edge.gain"]'
CONFIG = DEVICE + """\
# The yard.
source: {type: pattern, size: 64x48}   # for now
chain:
  - temporal: {motion: none, effort: 1}  # a fixed camera
  - edge:
      gain: 0.3   # mild
sinks: []
control: {socket: control}
"""


def eventually(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def with_gain(stages: list[Any], gain: str) -> list[Any]:
    return [{**stage, "params": {**stage["params"], "gain": gain}} if stage["id"] == "edge" else stage
            for stage in stages]


class LiveCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.config.write_text(CONFIG)

    def ctl(self, *arguments: str) -> str:
        return subprocess.run([f"{BIN}/ungrainctl", "--socket", "control", *arguments], cwd=self.folder,
                              capture_output=True, text=True, timeout=PATIENCE).stdout

    def status(self) -> Any:
        return json.loads(self.ctl("status", "--json") or "{}")

    def start_daemon(self, *settings: str, state: str = "running") -> None:
        self.daemon = subprocess.Popen(
            [f"{BIN}/ungraind", "-c", "my.yaml", *(f"--set={setting}" for setting in settings)],
            cwd=self.folder, stderr=subprocess.DEVNULL)
        self.addCleanup(self.daemon.wait, PATIENCE)
        self.addCleanup(self.daemon.terminate)
        eventually(lambda: self.daemon.poll() is not None or self.status().get("state") == state)
        self.assertIsNone(self.daemon.poll())

    def stop_daemon(self) -> None:
        self.daemon.terminate()
        self.assertEqual(self.daemon.wait(PATIENCE), 0)

    def live(self, *arguments: str) -> Session:
        return self.tune("--live", "--socket", "control", *arguments)

    def runs_gain(self, gain: str) -> bool:
        return f"      gain: {gain}\n" in self.ctl("config")


class Calls(LiveCase):
    def picture(self, session: Session) -> dict[str, Any]:
        return dict(eventually(lambda: (reply := session.call("watch"))["planes"] and reply))

    def connect(self, name: str) -> socket.socket:
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.connect(str(self.folder / name))
        return client

    def forward(self, name: str) -> None:
        """Passes connections on to the daemon, as ssh -L does."""
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.folder / name))
        listener.listen()
        self.addCleanup(listener.shutdown, socket.SHUT_RDWR)

        def copy(source: socket.socket, target: socket.socket) -> None:
            try:
                while data := source.recv(1000):
                    target.sendall(data)
                target.shutdown(socket.SHUT_WR)
            except OSError:
                pass

        def serve() -> None:
            try:
                while True:
                    ends = self.enterContext(listener.accept()[0]), self.connect("control")
                    for pair in ends, ends[::-1]:
                        threading.Thread(target=copy, args=pair, daemon=True).start()
            except OSError:
                pass

        threading.Thread(target=serve, daemon=True).start()

    def watch_a_pipe(self, chain: str, aligned: str, preview: str) -> tuple[list[bytes], bytes]:
        """Checks pairs against a replay of what the daemon was fed. Returns that, and the daemon's output."""
        frames = self.replay("noisy.y4m", "--set=chain=[]")
        self.config.write_text(DEVICE + f"""\
source: {{type: file, path: pipe.i420, size: {self.SIZE}}}
chain: {chain}
sinks: [{{type: file, path: {preview}.i420}}]
control: {{socket: control}}
""")
        os.mkfifo(self.folder / "pipe.i420")
        self.start_daemon(state="waiting")
        self.ctl("preview", preview)
        session = self.live()
        fed: list[bytes] = []
        done = threading.Event()

        def feed() -> None:
            with open(self.folder / "pipe.i420", "wb", buffering=0) as pipe:
                for frame in itertools.cycle(frames):
                    if done.wait(0.01):
                        return
                    pipe.write(frame)
                    fed.append(frame)

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            pairs = [self.picture(session) for _ in range(6)]
        finally:
            done.set()
            feeder.join()
        self.assertEqual(self.daemon.wait(PATIENCE), 0)

        (self.folder / "fed.i420").write_bytes(b"".join(fed))
        self.FRAMES = len(fed)
        afters = self.replay("fed.i420", "--size", self.SIZE, "-c", "my.yaml")
        befores = self.replay("fed.i420", "--size", self.SIZE, "-c", "my.yaml", f"--set=chain={aligned}")
        for pair in pairs:
            self.assertEqual(pair["planes"], afters[pair["frame"]] + befores[pair["frame"]], pair["frame"])
        return afters, (self.folder / f"{preview}.i420").read_bytes()

    def test_a_pair_is_one_frame_and_leaves_the_output_alone(self) -> None:
        afters, output = self.watch_a_pipe("[{temporal: {motion: none, effort: 1}}]", "[]", "off")
        self.assertEqual(output, b"".join(afters))

    def test_so_it_does_with_geometry_and_a_delay(self) -> None:
        geometry = "{geometry: {crop: [8, 4, 40, 30], rotate: 90}}"
        temporal = "{temporal: {motion: none, effort: 1, delay: 1}}"
        afters, output = self.watch_a_pipe(f"[{temporal}, {geometry}]", f"[{geometry}]", "off")
        self.assertEqual(output, b"".join(afters))

    def test_a_pair_does_not_show_the_preview(self) -> None:
        afters, output = self.watch_a_pipe("[{temporal: {motion: none, effort: 1, delay: 1}}]", "[]", "split")
        self.assertNotEqual(output, b"".join(afters))

    def test_times_and_noise_are_the_daemons(self) -> None:
        self.start_daemon("noise=5")
        session = self.live()
        reply = eventually(lambda: (reply := self.picture(session))["noise"] and reply["times"] and reply)
        self.assertEqual((reply["sigma"], reply["noise"]["luma"]), (5, {"sigma": [5] * 8, "bands": [1] * 8}))
        self.assertLessEqual({"temporal", "edge"}, {time["id"] for time in reply["times"]})
        self.assertEqual(reply["source"]["device"], self.status()["device"]["name"])
        self.assertEqual(session.call("watch", picture=False)["planes"], b"")

    def test_steering_and_saving(self) -> None:
        self.start_daemon()
        session = self.live()
        stages = session.call("session")["stages"]
        crop = {"type": "geometry", "id": "cut", "params": {"crop": "[0, 0, 32, 24]"}}
        self.assertEqual(session.call("steer", stages=[*stages, crop])["status"], 200)
        eventually(lambda: self.picture(session)["width"] == 32)

        too_large = [*stages, {**crop, "params": {"crop": "[0, 0, 320, 240]"}}]
        for name in "steer", "save":
            self.assertIn("64x48", session.call(name, stages=too_large)["error"])
        self.assertEqual(self.config.read_text(), CONFIG)

        self.assertEqual(session.call("save", stages=with_gain(stages, "0.5"))["status"], 200)
        self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", "gain: 0.5"))
        self.assertTrue(self.runs_gain("0.5"))
        self.assertEqual(session.call("session")["old"], with_gain(stages, "0.5"))

    def test_a_failed_save_loses_nothing(self) -> None:
        self.start_daemon()
        (self.folder / "away").mkdir()
        session = self.live("-o", "away/new.yaml")
        (self.folder / "away").rmdir()
        stages = with_gain(session.call("session")["stages"], "0.5")
        self.assertIn("cannot save away/new.yaml", session.call("save", stages=stages)["error"])
        self.assertTrue(self.runs_gain("0.5"))
        (self.folder / "away").mkdir()
        self.assertEqual(session.call("save", stages=stages)["status"], 200)
        self.assertEqual((self.folder / "away/new.yaml").read_text(), CONFIG.replace("0.3", "0.5"))
        self.assertEqual(self.config.read_text(), CONFIG)

    def test_a_file_that_was_spoilt_since_the_start_is_left_alone(self) -> None:
        self.start_daemon()
        self.config.write_text("chain: [")
        session = self.live()
        self.picture(session)
        self.assertEqual(session.call("session")["saves_to"], "")

    def test_a_source_that_falls_silent(self) -> None:
        os.mkfifo(self.folder / "pipe.yuyv")
        pipe = self.enterContext(open(self.folder / "pipe.yuyv", "r+b", buffering=0))
        frame = bytes([90, 60, 90, 200]) * 128
        pipe.write(frame)
        self.start_daemon("source={type: file, path: pipe.yuyv, size: 16x16}", "chain=[]")
        eventually(lambda: self.status()["processed_frames"])
        session = self.live()
        reply = session.call("watch")
        self.assertEqual((reply["answers"], reply["trouble"]), (True, "no frame has come for 5 s"))
        with ThreadPoolExecutor() as pool:
            picture = pool.submit(self.picture, session)
            eventually(lambda: pipe.write(frame) and picture.done())
        self.assertEqual(picture.result()["planes"], bytes([90] * 256 + [60] * 64 + [200] * 64) * 2)

    def test_a_forwarded_socket_names_no_file_here(self) -> None:
        self.start_daemon()
        self.forward("tunnel")
        for arguments, saves_to in ("", ""), ("-o new.yaml", "new.yaml"), ("-c my.yaml", "my.yaml"):
            session = self.tune("--live", "--socket", "tunnel", *arguments.split())
            self.picture(session)
            described = session.call("session")
            self.assertEqual(described["saves_to"], saves_to)
            if saves_to:
                session.call("save", stages=with_gain(described["stages"], "0.5"))
                self.assertRegex((self.folder / saves_to).read_text(), "(?s)type: pattern.*gain: 0.5")

    def test_a_stalled_client_does_not_hold_up_even_a_source_that_can_wait(self) -> None:
        self.ungrain("pattern", "-o", "large.y4m", "--size", "1280x720", "--frames", "1")
        self.start_daemon("source={type: file, path: large.y4m, loop: true, fps: 100}", "chain=[]")
        client = self.connect("control")
        client.sendall(b'{"request":"snapshot","of":"pair"}\n')
        received = b""
        while b'"frame"' not in received:
            received += client.recv(1000)
        start = self.status()["processed_frames"]
        eventually(lambda: self.status()["processed_frames"] > start + 10)
        self.assertIn(b'"complete"', client.makefile("rb").read()[-100:])

    def test_a_daemon_that_stops_and_returns_at_another_size(self) -> None:
        self.start_daemon()
        session = self.live()
        stages = with_gain(session.call("session")["stages"], "0.5")
        self.stop_daemon()
        reply = session.call("watch")
        self.assertFalse(reply["answers"])
        self.assertIn("no daemon listens", reply["trouble"])
        self.assertEqual(session.call("steer", stages=stages)["status"], 500)
        self.assertEqual(session.call("save", stages=stages)["status"], 200)
        self.start_daemon("source.size=96x64")
        self.assertEqual(self.picture(session)["width"], 96)
        self.assertEqual(session.call("size", stages=[])["width"], 96)
        self.assertTrue(self.runs_gain("0.5"))

    def test_ending_offers_the_old_values(self) -> None:
        self.start_daemon()
        for answer, gain in (b"\n", "0.3"), (b"n\n", "0.5"), (None, "0.7"):
            keyboard, terminal = pty.openpty()
            self.addCleanup(os.close, keyboard)
            self.addCleanup(os.close, terminal)
            session = Session(self.program, self.folder, "--live", "--socket", "control",
                              stdin=terminal if answer else subprocess.DEVNULL, stderr=subprocess.PIPE)
            stages = session.call("session")["stages"]
            session.call("steer", stages=with_gain(stages, "0.5" if answer else "0.7"))
            os.write(keyboard, answer or b"")
            self.assertEqual(session.stop(), 0)
            assert session.process.stderr
            with session.process.stderr as lines:
                told = lines.read()
            self.assertEqual("[Y/n]" in told, bool(answer))
            self.assertTrue(self.runs_gain(gain))
        self.ctl(*shlex.split(told.splitlines()[-1])[3:])
        self.assertTrue(self.runs_gain("0.5"))

    def test_command_lines(self) -> None:
        for arguments, status, message in [
                ("", 64, "--live"), ("noisy.y4m --socket control", 64, "--live"),
                ("--live --socket control noisy.y4m", 64, "leave out the clip"),
                ("--live --socket control --set edge.gain=1", 64, "leave out --set"),
                ("--live --socket control --instance door", 64, "not both"),
                ("--live --socket control", 1, "no daemon listens on control")]:
            self.assertIn(message, self.ungrain("tune", *arguments.split(), status=status).stderr)


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class Page(LiveCase):
    def test_a_session(self) -> None:
        os.mkfifo(self.folder / "silent.y4m")
        self.start_daemon("source={type: file, path: silent.y4m}", state="waiting")
        page = Browser()
        self.addCleanup(page.close)
        page.open(self.live().address, state="waiting")
        self.assertIn("waiting for data", page.get("#notice"))
        self.stop_daemon()
        page.wait("$('#notice').textContent.includes('no daemon listens')")
        self.start_daemon()
        page.wait("$('#status').dataset.state === 'live' && $('#format').textContent.startsWith('64×48')")
        page.wait("$('#notice').textContent === '' && !!$('#brightness circle') && !!$('#times rect')")

        page.enter(GAIN, "0.5")
        eventually(lambda: self.runs_gain("0.5"))
        page.reload(state="live")
        self.assertEqual(page.questions, 1)
        self.assertEqual(page.get("#actions button"), "Put the old values back")
        page.click("#actions button")
        eventually(lambda: self.runs_gain("0.3"))

        self.ctl("set", "edge.gain=0.6")
        page.wait(f"$('{GAIN}').value === '0.6'")
        self.stop_daemon()
        self.start_daemon("source.size=96x64")
        page.wait(f"$('{GAIN}').value === '0.3' && $('#format').textContent.startsWith('96×64')")
        page.click("#actions button")  # Send mine again.
        eventually(lambda: self.runs_gain("0.6"))

        page.click("#save")
        page.wait("$('#dirty').textContent === 'saved' && $('#put-back').disabled")
        self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", "gain: 0.6"))
        page.reload(state="live")
        self.assertEqual((page.questions, page.problems), (1, []))


if __name__ == "__main__":
    unittest.main()
