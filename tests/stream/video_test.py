"""The sink `video`, judged by FFmpeg."""

import signal
import time
import unittest

from rig import Rig, eventually

BOTH = "{{type: video, path: a.mp4, {0}}}, {{type: video, path: a.mkv, {0}}}"
NAMES = ("a.mp4", "a.mkv")


class Video(Rig):
    def test_a_clip_keeps_its_frames_and_times_and_nothing_is_overwritten(self) -> None:
        self.configure(BOTH.format("keyframe_interval: 500 ms"), self.clip(45, "161x97"))
        (self.folder / "a.mp4").write_text("mine")
        self.assertIn("encoding with x264enc", self.run_daemon())
        self.assertEqual((self.folder / "a.mp4").read_text(), "mine")
        for name in "a-1.mp4", "a.mkv":
            video = self.probe(name)
            self.assertAlmostEqual(float(video["format"]["duration"]), 1.5, delta=0.002)
            self.assertEqual([round(30 * float(f["pts_time"])) for f in video["frames"]], list(range(45)))
            self.assertEqual([i for i, f in enumerate(video["frames"]) if f["key_frame"]], [0, 15, 30])
            self.assertEqual({(f["width"], f["height"]) for f in video["frames"]}, {(160, 96)})

    def test_colours_are_right_for_every_range_matrix_and_encoder(self) -> None:
        names = {"x264.mp4": "", "x264.mkv": "", "x265.mp4": "codec: h265", "open.mp4": "encoder: openh264"}
        sinks = ", ".join(f"{{type: video, path: {name}, {keys}}}" for name, keys in names.items())
        for colours in ((r, m) for r in ("limited", "full") for m in ("bt601", "bt709")):
            self.configure(sinks, self.bands("range: {}, matrix: {}".format(*colours)))
            self.run_daemon()
            for name in names:
                with self.subTest([name, *colours]):
                    self.assert_bands("-i", name)
                (self.folder / name).unlink()

    def test_bitrate_and_quality_decide_the_size(self) -> None:
        for encoder in "encoder: x264", "encoder: openh264", "codec: h265":
            keys = ("bitrate: 100k", "bitrate: 800k", "quality: 30", "quality: 5")
            self.configure(", ".join(f"{{type: video, path: v{i}.mp4, {encoder}, {key}}}"
                                     for i, key in enumerate(keys)), self.clip(60))
            self.run_daemon()
            sizes = [path.stat().st_size for path in self.series("v.mp4")]
            with self.subTest(encoder):
                self.assertAlmostEqual(sizes[1] * 8 / 2, 800e3, delta=400e3)
                self.assertGreater(sizes[1], 2 * sizes[0])
                self.assertGreater(sizes[3], 2 * sizes[2])
            for path in self.series("v.mp4") + self.series("in.y4m"):
                path.unlink()

    def test_segments_lose_no_frame_and_keep_their_limits(self) -> None:
        self.configure(BOTH.format("segment_time: 1s") + ", {type: video, path: b.mp4, segment_size: 100k}, "
                       "{type: video, path: c.mkv, max_size: 200k}", self.clip(100))
        self.run_daemon()
        for name in NAMES:
            self.assertEqual([len(self.probe(path)["frames"]) for path in self.series(name)],
                             [30, 30, 30, 10])
        self.assertGreater(len(self.series("b.mp4")), 1)
        self.assertLessEqual(max(path.stat().st_size for path in self.series("b.mp4")), 100 << 10)
        self.assertEqual(sum(len(self.probe(path)["frames"]) for path in self.series("b.mp4")), 100)
        self.assertFalse((self.folder / "c.mkv").exists())
        self.assertIn(sum(path.stat().st_size for path in self.series("c.mkv")), range(100 << 10, 200 << 10))

    def test_dropped_frames_do_not_shorten_it(self) -> None:
        self.configure(BOTH.format(""))
        daemon = self.start()
        self.await_frames(5)
        daemon.send_signal(signal.SIGSTOP)
        time.sleep(3)
        daemon.send_signal(signal.SIGCONT)
        self.await_frames(5)
        self.stop(daemon)
        for name in NAMES:
            self.assertGreater(float(self.probe(name)["frames"][-1]["pts_time"]), 3)

    def test_it_plays_after_a_kill_and_lacks_under_two_seconds(self) -> None:
        self.configure(BOTH.format("keyframe_interval: 1 min"))
        daemon = self.start()
        self.await_frames(100)
        delivered = self.sink()["delivered_frames"]
        daemon.kill()
        daemon.wait()
        for name in NAMES:
            self.assertGreater(len(self.probe(name, whole=name == "a.mp4")["frames"]), delivered - 60)

    def test_it_plays_after_a_full_disk_and_goes_on_once_there_is_room(self) -> None:
        (self.folder / "disk").mkdir()
        if self.call("unshare", "-rm", "mount", "-t", "tmpfs", "none", "disk", status=None).returncode:
            self.skipTest("cannot mount in a namespace of its own")
        for name in NAMES:
            self.configure(f"{{type: video, path: disk/{name}, quality: 10}}, "
                           f"{{type: file, path: /dev/null}}")
            daemon = self.start("unshare", "-rm", "sh", "-c", """mount -t tmpfs -o size=4M none disk &&
                                head -c 3M /dev/zero >disk/other && exec "$@" """, "sh")
            disk = self.folder.joinpath(f"/proc/{daemon.pid}/cwd/disk")
            eventually(lambda: "No space left" in (self.sink()["detail"] or ""))
            self.assertGreater(len(self.probe(disk / name)["frames"]), self.sink()["delivered_frames"] - 60)
            self.await_frames(5, index=1)
            (disk / "other").unlink()
            eventually(lambda: self.sink()["state"] == "ok")
            self.assertTrue((disk / name.replace(".", "-1.")).exists())
            self.stop(daemon)

    def test_a_new_size_or_a_deleted_file_starts_the_next(self) -> None:
        self.configure("{type: video, path: a.mp4}", chain="[geometry]")
        daemon = self.start()
        self.await_frames(3)
        (self.folder / "a.mp4").unlink()
        eventually((self.folder / "a-1.mp4").exists)
        self.call("ungrainctl", "set", "geometry.size=96x64")
        eventually((self.folder / "a-2.mp4").exists)
        self.stop(daemon)
        self.assertEqual([self.probe(path)["frames"][0]["width"] for path in self.series("a.mp4")], [160, 96])

    def test_a_path_is_never_read_as_a_pipeline(self) -> None:
        name = 'a" ! filesink location=%d b.mp4'
        self.configure(f"{{type: video, path: '{name}'}}", self.clip(3))
        self.run_daemon()
        self.assertEqual(len(self.probe(self.folder / name)["frames"]), 3)

    def test_a_missing_folder_is_waited_for(self) -> None:
        self.configure("{type: video, path: late/a.mp4}")
        self.assertIn("cannot create", self.run_daemon("--frames", "3", status=1))
        daemon = self.start()
        (self.folder / "late").mkdir()
        self.await_frames(5)
        self.assertEqual(self.sink()["state"], "ok")
        self.stop(daemon)
        self.assertGreater(len(self.probe("late/a.mp4")["frames"]), 4)


if __name__ == "__main__":
    unittest.main()
