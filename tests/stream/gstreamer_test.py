"""The sink `gstreamer`."""

import os
import unittest

from rig import Rig, eventually


def sink(pipeline: str) -> str:
    return f"{{type: gstreamer, pipeline: '{pipeline}'}}"


class Pipeline(Rig):
    def test_it_gets_the_frames_exactly_at_any_size(self) -> None:
        for size in "160x96", "34x18", "33x19":
            source = self.clip(5, size)
            self.configure(sink("matroskamux ! filesink location=a.mkv"), source)
            self.run_daemon()
            self.call("gst-launch-1.0",
                      *"filesrc location=a.mkv ! matroskademux ! avenc_ffv1 ! matroskamux ! "
                      "filesink location=b.mkv".split())
            raw = ("-v", "error", "-f", "rawvideo", "-")
            self.assertTrue(self.call("ffmpeg", "-i", "b.mkv", *raw).stdout
                            == self.call("ffmpeg", "-i", "in.y4m", *raw).stdout, size)
            (self.folder / "in.y4m").unlink()

    def test_an_element_may_hold_more_frames_than_the_pool_has(self) -> None:
        self.configure(sink("timeoverlay ! x264enc rc-lookahead=60 ! mp4mux ! filesink location=a.mp4") + ", "
                       + sink("queue min-threshold-buffers=40 max-size-time=0 ! fakesink"), self.clip(90))
        self.run_daemon()
        self.assertEqual(len(self.probe("a.mp4")["frames"]), 90)

    def test_a_mistake_is_named_at_the_start(self) -> None:
        for pipeline, status, cure in (("fakesink speed=1", 78, 'no property "speed"'),
                                       ("videotestsrc ! fakesink", 78, "without a source"),
                                       ("x264enc", 78, "end it in a sink"),
                                       ("x264enk ! fakesink", 1, "spelling"),
                                       ("pipewiresink2", 1, "gstreamer1.0-pipewire")):
            self.configure(sink(pipeline))
            self.assertIn(cure, self.run_daemon(status=status))

    def test_one_that_cannot_start_or_blocks_is_tried_again(self) -> None:
        os.mkfifo(self.folder / "fifo")
        self.configure(sink("filesink location=late/a") + ", " + sink("filesink location=fifo"))
        daemon = self.start()
        eventually(lambda: "late/a" in (self.sink()["detail"] or ""))
        (self.folder / "late").mkdir()
        eventually(lambda: self.sink()["state"] == "ok")
        eventually(lambda: "stalled" in (self.sink(1)["detail"] or ""))
        self.await_frames(3)
        self.stop(daemon)

    def test_one_without_an_encoder_says_so(self) -> None:
        self.configure(sink("mp4mux ! fakesink"))
        self.start()
        eventually(lambda: "start it with an encoder" in (self.sink()["detail"] or ""))

    def test_no_client_of_the_socket_can_set_it(self) -> None:
        self.configure(sink("fakesink"))
        self.start()
        for sinks in sink("filesink location=mine"), f"{sink('fakesink')}, {sink('filesink location=mine')}":
            self.assertIn(b"needs a restart",
                          self.call("ungrainctl", "set", f"sinks=[{sinks}]", status=78).stderr)
        self.await_frames(3)
        self.assertFalse((self.folder / "mine").exists())


if __name__ == "__main__":
    unittest.main()
