"""Measures the time from a slider's move to the new picture in the browser, and is no test.

usage: python3 -B tests/tune/latency.py [SCREENSHOT.png]
"""

import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from browser import Browser
from session import UNGRAIN, Session

# From the press of the mouse until the browser has drawn the frame after the one with the new picture.
STOPWATCH = """
window.shown = new Promise((resolve) => addEventListener('pointerdown', ({timeStamp}) => {
    const observer = new MutationObserver(() => {
        if (!['preview', 'exact'].includes($('#status').dataset.state)) return;
        observer.disconnect();
        requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - timeStamp)));
    });
    observer.observe($('#status'), {attributes: true});
}, {once: true})); null
"""


def measure(page: Browser) -> list[float]:
    times = []
    for move in range(20):
        page.eval(STOPWATCH)
        page.click('[aria-label="dct.luma"]', 0.2 + 0.3 * (move % 2) + move / 200)
        times.append(page.eval("window.shown"))
        page.settle()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Browser()) as page:
        subprocess.run([UNGRAIN, "pattern", "-o", "pattern.y4m", "--frames", "30"], cwd=folder, check=True)
        session = Session(UNGRAIN, Path(folder), "pattern.y4m", "-c", "default", "-o", "my.yaml")
        try:
            page.open(session.address, 1920, 1080)
            if len(sys.argv) > 1:
                Path(sys.argv[1]).write_bytes(page.screenshot())
            times = measure(page)
        finally:
            session.stop()
    print(f"slider to picture at 1280x720 with default: median {statistics.median(times):.0f} ms, "
          f"worst {max(times):.0f} ms of {len(times)} moves, at a load of {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
