"""The page, in headless Chromium. Each picture on its canvas is compared with that of `ungrain replay`."""

import base64
import os
import sys
import unittest

from browser import CHROMIUM, CTRL, SHIFT, Browser
from session import CONFIG, DEVICE, STAGED, Case

WIDTH, HEIGHT = 66, 48
AREA = WIDTH * HEIGHT
GAIN = '[id="edge.gain"]'
# Notes the gain of each render, and whether the stages could be edited during each check.
SPY = """
const [gains, editable] = [window.gains = [], window.editable = []];
const send = fetch;
window.fetch = (address, options) => {
    if (address === 'api/render') gains.push(JSON.parse(options.body).stages[1].params.gain);
    if (address === 'api/check') editable.push(!document.getElementById('stages').inert);
    return send(address, options);
};
"""


class Page(Case):
    SIZE = f"{WIDTH}x{HEIGHT}"
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *arguments: str) -> Browser:
        self.session = self.tune(*arguments)
        self.addCleanup(self.browser.close_tab)
        self.browser.open(self.session.address)
        return self.browser

    def tearDown(self) -> None:
        # A refused call is logged too.
        self.assertEqual([problem for problem in self.browser.problems if "/api/" not in problem], [])

    def pixels(self, width: int = WIDTH, height: int = HEIGHT) -> bytes:
        """The RGBA in the middle of the canvas, as large as a frame."""
        return base64.b64decode(self.browser.settle(f"""(() => {{
            const canvas = $('#canvas');
            const [x, y] = [canvas.width - {width}, canvas.height - {height}].map((n) => Math.round(n / 2));
            const {{data}} = canvas.getContext('2d').getImageData(x, y, {width}, {height});
            return btoa(String.fromCharCode(...data));
        }})()"""))

    def rewrite_config(self, text: str) -> None:
        """An open page has the file read every second, and must not find it empty in between."""
        new = self.folder / "rewritten.yaml"
        new.write_text(text)
        new.replace(self.config)

    def keys(self, keys: str) -> None:
        for key in keys:
            self.browser.key(key)

    def result(self, *settings: str) -> list[bytes]:
        return self.replay("noisy.y4m", "-c", "my.yaml", *(f"--set={setting}" for setting in settings))

    def assert_luma(self, frame: bytes, width: int = WIDTH, height: int = HEIGHT) -> None:
        self.assertEqual(self.pixels(width, height)[::4], frame[:width * height])

    def save(self) -> None:
        self.browser.click("#save")
        self.browser.wait("$('#dirty').textContent === 'saved'")

    def wait_until_entered(self) -> None:
        self.browser.wait("const [draft] = Object.values(sessionStorage); draft?.includes('\"typed\":{}')")

    def order(self) -> str:
        return str(self.browser.eval("[...$('#stages').children].map((card) => card.dataset.id).join(' ')"))

    def test_a_chain_that_delays_and_halves(self) -> None:
        self.program = STAGED
        self.config.write_text(DEVICE + "chain: [wait, halve]\n")
        page = self.open()
        self.keys("zy")
        page.click('[data-value="after"]')
        for key, frame in (("Home", 0), ("End", self.FRAMES - 1)):
            page.key(key)
            self.assert_luma(self.result()[frame], WIDTH // 2, HEIGHT // 2)

    def test_geometry(self) -> None:
        self.config.write_text(DEVICE + "chain:\n  - geometry\n  - edge: {threshold: 60}\n")
        page = self.open()
        page.settle()
        self.keys("zy2")
        page.choose('[id="geometry.rotate"]', "90")
        page.wait("$('#format').textContent.startsWith('66×48 → 48×66')")
        page.enter('[id="geometry.crop"]', "[8, 4, 60, 30]")
        page.wait("$('.error:not([hidden])')?.textContent.includes('at least 68x34, but gets one of 66x48')")
        page.enter('[id="geometry.crop"]', "[8, 4, 40, 30]")
        page.wait("$('#format').textContent.includes('→ 30×40')")
        page.click('[aria-label="geometry.crop x"]', 0.99)  # The width gives way.
        page.wait("$('#format').textContent.includes('→ 30×2 ')")
        page.click("#undo")
        page.wait("""$('[aria-label="geometry.size scale"]').value === '30'
                     && $('#format').textContent.includes('→ 30×40')""")
        page.click('[aria-label="geometry.size scale"]', 0.99)
        page.wait("$('#format').textContent.includes('→ 60×80')")
        self.save()
        self.assertIn("geometry: {crop: [8, 4, 40, 30], rotate: 90, size: 60x80}", self.config.read_text())
        self.assert_luma(self.result()[15], 60, 80)
        self.keys("3")
        self.assert_luma(self.result("edge.gain=0")[15], 60, 80)

    def test_a_flag_changes_the_picture_and_is_saved(self) -> None:
        self.config.write_text(DEVICE + "chain: [defects, tone: {gain: 4}]\n")
        page = self.open()
        self.keys("zy")
        page.click('[data-value="after"]')
        page.key("Home")
        fixed = self.result()[0]
        page.choose('[id="tone.auto"]', "true")
        self.save()
        self.assertIn("auto: true", self.config.read_text())
        self.assertNotEqual(self.result()[0], fixed)
        self.assert_luma(self.result()[0])

    def test_views(self) -> None:
        page = self.open()
        before, after = self.result("chain=[]")[15], self.result()[15]
        self.keys("zy")
        split = self.pixels()[::4]
        self.assertEqual((split[:30], split[36:WIDTH]), (before[:30], after[36:WIDTH]))
        page.drag(page.place("#divider"), page.place("#canvas", 0.9))
        self.assert_luma(before)
        page.click('[data-value="after"]')
        self.assert_luma(after)
        page.key("b", kinds=("keyDown",))
        self.assert_luma(before)
        page.key("b", kinds=("keyUp",))
        self.assert_luma(after)
        for key, start in ("u", AREA), ("v", AREA * 5 // 4):
            page.key(key)
            self.assertEqual(self.pixels()[:4 * WIDTH:8], after[start:start + WIDTH // 2])
        self.keys("4y")
        page.choose("#boost", "2")
        self.assert_luma(bytes(min(max(128 + 2 * (a - b), 0), 255) for a, b in zip(before, after)))
        page.key("2")
        page.choose("#tap", "temporal")
        self.assert_luma(self.result("edge.gain=0")[15])

    def test_colours_follow_the_clip(self) -> None:
        planes = [120] * AREA + [90] * (AREA // 4) + [170] * (AREA // 4)
        (self.folder / "flat.i420").write_bytes(bytes(planes))
        for flags, rgb in [("--matrix=bt601 --range=limited", (188, 102, 44)),
                           ("--matrix=bt709 --range=full", (186, 107, 49))]:
            session = self.tune("flat.i420", "--size", self.SIZE, "-cmy.yaml", "--set=chain=[]",
                                *flags.split())
            self.browser.open(session.address)
            self.assertEqual(tuple(self.pixels()[:3]), rgb)
            self.browser.close_tab()

    def test_zoom_is_crisp_and_pans(self) -> None:
        page = self.open()
        self.keys("2y")
        x, y = page.place("#canvas", 0.55)

        def sample(point: tuple[float, float]) -> list[int]:
            page.mouse("mouseMoved", point)
            return [int(word.strip(",")) for word in page.get("#probe").split()[:2]]

        self.keys("++")
        start, zoom = sample((x, y)), page.get("#zoom")
        while zoom != "3200 %":
            page.mouse("mouseWheel", (x, y), deltaX=0, deltaY=-120)
            page.wait(f"$('#zoom').textContent !== '{zoom}'")
            zoom = page.get("#zoom")
        self.assertLessEqual(len(set(self.pixels()[::4])), 4 * 3)
        self.assertAlmostEqual(sample((x, y))[0], start[0], delta=1)
        start = sample((x, y))
        page.drag((x, y), (x + 30, y), (x + 96, y - 64))
        self.assertEqual(sample((x, y)), [start[0] - 3, start[1] + 2])

    def test_stepping_and_playing(self) -> None:
        page = self.open()
        frames = self.result()
        self.keys("2zy")
        for key, frame in ("ArrowRight", 16), ("ArrowLeft", 15), (",", 14), ("End", 23), ("Home", 0):
            page.key(key)
            self.assert_luma(frames[frame])
        page.key(" ")
        page.wait("$('#seek').value > 3")
        page.key(" ")
        self.assertEqual(page.get("#play"), "Play")
        self.assert_luma(frames[page.get("#seek", "valueAsNumber")])
        page.click("#seek", 0.99)
        self.assert_luma(frames[23])

    def test_slider_undo_and_save(self) -> None:
        page = self.open()
        self.keys("2zy")
        page.drag(*(page.place('[aria-label="edge.gain"]', across / 10) for across in range(2, 8)))
        gain = page.get(GAIN, "value")
        self.assertGreater(float(gain), 1)
        self.assert_luma(self.result(f"edge.gain={gain}")[15])
        page.key("z", CTRL)
        self.assertEqual((page.get(GAIN, "value"), page.get("#dirty")), ("0.3", ""))
        self.assert_luma(self.result()[15])
        page.key("z", CTRL | SHIFT)
        self.assertEqual(page.get("#dirty"), "edited")
        page.click("#save")
        page.wait("$('#dirty').textContent === 'saved'")
        self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", f"gain: {gain}"))

        page.click(GAIN)
        page.key("a", CTRL)
        page.key("2")
        page.key("s", CTRL)
        page.wait("$('#dirty').textContent === 'saved'")
        self.assertIn("gain: 2 ", self.config.read_text())
        page.click("#show-yaml")
        page.wait("$('#yaml').open")
        self.assertEqual(page.get("#yaml textarea", "value"), CONFIG.replace("gain: 0.3", "gain: 2"))
        page.key("Escape")

        self.rewrite_config("chain: []")
        page.click("#save")
        page.wait("$('#alert').textContent.includes('changed by another program')")

    def test_typed_values(self) -> None:
        page = self.open()
        self.keys("2zy")
        page.enter(GAIN, "99")
        page.wait(f"$('{GAIN} ~ .error').textContent.includes('0 to 8')")
        self.assertEqual(page.get("#dirty"), "")
        page.enter(GAIN, "{by_gain: {1: 2, 4: 0}}")
        page.wait(f"$('{GAIN} ~ .error').hidden")
        self.assert_luma(self.result("edge.gain=2")[15])
        page.click(f"{GAIN} ~ .reset")
        page.wait(f"$('{GAIN}').value === '0.3'")

        luma = '[id="temporal.luma"]'
        page.enter(luma, "2")
        page.wait(f"!$('{luma} ~ .reset').disabled")
        self.assert_luma(self.result("temporal.luma=2 sigma")[15])
        page.click(f"{luma} ~ .unit")
        page.wait(f"$('{luma} ~ .unit').textContent === 'codes'")
        self.assertAlmostEqual(float(page.get(luma, "value")), 16, delta=6)
        page.wait(f"$('{luma} ~ .remark:not([hidden])')?.textContent.includes('The picture changes')")
        for curve, unit in ("{by_gain: {1: 1 sigma, 4: 2 sigma}}", "sigma"), ("{by_gain: {1: 8}}", "codes"):
            for text, is_curve in (curve, "true"), ("1.1", "false"):
                page.enter(luma, text)
                page.wait(f"$('{luma} ~ .unit').hidden === {is_curve}")
                self.wait_until_entered()
            self.assertEqual((page.get(luma, "value"), page.get(f"{luma} ~ .unit")), ("1.1", unit))

    def test_a_disabled_stage_comes_back(self) -> None:
        page = self.open()
        tick = '[data-id="edge"] [type="checkbox"]'
        page.click(tick)
        self.save()
        self.assertEqual(self.config.read_text(), CONFIG.replace("sinks", "      enabled: false\nsinks"))
        page.reload()
        self.keys("2zy")
        self.assertFalse(page.get(tick, "checked"))
        self.assert_luma(self.result()[15])
        page.click(tick)
        self.save()
        self.assertEqual(self.config.read_text(), CONFIG)

    def test_another_tab_is_not_undone_unawares(self) -> None:
        page = self.open()
        theirs = self.session.call("session")["stages"][:1]
        self.session.call("save", stages=theirs)
        page.enter(GAIN, "2")
        page.click("#save")
        page.wait("$('#alert').textContent.includes('another tab')")
        self.assertEqual(self.session.call("session")["saved"], theirs)
        page.click("#actions button")
        page.wait_for(lambda: self.order() == "temporal")
        page.click("#undo")
        self.save()
        self.assertEqual(self.config.read_text(), CONFIG.replace("gain: 0.3", "gain: 2"))

    def test_text_that_is_not_entered_is_neither_saved_nor_lost(self) -> None:
        page = self.open()
        page.resize(1280, 300)
        self.save()
        page.enter(GAIN, "99")
        page.wait(f"!$('{GAIN} ~ .error').hidden")
        page.eval("$('#stages').scrollTop = 0")
        page.click("#save")
        page.wait("$('#alert').textContent.includes('Not saved')")
        self.assertEqual(page.get("#dirty"), "")
        self.assertTrue(page.eval(f"const error = $('{GAIN} ~ .error'), box = error.getBoundingClientRect();"
                                  "document.elementFromPoint(box.x + 5, box.bottom - 2) === error"))
        page.type(GAIN, "1.5")
        questions = page.questions
        page.reload()
        self.assertEqual(page.questions, questions + 1)
        self.assertEqual((page.get("#dirty"), page.get(GAIN, "value")), ("edited", "1.5"))

    def test_a_draft_is_back_before_the_first_picture_or_edit(self) -> None:
        page = self.open()
        page.enter(GAIN, "2")
        self.wait_until_entered()
        page.reload(SPY)
        self.assertEqual((set(page.eval("gains")), set(page.eval("editable"))), ({"2"}, {False}))
        page.type(GAIN, "1.5")
        page.reload()
        self.assertEqual((set(page.eval("gains")), set(page.eval("editable"))), ({"1.5"}, {False}))
        self.keys("2zy")
        self.assert_luma(self.result("edge.gain=1.5")[15])

    def test_a_draft_that_is_refused_leaves_the_saved_chain(self) -> None:
        page = self.open()
        page.enter(GAIN, "2")
        self.wait_until_entered()
        page.eval("const [[key, draft]] = Object.entries(sessionStorage);"
                  "sessionStorage.setItem(key, draft.replaceAll('\"edge\"', '\"retired\"'))")
        page.reload()
        self.assertIn("retired", page.get("#alert"))
        self.assertEqual((self.order(), page.get(GAIN, "value")), ("temporal edge", "0.3"))
        page.enter(GAIN, "1")
        page.wait("$('#dirty').textContent === 'edited'")

    def test_edits_outlast_the_server_and_the_tab(self) -> None:
        page = self.open()
        page.enter(GAIN, "2")
        self.wait_until_entered()
        self.assertEqual(self.session.stop(), 0)
        page.click('[data-id="temporal"] [type="checkbox"]')
        wanted = self.ungrain("check", "my.yaml", "--set=edge.gain=2", "--set=temporal.enabled=false").stdout
        for button in "#save", "#show-yaml":
            page.click(button)
            page.wait("$('#yaml').open")
            self.assertIn(page.get("#yaml textarea", "value") + "sinks", wanted)
            page.key("Escape")
        page.close_tab()
        page.open(self.tune().address)
        page.click("#actions button")
        page.wait("$('#dirty').textContent === 'edited'")
        self.save()
        self.assertEqual(self.ungrain("check", "my.yaml").stdout, wanted)
        page.reload()
        self.assertTrue(page.get("#alert", "hidden"))

    def test_the_picture_follows_the_noise_in_the_file(self) -> None:
        page = self.open()
        self.keys("2zy")
        self.rewrite_config("noise: [half typed")
        page.wait("$('#status').dataset.state === 'failed'")
        self.rewrite_config(CONFIG + "noise: 1\n")
        page.wait("$('#status').dataset.state === 'exact'")
        self.assert_luma(self.result()[15])

    def test_keys_step_after_a_click_and_slide_after_a_tab(self) -> None:
        page = self.open()
        for control in '[aria-label="temporal.luma"]', '[aria-label="edge.gain"]', "#divider":
            page.click(control)
            values = "[...document.querySelectorAll('.value')].map((field) => field.value)"
            before = page.eval(values)
            for key, frame in ("End", 23), ("ArrowLeft", 22), ("Home", 0), ("ArrowRight", 1):
                page.key(key)
                self.assertEqual((page.get("#seek", "valueAsNumber"), page.eval(values)), (frame, before))
        page.click(GAIN)
        page.key("Tab", SHIFT)
        page.key("ArrowRight")
        self.assertNotEqual(page.eval(values), before)

    def test_a_long_chain_and_a_long_path_stay_legible(self) -> None:
        ids = [f"sharpening{number}" for number in range(10)]
        self.config.write_text(DEVICE + "chain:\n" + "".join(f"  - edge: {{id: {id}}}\n" for id in ids))
        clip = self.folder / ("a folder " * 20) / "night.y4m"
        clip.parent.mkdir()
        self.pattern(str(clip))
        page = self.open(str(clip), "-cmy.yaml")
        self.assertTrue(page.eval(
            "const name = $('#clip').lastChild, box = name.getBoundingClientRect();"
            "name.textContent === 'night.y4m' && name.scrollWidth <= name.clientWidth &&"
            "box.right <= $('#clip').getBoundingClientRect().right + 1"))
        labels = "[...$('#times').querySelectorAll('text[text-anchor=start]')].map((x) => x.textContent)"
        self.assertEqual([label for label in page.eval(labels) if label not in ("noise", "copy")], ids)

        # The times are the whole chain's, whichever stage is shown.
        page.choose("#tap", ids[0])
        page.click(f'[aria-label="Remove: {ids.pop()}"]')
        page.wait_for(lambda: [label for label in page.eval(labels) if label not in ("noise", "copy")]
                      == ids)

    def test_editing_the_chain(self) -> None:
        page = self.open()
        self.keys("2zy")
        page.eval("window.states = []; new MutationObserver(() => states.push($('#status').dataset.state))"
                  ".observe($('#status'), {attributes: true})")
        page.choose("#add", "edge")
        page.wait("$('#stages').children.length === 3")
        page.click('[aria-label="Move earlier: edge2"]')
        self.assertEqual(self.order(), "temporal edge2 edge")
        page.click('[data-id="edge"] [type="checkbox"]')
        page.click('[aria-label="Remove: temporal"]')
        self.assert_luma(self.result("chain=[edge]")[15])
        for _ in range(4):
            page.click("#undo")
        self.assert_luma(self.result()[15])

        self.assertNotIn("compiling", page.eval("states"))
        page.choose("#preset", "fast")
        self.assertIn("compiling", page.eval("states"))
        self.assertEqual(self.order(), "temporal dct edge")
        self.assert_luma(self.result("chain=fast")[15])

    def test_a_list_follows_its_length(self) -> None:
        self.config.write_text("chain: [wavelet: {levels: 2, luma: [6, {by_gain: {1: 2, 4: 3}}]}]")
        page = self.open()
        page.enter('[id="wavelet.levels"]', "3")
        page.wait("$('#dirty').textContent === 'edited'")
        self.assertEqual(page.get('[id="wavelet.luma"]', "value"),
                         "[6, {by_gain: {1: 2, 4: 3}}, {by_gain: {1: 2, 4: 3}}]")
        for key, text, luma in [("luma", "[8, 4, 2]", "[8, 4, 2]"), ("levels", "2", "[8, 4]"),
                                ("luma", "[7, 4]", "[7, 4]"), ("levels", "3", "[7, 4, 2]")]:
            page.enter(f'[id="wavelet.{key}"]', text)
            self.wait_until_entered()
            self.assertEqual(page.get('[id="wavelet.luma"]', "value"), luma)

    def test_plots_names_and_the_end(self) -> None:
        name = "<img src=x onerror=alert(1)>.y4m"
        self.pattern(name)
        self.pattern("clean.y4m", sigma=0)
        page = self.open(name, "-c", "my.yaml", "--reference", "clean.y4m")
        self.assertEqual(page.get("#clip"), name)
        self.assertRegex(page.get("#scores"), r"Y\d\d\.\d{2}0\.\d{4}")
        for plot in "#brightness", "#scale":
            self.assertEqual(page.get(plot, "querySelectorAll('circle').length"), 16)
        self.assertIn("temporal", page.get("#times"))
        for budget, over in ("9999", False), ("0.01", True):
            page.enter("#budget", budget)
            self.assertEqual(page.get("#total", "classList.contains('bad')"), over)
        for typed, read in ("16,7", "16.7"), ("1,000.5", "16.7"), ("-3", "16.7"), (" 8.25 ", "8.25"):
            page.enter("#budget", typed)
            self.assertEqual(page.get("#budget", "value"), read)
        self.assertIn("not '-3'", page.get("#alert"))
        page.click("#show-keys")
        self.assertIn("Undo", page.get("#keys[open]"))
        page.key("Escape")

        self.assertEqual(self.session.stop(), 0)
        page.click("#forward")
        page.wait("$('#alert').textContent.includes('does not answer')")


if __name__ == "__main__":
    if not CHROMIUM:
        print("Chromium is not installed, so the tuning page is not tested (apt install chromium).")
        sys.exit(1 if os.environ.get("UNGRAIN_TEST_NEEDS_BROWSER") else 77)
    unittest.main()
