# MJPEG from the emulated webcam, which also offers YUYV at a fifth of the rate.

# usage: streams_mjpeg SOURCE
streams_mjpeg() {
  configure_passthrough <<<"source: $1
sinks: [{type: file, path: $RECORDING}]"
  rm -f /var/lib/ungrain/*
  systemctl start ungrain
  eventually status_has '.source.damaged_frames >= 2 and .sinks[0].delivered_frames >= 8'
  status_has '.source.format | .pixel_format == "mjpeg" and .range == "full" and .matrix == "bt601"'
  status_has '.source.format.nominal_fps == 10 and .source.restarts == 0'
}

check_mjpeg_webcam() {
  plug_webcam bt709 small.y4m --format mjpeg --damage-every 5 --save sent.mjpeg
  echo 'chain: []' >empty.yaml
  POCL_CACHE_DIR=/share/pocl ungrain replay sent.mjpeg -c empty.yaml -o sent.y4m

  streams_mjpeg '{type: libcamera}'
  verify_recording sent.y4m

  streams_mjpeg '{type: v4l2, device: /dev/video0, format: mjpeg}'
  ungrainctl record /tmp/mjpeg --frames 4
  verify_recording sent.y4m
  POCL_CACHE_DIR=/share/pocl ungrain replay /tmp/mjpeg.jsonl -o replayed.y4m
  host compare "$CHECK.y4m" replayed.y4m
}

# For `tools/dev vm --play`, which leaves its arguments in play/, and finds the results there.
check_play() {
  local frames clip fps count
  read -r clip frames fps <play/arguments
  cp play/config.yaml /etc/ungrain/ungrain.yaml
  plug_webcam bt601 "play/$clip" --format mjpeg --fps "$fps"
  systemctl start ungrain
  for ((count = 0; count < frames; )); do
    eventually status_has ".processed_frames > $count"
    count=$(jq .processed_frames "$CHECK.json")
  done
  while_frozen host screenshot play/display
  systemctl stop ungrain
  cp -r /var/lib/ungrain/. play/
}
