"""The installed library and element, used from outside the checkout as the manual says."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["UNGRAIN_BUILD_DIR"])
CMAKE = os.environ.get("CMAKE", "cmake")


class Users(unittest.TestCase):
    folder: Path
    library: Path
    env: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        prefix = cls.folder / "prefix"
        for component in "library", "development", "element", "tools":
            subprocess.run([CMAKE, "--install", BUILD, "--prefix", prefix, "--component", component],
                           check=True, stdout=subprocess.DEVNULL)
        [cls.library] = prefix.rglob("libungrain.so.0")
        if b"libasan" in subprocess.check_output(["readelf", "--dynamic", cls.library]):
            raise unittest.SkipTest("programs without the sanitizer cannot load this library")
        lib = cls.library.parent
        cls.env = os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": str(lib),
                                "PKG_CONFIG_PATH": f"{lib}/pkgconfig", "CMAKE_PREFIX_PATH": str(prefix),
                                "GST_PLUGIN_PATH": f"{lib}/gstreamer-1.0",
                                "GST_REGISTRY": f"{prefix}/registry",
                                "XDG_STATE_HOME": str(prefix)}
        shutil.copytree(prefix / "share/doc/ungrain/examples", cls.folder, dirs_exist_ok=True)

    def shell(self, command: str) -> bytes:
        result = subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=self.folder, env=self.env,
                                capture_output=True, timeout=600)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stderr.decode()}")
        return result.stdout

    def setUp(self) -> None:
        self.shell("for name in in.i420 in.y4m; do ungrain pattern --size 160x96 --frames 9 -o $name; done")

    def test_the_c_example_and_the_element_give_the_bytes_of_a_replay(self) -> None:
        self.shell("cc -std=c99 -Wall -Wextra -pedantic -Werror denoise.c -o by-pkg-config "
                   f"$(pkg-config --cflags --libs ungrain); {CMAKE} -S . -B b -G Ninja; {CMAKE} --build b")
        for preset in "default", "best":
            expected = self.shell(f"ungrain replay in.y4m -c {preset} -o out.i420; cat out.i420")
            self.assertEqual(len(expected), 9 * 160 * 96 * 3 // 2)
            for command in (f"./by-pkg-config {preset} 160 96 <in.i420 2>&1",
                            f"b/denoise {preset} 160 96 <in.i420",
                            "gst-launch-1.0 -q filesrc location=in.i420 ! "
                            f"rawvideoparse width=160 height=96 ! ungrain config={preset} ! fdsink"):
                self.assertTrue(self.shell(command) == expected, command)

    def test_the_python_example_removes_noise(self) -> None:
        self.shell("ungrain pattern --size 160x96 --frames 9 --sigma 0 -o clean.y4m; "
                   f"{sys.executable} denoise.py best in.y4m out.avi; "
                   "ffmpeg -v error -y -i out.avi -pix_fmt yuv420p out.y4m")
        self.assertEqual(len(self.times("out.avi")), 9)
        before, after = (float(re.findall(rb"PSNR y:([\d.]+)", self.shell(
            f"ffmpeg -i {name} -i clean.y4m -lavfi psnr -f null - 2>&1"))[0])
                         for name in ("in.y4m", "out.y4m"))
        self.assertGreater(after, before + 2)

    def times(self, name: str) -> list[float]:
        return [float(word.strip(b",")) for word in
                self.shell(f"ffprobe -v error -show_entries frame=pts_time -of csv=p=0 {name}").split()]

    def test_an_mp4_keeps_its_frames_and_their_times(self) -> None:
        self.shell("ffmpeg -v error -y -i in.y4m -vf 'select=n-4' -fps_mode vfr in.mp4; "
                   "gst-launch-1.0 -q filesrc location=in.mp4 ! decodebin ! ungrain config=best ! x264enc ! "
                   "mp4mux ! filesink location=out.mp4")
        before, after = self.times("in.mp4"), self.times("out.mp4")
        self.assertEqual(len(before), 8)
        for old, new in zip(before, after, strict=True):
            self.assertAlmostEqual(old, new, delta=0.001)

    def test_the_header_the_library_and_the_package_name_the_same_functions(self) -> None:
        header = (SOURCE / "isp/include/ungrain/ungrain.h").read_text()
        declared = re.findall(r"^\w[\w *]* (ungrain_\w+)\(", header, re.M)
        self.assertIn("ungrain_open", declared)
        exported = self.shell(f"nm --dynamic --defined-only --just-symbols {self.library}").decode().split()
        self.assertCountEqual([name.partition("@")[0] for name in exported], [*declared, "ungrain_0.2"])
        symbols = (SOURCE / "debian/libungrain0.symbols").read_text()
        self.assertCountEqual(re.findall(r"^ (\S+)@", symbols, re.M), [*declared, "ungrain_0.2"])


if __name__ == "__main__":
    unittest.main()
