"""The command and its server, through HTTP."""

import json
import os
import random
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from session import CONFIG, DEVICE, STAGED, Case, Session


def stages_of(session: Session, gain: str | None = None) -> list[Any]:
    stages: list[Any] = session.call("session")["stages"]
    if gain:
        stages[1]["params"]["gain"] = gain
    return stages


class Pictures(Case):
    def test_a_chain_that_delays_and_halves_gives_every_frame(self) -> None:
        self.program = STAGED
        self.config.write_text(DEVICE + "chain: [halve, wait: {frames: 2}]\n")
        inputs = self.replay("noisy.y4m", "-c", "my.yaml", "--set=chain=[halve]")
        results = self.replay("noisy.y4m", "-c", "my.yaml")
        session = self.tune()
        stages = session.call("session")["stages"]
        for frame in (20, 3, *range(self.FRAMES), 22):
            reply = session.render(stages, frame, before=True)
            self.assertEqual((reply["frame"], reply["width"], reply["height"]), (frame, 32, 24))
            self.assertEqual(reply["planes"], results[frame] + inputs[frame], frame)

    def test_any_walk_gives_the_frames_of_a_replay(self) -> None:
        session = self.tune()
        inputs = self.replay("noisy.y4m", "-c", "my.yaml", "--set", "chain=[]")
        chains = [(stages_of(session, gain), self.replay("noisy.y4m", "-cmy.yaml", f"--set=edge.gain={gain}"))
                  for gain in ("0.3", "2")]
        chains.append((stages_of(session)[:1], self.replay("noisy.y4m", "-cmy.yaml", "--set=edge.gain=0")))
        self.assertEqual(len({frames[-1] for _, frames in chains}), 3)
        dice = random.Random(1)
        frame, previews = 0, 0
        stages, expected = chains[0]
        for step in range(150):
            if dice.random() < 0.25:
                stages, expected = dice.choice(chains)
            frame = (frame + dice.choice([-1, 0, 1, 1, dice.randrange(self.FRAMES)])) % self.FRAMES
            exact = dice.random() < 0.3
            reply = session.render(stages, frame, exact, before=True)
            size = len(inputs[0])
            self.assertEqual(reply["planes"][size:], inputs[frame], step)
            if exact or reply["first"] == 0:
                self.assertEqual((reply["first"], reply["planes"][:size]), (0, expected[frame]), step)
            else:
                self.assertLess(reply["first"], frame)
                previews += 1
        self.assertGreater(previews, 5)

    def test_the_noise_is_that_of_the_file_as_it_is_now(self) -> None:
        sessions = [self.tune(), self.tune("noisy.y4m", "-cmy.yaml", "-onew.yaml")]
        overruled = self.tune("noisy.y4m", "-cmy.yaml", "--set=noise=2", "--set=edge.gain=0.3")
        stages = stages_of(overruled)
        pictures = []
        for noise, sigma in ("2", 0), ("profile.yaml", 5), ("profile.yaml", 20):
            (self.folder / "profile.yaml").write_text(
                f"version: 1\ngains: {{1: {{luma: {{sigma: {sigma}}}, chroma: {{sigma: 3}}}}}}")
            self.config.write_text(f"{CONFIG}noise: {noise}\n")
            pictures.append(self.replay("noisy.y4m", "-cmy.yaml")[5])
            for session in sessions:
                self.assertEqual(session.render(stages, 5)["planes"], pictures[-1])
                self.assertEqual(session.call("yaml", stages=stages)["text"], self.config.read_text())
        self.assertEqual(len(set(pictures)), 3)
        self.assertEqual(overruled.render(stages, 5)["planes"], pictures[0])
        self.config.write_text("noise: [half typed")
        self.assertIn("my.yaml", sessions[0].call("noise")["problem"])
        self.assertEqual(sessions[0].render(stages, 5)["planes"], pictures[-1])

    def test_stepping_stays_exact(self) -> None:
        session = self.tune()
        stages = stages_of(session)
        for frame in [*range(self.FRAMES), *reversed(range(self.FRAMES))]:
            self.assertEqual(session.render(stages, frame, exact=False)["first"], 0)

    def test_raw_frames_and_gain_act_as_in_a_replay(self) -> None:
        (self.folder / "in.raw").write_bytes(random.Random(2).randbytes(self.FRAMES * 32 * 16 * 2))
        arguments = ["in.raw", "-c", "my.yaml", "--size=32x16", "--format=yuyv", "--set=edge.threshold=60"]
        session = self.tune(*arguments, "--gain", "8")
        picture = session.render(stages_of(session), 3)["planes"]
        self.assertEqual(picture, self.replay(*arguments, "--gain", "8")[3])
        self.assertNotEqual(picture, self.replay(*arguments)[3])

    def test_a_newer_request_ends_an_older_one(self) -> None:
        # So long that no request for its last frame can finish in one part.
        with open(self.folder / "long.nv12", "wb") as clip:
            clip.truncate(16 * 16 * 3 // 2 * 1_000_000)
        session = self.tune("long.nv12", "--size", "16x16", "-c", "my.yaml")
        stages = stages_of(session)
        with ThreadPoolExecutor() as pool:
            for _ in range(200):
                slow = pool.submit(session.call, "render", stages=stages, frame=999_999, exact=True,
                                   input=False)
                while not slow.done():
                    session.render(stages, 0)
                if slow.result()["stale"]:
                    return
        self.fail("no request was dropped")

    def test_memory_does_not_follow_the_clip(self) -> None:
        with open(self.folder / "big.nv12", "wb") as clip:
            clip.truncate(1920 * 1080 * 3 // 2 * 300)
        self.config.write_text(DEVICE + "chain: []")
        session = self.tune("big.nv12", "--size", "1920x1080", "-c", "my.yaml")

        def megabytes() -> int:
            pages = Path(f"/proc/{session.process.pid}/statm").read_text().split()[1]
            return int(pages) * os.sysconf("SC_PAGESIZE") >> 20

        session.render([], 0)
        start = megabytes()
        self.assertEqual(session.render([], 299)["frame"], 299)
        self.assertLess(megabytes() - start, 450, "the clip has 890 MB")

    def test_figures(self) -> None:
        self.pattern("clean.y4m", sigma=0)
        session = self.tune("noisy.y4m", "-c", "my.yaml", "--reference", "clean.y4m", "--budget-ms", "7")
        self.assertEqual(session.call("session")["budget_ms"], 7)
        reply = session.render(stages_of(session), 0)
        self.ungrain("replay", "noisy.y4m", "-c", "my.yaml", "-o", "out.y4m")
        for side, clip in ("input", "noisy.y4m"), ("output", "out.y4m"):
            compared = self.ungrain("compare", clip, "clean.y4m", "--frames", "1").stdout
            self.assertIn(f"{reply['scores'][side][0]['psnr_db']:.2f}", compared)
        reply = session.render(stages_of(session), 20)
        self.assertAlmostEqual(reply["noise"]["luma"]["sigma"][3], 8, delta=3)
        timed = {time["id"] for time in reply["times"] if time["time_ms"] > 0}
        self.assertLessEqual({"temporal", "edge"}, timed)

    def test_a_clip_that_shrinks_is_an_error_and_no_end(self) -> None:
        session = self.tune()
        os.truncate(self.folder / "noisy.y4m", 30_000)
        self.assertIn("noisy.y4m ends after", session.render([], 20)["error"])
        self.assertEqual(session.render([], 1)["frame"], 1)


class Saving(Case):
    def test_changes_only_what_was_edited(self) -> None:
        session = self.tune()
        stages = stages_of(session, "0.5")
        self.assertEqual(session.call("save", stages=stages[:1])["status"], 200)
        self.assertEqual([line for line in self.config.read_text().splitlines() if "edge" in line],
                         ["  # - edge:"])
        self.assertEqual(session.call("save", stages=stages)["status"], 200)
        self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", "gain: 0.5"))
        self.assertEqual(session.call("yaml", stages=stages)["text"], self.config.read_text())
        self.assertEqual(stages_of(session), stages)

    def test_keeps_what_others_wrote(self) -> None:
        session = self.tune()
        self.config.write_text(CONFIG + "# mine\n")
        self.assertEqual(session.call("save", stages=stages_of(session, "0.5"))["status"], 200)
        self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", "gain: 0.5") + "# mine\n")
        for theirs in CONFIG.replace("gain: 0.3", "gain: 4"), "chain: [half typed":
            self.config.write_text(theirs)
            self.assertIn("my.yaml", session.call("save", stages=stages_of(session, "1"))["error"])
            self.assertEqual(self.config.read_text(), theirs)

    def test_a_disabled_stage_stays_in_the_file_and_out_of_the_picture(self) -> None:
        session = self.tune()
        stages = stages_of(session)
        stages[1]["enabled"] = False
        self.assertEqual(session.call("save", stages=stages)["status"], 200)
        self.assertEqual(self.config.read_text(), CONFIG.replace("sinks", "      enabled: false\nsinks"))
        self.assertEqual(stages_of(self.tune()), stages)
        self.assertEqual(session.render(stages, 2)["planes"], session.render(stages[:1], 2)["planes"])
        del stages[1]["enabled"]  # As a client that does not know the field.
        self.assertEqual(session.call("save", stages=stages)["status"], 200)
        self.assertEqual(self.config.read_text(), CONFIG)

    def test_a_save_never_undoes_one_that_it_has_not_seen(self) -> None:
        session = self.tune()
        base, first, second = (stages_of(session, gain) for gain in (None, "1", "2"))
        for stages, seen, status, gain in [
                (first, base, 200, 1), (second, base, 409, 1), (base, base, 409, 1),
                (first, base, 200, 1), (second, first, 200, 2)]:
            self.assertEqual(session.call("save", stages=stages, base=seen)["status"], status)
            self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", f"gain: {gain}"))

    def test_settings_hold_only_until_a_save(self) -> None:
        session = self.tune("noisy.y4m", "-cmy.yaml", "--set=edge.gain=2")
        self.assertEqual(stages_of(session), stages_of(session, "2"))
        session.call("save", stages=stages_of(session, "0.3"))
        self.assertEqual(stages_of(session)[1]["params"]["gain"], "0.3")

    def test_a_preset_needs_an_output(self) -> None:
        self.assertIn("-o FILE", self.tune("noisy.y4m", "-c", "fast").call("save", stages=[])["error"])
        session = self.tune("noisy.y4m", "-c", "fast", "-o", "new.yaml", "--set", "dct.luma=7")
        self.assertEqual(session.call("save", stages=stages_of(session))["status"], 200)
        self.assertEqual(self.ungrain("check", "new.yaml").stdout,
                         self.ungrain("check", "fast", "--set", "dct.luma=7").stdout)


class Refusals(Case):
    def test_strangers(self) -> None:
        session = self.tune()
        self.assertNotEqual(self.tune().prefix, session.prefix)
        wrong = session.prefix[:-2] + ("1/" if session.prefix[-2] == "0" else "0/")
        cases: list[tuple[str, dict[str, str]]] = [("/", {}), (wrong, {}), (session.prefix[:-3] + "/", {})]
        cases += [(session.prefix, {"Host": host}) for host in
                  ("", "example.org", "127.0.0.1.example.org:80", "localhost:80@example.org")]
        cases += [(session.prefix, {"Origin": origin}) for origin in
                  ("null", "http://example.org", "http://127.0.0.1:1", f"https://127.0.0.1:{session.port}")]
        for prefix, headers in cases:
            for path, body in ("", None), ("main.js", None), ("api/save", b'{"stages": []}'):
                self.assertEqual(session.request(prefix + path, body, headers)[0].status, 403, headers)
        self.assertEqual(self.config.read_text(), CONFIG)

    def test_a_tunnel_is_no_stranger(self) -> None:
        session = self.tune()
        for host in "localhost:9000", "127.0.0.1:9000", "[::1]:9000", "localhost":
            headers = {"Host": host, "Origin": f"http://{host}"}
            response, _ = session.request(session.prefix + "api/session", b"{}", headers)
            self.assertEqual(response.status, 200, host)
        response, _ = session.request(session.prefix)
        self.assertIn("default-src 'none'", response.headers["Content-Security-Policy"])

    def test_paths_and_bodies(self) -> None:
        session = self.tune()
        for path in "my.yaml", "../my.yaml", "%2e%2e/my.yaml", "api/session":
            self.assertEqual(session.request(session.prefix + path)[0].status, 404, path)
        check = session.prefix + "api/check"
        self.assertEqual(session.request(check, b" " * 300_000)[0].status, 413)
        self.assertEqual(session.request(check, b"", {"Transfer-Encoding": "chunked"})[0].status, 411)
        self.assertEqual(session.request(check, b"", {"Content-Encoding": "gzip"})[0].status, 411)
        self.assertEqual(session.request(check, b"", {"Content-Type": "text/plain"})[0].status, 415)
        deep = b"[" * 99_999 + b"]" * 99_999
        for body in b"", b"[]", b"\xff", b'{"stages": 1}', b'{"stages": %s}' % deep:
            self.assertEqual(session.request(check, body)[0].status, 400, body[:20])

    def test_values(self) -> None:
        session = self.tune()
        changes: list[tuple[dict[str, Any], str]] = [
            ({"params": {"gain": "9"}}, "0 to 8"), ({"params": {"gain": "1\nnoise: my.yaml"}}, "0 to 8"),
            ({"params": {"gain": "{by_gain: "}}, "edge"), ({"params": {"noise": "my.yaml"}}, "unknown"),
            ({"type": "noise"}, "unknown"), ({"id": "noise"}, "other than"), ({"id": "<b>"}, "letters")]
        for change, message in changes:
            reply = session.call("save", stages=[{"type": "edge", "id": "edge", "params": {}, **change}])
            self.assertEqual(reply["status"], 400, change)
            self.assertIn(message, reply["error"])
        for frame in -1, self.FRAMES, 2**32, 0.5, "0":
            self.assertEqual(session.call("render", stages=[], frame=frame, exact=True, input=True)["status"],
                             400, frame)
        self.assertEqual(self.config.read_text(), CONFIG)

    def test_a_name_that_is_not_unicode(self) -> None:
        name = os.fsdecode(b'"\xff.y4m')
        (self.folder / "noisy.y4m").rename(self.folder / name)
        session = self.tune(name, "-c", "my.yaml")
        _, body = session.request(session.prefix + "api/session", b"{}")
        self.assertEqual(json.loads(body)["clip"], '"\ufffd.y4m')

    def test_command_lines(self) -> None:
        os.mkfifo(self.folder / "pipe")
        self.ungrain("pattern", "-o", "small.y4m", "--size", "16x16", "--frames", "1")
        for arguments, status, message in [
                ("-", 64, "only once"), ("pipe", 64, "only once"), ("none.y4m", 1, "none.y4m"),
                ("noisy.y4m -c none.yaml", 78, "none.yaml"), ("noisy.y4m -o my.yaml", 64, "exists"),
                ("noisy.y4m -o none/new.yaml", 64, "no folder"), ("noisy.y4m --budget-ms 0", 64, "above 0"),
                ("noisy.y4m --reference small.y4m", 1, "16x16"),
                (f"noisy.y4m --port {self.tune().port}", 1, "--port")]:
            self.assertIn(message, self.ungrain("tune", *arguments.split(), status=status).stderr)


if __name__ == "__main__":
    unittest.main()
