# tools/dev bench: ungrain's speed beside FFmpeg's and OpenCV's.

main() {
  local python=python3
  need_packages python3-opencv
  [[ " $* " == *' --gpu '* ]] || need_packages ffmpeg
  build "$UNGRAIN_PRESET" build ungrain >&2
  # Another Python that comes first on PATH does not see Debian's OpenCV.
  "$python" -c 'import cv2' 2>/dev/null || python=/usr/bin/python3
  "$python" tools/peers/speed.py "$@"
}
