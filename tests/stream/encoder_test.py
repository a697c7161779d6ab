"""The choice of an encoder, its failures, and what may not be installed."""

import shutil
import unittest
from pathlib import Path

from rig import BUILD, Rig, eventually

SINKS = "{{type: video, path: a.mp4, {}}}, {{type: file, path: /dev/null}}"


class FakeHardware(Rig):
    def setUp(self) -> None:
        super().setUp()
        self.env |= {"GST_PLUGIN_PATH": str(BUILD / "tests/stream/plugins"),
                     "GST_REGISTRY": str(BUILD / "tests/stream/registry.bin")}
        self.order = self.folder / "encoder"

    def test_hardware_is_taken_if_it_works_and_else_no_frame_is_lost(self) -> None:
        self.configure(SINKS.format(""), self.clip(20))
        for order, chosen in (("", "v4l2h264enc"), ("fail", "x264enc"), ("swallow", "x264enc"),
                              ("hang", "x264enc")):
            with self.subTest(order):
                self.order.write_text(order)
                log = self.run_daemon()
                self.assertIn(f"encoding with {chosen}", log)
                self.assertEqual("v4l2h264enc does not work" in log, bool(order))
                self.assertEqual(len(self.probe(self.series("a.mp4")[-1])["frames"]), 20)

    def test_one_that_fails_or_stalls_is_restarted_and_other_sinks_go_on(self) -> None:
        self.configure(SINKS.format("encoder: v4l2"))
        for order, detail in ("fail", "on fire"), ("swallow", "stalled"), ("hang", "stalled"):
            with self.subTest(order):
                daemon = self.start()
                self.await_frames(3)
                self.order.write_text(order)
                eventually(lambda: detail in (self.sink()["detail"] or ""))
                self.await_frames(3, index=1)
                self.order.unlink()
                eventually(lambda: self.sink()["state"] == "ok")
                self.assertEqual(self.sink()["encoder"], "v4l2h264enc")
                self.stop(daemon)
                self.assertEqual(self.log().count("error:"), 1)
                self.assertGreater(len(self.probe(self.series("a.mp4")[-1])["frames"]), 1)

    def test_software_takes_over_from_hardware_that_breaks(self) -> None:
        self.configure(SINKS.format(""))
        self.start()
        self.await_frames(3)
        self.order.write_text("fail")
        eventually(lambda: (self.sink()["encoder"], self.sink()["state"]) == ("x264enc", "ok"))


class Missing(Rig):
    def test_a_plugin_is_named_with_its_package_and_other_sinks_go_on(self) -> None:
        installed = next(Path("/usr/lib").glob("*/gstreamer-1.0/libgstcoreelements.so")).parent
        plugins = self.folder / "plugins"
        plugins.mkdir()
        self.env |= {"GST_PLUGIN_SYSTEM_PATH_1_0": str(plugins),
                     "GST_REGISTRY": str(self.folder / "registry")}
        self.configure(SINKS.format(""))
        steps = [("coreelements", "plugins-base"), ("app videoconvertscale", "plugins-good"),
                 ("isomp4", "plugins-ugly"), ("openh264", "plugins-bad")]
        for names, package in steps:
            for name in names.split():
                (plugins / f"libgst{name}.so").symlink_to(installed / f"libgst{name}.so")
            log = self.run_daemon("--frames", "3", status=1)
            self.assertIn(f"install the package gstreamer1.0-{package}", log)
            self.assertIn("/dev/null: 3 delivered", log)
        (plugins / "libgstvideoparsersbad.so").symlink_to(installed / "libgstvideoparsersbad.so")
        self.assertIn("encoding with openh264enc", self.run_daemon("--frames", "3"))

    def test_the_daemon_runs_without_gstreamer(self) -> None:
        self.assertNotIn(b"libgst", self.call("readelf", "--dynamic", BUILD / "bin/ungraind").stdout)
        (self.folder / "bin").mkdir()
        command = [shutil.copy(BUILD / "bin/ungraind", self.folder / "bin"), "-c", "c.yaml", "--frames", "3"]
        self.configure(SINKS.format(""))
        self.assertIn(b"-DUNGRAIN_GSTREAMER=ON", self.call(*command, status=1).stderr)
        (self.folder / "lib/ungrain").mkdir(parents=True)
        (self.folder / "lib/ungrain/streaming.so").write_text("it cannot be loaded")
        log = self.call(*command, status=1).stderr
        self.assertIn(b"install the packages libgstrtspserver-1.0-0", log)
        self.assertIn(b"/dev/null: 3 delivered", log)


if __name__ == "__main__":
    unittest.main()
