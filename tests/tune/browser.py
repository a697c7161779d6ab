"""Drives headless Chromium with real input events, through the DevTools protocol on a pipe."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from typing import Any, Callable

from session import PATIENCE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}
CTRL = 2
SHIFT = 8

Point = tuple[float, float]


class Browser:
    def __init__(self) -> None:
        if not CHROMIUM:
            raise SystemExit("this needs Chromium: sudo apt install chromium")
        self.problems: list[str] = []  # Exceptions, and whatever else the page has logged as an error.
        self.questions = 0  # How often a page has asked whether to leave it. The answer is yes.
        self._profile = tempfile.TemporaryDirectory(prefix="ungrain-chromium-", ignore_cleanup_errors=True)
        commands, self._commands = os.pipe()
        self._replies, replies = os.pipe()

        def place_pipes() -> None:
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands, replies)]
            for number, copy in enumerate(copies):
                os.dup2(copy, 3 + number)

        # Chromium refuses to start its sandbox as root.
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(
            [CHROMIUM, "--headless", *sandbox, "--disable-gpu", "--disable-dev-shm-usage",
             "--disable-background-networking", "--disable-component-update", "--no-first-run",
             "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
             "--remote-debugging-pipe", f"--user-data-dir={self._profile.name}", "about:blank"],
            preexec_fn=place_pipes, close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self._unread = b""
        self._id = 0
        self._tab: dict[str, str] = {}
        self._target: dict[str, str] = {}

    def close(self) -> None:
        os.close(self._commands)  # Which ends Chromium.
        self._process.wait(PATIENCE)
        os.close(self._replies)
        self._profile.cleanup()

    def _post(self, method: str, **params: Any) -> int:
        self._id += 1
        command = {"id": self._id, "method": method, "params": params, **self._tab}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        return self._id

    def send(self, method: str, **params: Any) -> Any:
        number = self._post(method, **params)
        while True:
            while b"\0" not in self._unread:
                data = os.read(self._replies, 1 << 20)
                assert data, "Chromium has ended"
                self._unread += data
            text, self._unread = self._unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("id") == number:
                assert "error" not in message, message
                return message["result"]
            if message.get("method") == "Page.javascriptDialogOpening":
                self.questions += 1
                self._post("Page.handleJavaScriptDialog", accept=True)
            if message.get("method") == "Runtime.exceptionThrown" or (
                    message.get("method") == "Log.entryAdded"
                    and message["params"]["entry"]["level"] == "error"):
                self.problems.append(json.dumps(message["params"]))

    def open(self, address: str, width: int = 1280, height: int = 720, state: str = "exact") -> None:
        self._target = self.send("Target.createTarget", url="about:blank")
        self._tab = self.send("Target.attachToTarget", **self._target, flatten=True)
        self.problems = []
        self.send("Runtime.enable")
        self.send("Log.enable")
        self.resize(width, height)
        self.send("Page.navigate", url=address)
        self.settle(state=state)

    def reload(self, prelude: str = "", state: str = "exact") -> None:
        """`prelude` runs before the page's own scripts, from now on."""
        self.send("Page.enable")
        self.send("Page.addScriptToEvaluateOnNewDocument", source=prelude)
        self.eval("window.old = true; setTimeout(() => location.reload())")
        self.wait_for(self._has_left)
        self.settle(state=state)

    def _has_left(self) -> bool:
        try:
            return not self.eval("window.old")
        except AssertionError:  # The old page went away under the question.
            return False

    def close_tab(self) -> None:
        self._tab = {}
        self.send("Target.closeTarget", **self._target)

    def resize(self, width: int, height: int) -> None:
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                  mobile=False)
        self.wait(f"innerWidth === {width} && innerHeight === {height}")

    def eval(self, expression: str) -> Any:
        """In it, $ is querySelector."""
        reply = self.send("Runtime.evaluate", returnByValue=True, awaitPromise=True,
                          expression=f"{{ const $ = (s) => document.querySelector(s); {expression} }}")
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def get(self, selector: str, member: str = "textContent") -> Any:
        return self.eval(f"$({json.dumps(selector)})?.{member}")

    def wait(self, expression: str) -> Any:
        return self.wait_for(lambda: self.eval(expression))

    def wait_for(self, condition: Callable[[], Any]) -> Any:
        """Returns the value that ended the wait. By a second look the page may have moved on."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, self.problems
            assert not [problem for problem in self.problems if "exceptionDetails" in problem], self.problems
            time.sleep(0.03)
        return value

    def settle(self, expression: str = "null", state: str = "exact") -> Any:
        """Waits for the page's `state`, and returns the value that `expression` has at that moment."""
        seen = self.wait(f"""
            const state = $('#status')?.dataset.state;
            state === '{state}' ? {{value: {expression}}}
                                : state === 'failed' && {{alert: $('#alert').textContent}}""")
        assert "alert" not in seen, seen["alert"]
        return seen["value"]

    def place(self, selector: str, across: float = 0.5) -> Point:
        self.get(selector, "scrollIntoView({block: 'nearest'})")
        box = self.get(selector, "getBoundingClientRect().toJSON()")
        assert box and box["width"], f"{selector} is not on the page"
        return box["x"] + across * box["width"], box["y"] + box["height"] / 2

    def mouse(self, kind: str, point: Point, **more: Any) -> None:
        self.send("Input.dispatchMouseEvent", type=kind, x=point[0], y=point[1], **more)

    def drag(self, *points: Point) -> None:
        self.mouse("mouseMoved", points[0])
        self.mouse("mousePressed", points[0], button="left", buttons=1, clickCount=1)
        for point in points[1:]:
            self.mouse("mouseMoved", point, button="left", buttons=1)
        self.mouse("mouseReleased", points[-1], button="left", clickCount=1)

    def click(self, selector: str, across: float = 0.5) -> None:
        self.drag(self.place(selector, across))

    def key(self, key: str, modifiers: int = 0, kinds: tuple[str, ...] = ("keyDown", "keyUp")) -> None:
        text = key if len(key) == 1 and not modifiers else ""
        for kind in kinds:
            self.send("Input.dispatchKeyEvent", type=kind, key=key, modifiers=modifiers, text=text,
                      windowsVirtualKeyCode=KEY_CODES.get(key) or ord(key.upper()))

    def type(self, selector: str, text: str) -> None:
        self.click(selector)
        self.key("a", CTRL)
        self.send("Input.insertText", text=text)

    def enter(self, selector: str, text: str) -> None:
        self.type(selector, text)
        self.key("Enter")

    def choose(self, selector: str, value: str) -> None:
        """A list's pop-up is no part of the page, so the mouse cannot reach it."""
        self.eval(f"const list = $({json.dumps(selector)}); list.value = {json.dumps(value)};"
                  "list.dispatchEvent(new Event('change'))")

    def screenshot(self) -> bytes:
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
