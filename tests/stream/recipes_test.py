"""Runs each configuration that docs/recipes.md names, with the pattern in place of its camera."""

import json
import re
import unittest
from pathlib import Path

from rig import eventually
from rtsp_test import PASSWORD, Server

SOURCE = Path(__file__).resolve().parents[2]


class Recipes(Server):
    def start_recipe(self, name: str) -> None:
        """Keeps it off this machine's cameras, displays, network and folders."""
        self.call("ungrain", "check", SOURCE / "configs" / name)
        text = re.sub(r"^source:.*", "source: {type: pattern, size: 160x96}",
                      (SOURCE / "configs" / name).read_text(), flags=re.M)
        for theirs, ours in (("0.0.0.0:8554", f"127.0.0.1:{self.port}"), ("/etc/ungrain/", ""),
                             ("/var/lib/ungrain/", ""), ("- type: drm", "- {type: drm, card: no-card}")):
            text = text.replace(theirs, ours)
        (self.folder / "c.yaml").write_text(text)
        self.daemon = self.start()

    def test_these_are_all(self) -> None:
        named = re.findall(r"\]\(\.\./configs/(\w+)\.yaml\)", (SOURCE / "docs/recipes.md").read_text())
        self.assertCountEqual(named, ["recorder", "webcam", "preview", "classic", "tuning", "application"])

    def test_recorder(self) -> None:
        (self.folder / "door.secret").write_text(PASSWORD)
        self.start_recipe("recorder.yaml")
        for path in "door", "door-small":
            self.see(self.url(path, f"nvr:{PASSWORD}@"))

    def test_webcam(self) -> None:
        self.start_recipe("webcam.yaml")
        self.await_frames(10)
        self.stop(self.daemon)
        self.assertGreaterEqual(len(self.probe("webcam.mp4")["frames"]), 10)

    def test_preview(self) -> None:
        self.start_recipe("preview.yaml")
        self.call("ungrainctl", "preview", "split")
        self.call("ungrainctl", "set", "dct.luma=1.3 sigma")
        eventually(lambda: self.sink()["dropped_frames"]["unavailable"] > 5)
        self.assertIn("no-card", self.sink()["detail"])

    def test_the_chains_remove_noise(self) -> None:
        self.clip(6)
        self.call("ungrain", "pattern", "--size", "160x96", "--frames", "6", "--sigma", "0", "-o",
                  "clean.y4m")

        def psnr(clip: str) -> float:
            scores = json.loads(self.call("ungrain", "compare", clip, "clean.y4m", "--json").stdout)
            return float(scores["overall"]["y"]["psnr_db"])

        for name in "classic", "tuning", "application":
            self.call("ungrain", "replay", "in.y4m", "-c", SOURCE / f"configs/{name}.yaml", "-o", "out.y4m")
            self.assertGreater(psnr("out.y4m"), psnr("in.y4m") + 1, name)


if __name__ == "__main__":
    unittest.main()
