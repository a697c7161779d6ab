# tools/dev stream: the latency of an RTSP stream, and a soak of the streaming sinks.

main() {
  [[ ${1:-} == latency || ${1:-} == soak ]] || die "stream takes 'latency', or 'soak' and a number of minutes"
  build "$UNGRAIN_PRESET" build ungrain ungraind ungrainctl
  need_test_packages
  UNGRAIN_SOAK_MINUTES=${2:-10} /usr/bin/python3 -B tests/stream/measure.py "Measure.test_$1"
}
