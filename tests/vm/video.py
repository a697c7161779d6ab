"""Checks that a video shows a clip's frames, with the right colours and duration. Exits 1 if not."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import fmean

import y4m

TAGS = {"bt601": "smpte170m", "bt709": "bt709"}
# The mean error of each plane, in code values, which compression explains and a wrong conversion does not.
TOLERANCE = 3


def error(a: y4m.Frame, b: y4m.Frame) -> float:
    planes = (a.y, b.y), (a.u, b.u), (a.v, b.v)
    return max(fmean(abs(i - j) for i, j in zip(ours[::7], theirs[::7], strict=True)) for ours,
               theirs in planes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path, help="a Y4M file in limited range")
    parser.add_argument("video", type=Path)
    parser.add_argument("--matrix", choices=TAGS, default="bt601")
    parser.add_argument("--seconds", type=float, nargs=2, default=(0, 3600), help="the least and the most")
    args = parser.parse_args()
    found = json.loads(subprocess.check_output(["ffprobe", "-v", "error", "-of", "json", "-show_entries",
                                                "format=duration:stream=color_range,color_space",
                                                args.video]))
    stream, seconds = found["streams"][0], float(found["format"]["duration"])
    decoded = args.video.with_suffix(".decoded.y4m")
    subprocess.check_call(["ffmpeg", "-nostdin", "-v", "error", "-xerror", "-y", "-i", args.video,
                           "-fps_mode", "passthrough", "-frames:v", "8", decoded])
    expected = y4m.read(args.expected).frames
    worst = max(min(error(frame, each) for each in expected) for frame in y4m.read(decoded).frames)
    print(f"{args.video} lasts {seconds:.1f} s, is tagged {stream}, and is within {worst:.1f} of the clip")
    if (stream != {"color_range": "tv", "color_space": TAGS[args.matrix]} or worst > TOLERANCE
            or not args.seconds[0] <= seconds <= args.seconds[1]):
        raise SystemExit(f"it should be {args.matrix}, within {TOLERANCE}, and last {args.seconds} s")


if __name__ == "__main__":
    main()
