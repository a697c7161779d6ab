"""For `tools/dev stream`: times an RTSP stream, or watches the memory while clients come and go."""

import os
import random
import re
import statistics
import subprocess
import threading
import time
import unittest
from pathlib import Path

from rig import FFMPEG, eventually, running
from rtsp_test import Server

WIDTH, HEIGHT, BITS = 1280, 720, 10


class Measure(Server):
    def test_latency(self) -> None:
        """From the moment before a frame is written to the daemon, to when FFmpeg has decoded it."""
        self.clip(30, f"{WIDTH}x{HEIGHT}")
        header, *frames = (self.folder / "in.y4m").read_bytes().split(b"FRAME\n")
        os.mkfifo(self.folder / "camera")
        self.configure(f"{{type: rtsp, listen: {self.port}, encoder: x264}}", "{type: file, path: camera}",
                       "fast")
        captured: dict[int, float] = {}
        done = threading.Event()

        def be_camera() -> None:
            """Each frame's number is a bar code in its top 32 rows."""
            with (self.folder / "camera").open("wb", buffering=0) as camera:
                camera.write(header)
                number, due = 0, time.monotonic()
                while not done.is_set():
                    row = b"".join(bytes([220 if number >> bit & 1 else 30]) * (WIDTH // BITS)
                                   for bit in range(BITS))
                    frame = b"FRAME\n" + row * 32 + frames[number % len(frames)][WIDTH * 32:]
                    time.sleep(max(due - time.monotonic(), 0))
                    captured[number] = time.monotonic()
                    camera.write(frame)
                    number, due = (number + 1) % (1 << BITS), max(due + 1 / 30, captured[number])

        writer = threading.Thread(target=be_camera)
        writer.start()
        self.start()
        self.addCleanup(writer.join)
        self.addCleanup(done.set)
        for transport in "tcp", "udp":
            began, first = time.monotonic(), 0.0
            times: list[float] = []
            with running(*FFMPEG, "-flags", "low_delay", "-probesize", "32", "-rtsp_transport", transport,
                         "-i", self.url(), "-vf", f"crop=iw:16:0:8,scale={BITS}:1:flags=area", "-pix_fmt",
                         "gray",
                         "-fps_mode", "passthrough", "-f", "rawvideo", "-", stdout=subprocess.PIPE) as client:
                assert client.stdout
                while len(times) < 450:
                    number = sum((value > 128) << bit for bit, value in enumerate(client.stdout.read(BITS)))
                    times.append(1000 * (time.monotonic() - captured[number]))
                    first = first or time.monotonic() - began
            steady = times[30:]
            print(f"{transport}: first picture after {first:.2f} s; "
                  f"{len(times) / (time.monotonic() - began - first):.1f} fps; "
                  f"latency: median {statistics.median(steady):.0f} ms, most {max(steady):.0f} ms")

    def test_soak(self) -> None:
        minutes = float(os.environ.get("UNGRAIN_SOAK_MINUTES", 10))
        self.configure(f"{{type: rtsp, listen: {self.port}}}, {{type: gstreamer, pipeline: fakesink}}, "
                       "{type: video, path: a.mp4, segment_time: 2s, max_size: 4M}, "
                       "{type: video, path: a.mkv, segment_time: 2s, max_size: 4M}", chain="[geometry]")
        daemon = self.start()
        process, choose, samples = Path(f"/proc/{daemon.pid}"), random.Random(1), []
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            clients = [subprocess.Popen(self.watch(self.url(), choose.randrange(5, 90),
                                                   choose.choice(["tcp", "udp"])),
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                       for _ in range(8)]
            time.sleep(choose.uniform(0.2, 3))
            self.call("ungrainctl", "set", f"geometry.size={choose.choice(['160x96', '96x64'])}")
            for client in clients:
                client.send_signal(choose.choice([2, 9]))
            for client in clients:
                client.wait()
            eventually(lambda: self.sink()["clients"] == 0)
            [kilobytes] = re.findall(r"RssAnon:\s*(\d+)", (process / "status").read_text())
            samples.append((int(kilobytes), len(os.listdir(process / "fd")),
                            len(os.listdir(process / "task"))))
        self.see(self.url())
        self.stop(daemon)
        size = len(samples) // 4
        quarters = [[statistics.median(column) for column in zip(*samples[i * size:][:size])]
                    for i in range(4)]
        print(f"{8 * len(samples)} clients; kB, descriptors and threads in each quarter: {quarters}")
        for second, last, slack in zip(quarters[1], quarters[3], (4096, 4, 4)):
            self.assertLess(last, second + slack)


if __name__ == "__main__":
    unittest.main()
