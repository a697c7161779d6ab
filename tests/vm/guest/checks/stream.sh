# The sinks that GStreamer serves, inside the unit's sandbox.

check_webcam_to_display_mp4_and_rtsp() {
  local started first last stopped client
  install -m 640 -g ungrain <(echo sesame) /etc/ungrain/secret
  configure <<YAML
sinks:
  - {type: drm, card: $VIRTIO_CARD, mode: 640x480}
  - {type: video, path: door.mp4, quality: 14}
  - {type: rtsp, path: /door, user: nvr, password_file: /etc/ungrain/secret, quality: 14}
YAML
  systemctl start ungrain
  sink_says 2 /usr/share/ungrain/network.conf
  install -D -m 644 /usr/share/ungrain/network.conf /run/systemd/system/ungrain.service.d/network.conf
  systemctl daemon-reload
  systemctl restart ungrain
  # The client need not list the plugins again.
  cp /var/cache/ungrain/gstreamer-1.0/registry.*.bin /tmp/registry

  started=$SECONDS
  plug_webcam bt709 clip.y4m --fps 2
  await_frames_in_sink 1
  first=$SECONDS
  GST_REGISTRY=/tmp/registry gst-launch-1.0 -e rtspsrc location=rtsp://nvr:sesame@127.0.0.1:8554/door protocols=tcp ! \
    rtph264depay ! h264parse ! matroskamux ! filesink location="$CHECK.mkv" &
  client=$!
  eventually status_has '.sinks[2] | .delivered_frames > 12 and .clients == 1 and .encoder == "x264enc"'
  while_frozen host screenshot "$CHECK"
  host compare expected.y4m "$CHECK.ppm" --matrix bt709
  kill -INT $client
  wait $client
  host video expected.y4m "$CHECK.mkv" --matrix bt709

  last=$SECONDS
  await_frames_in_sink 1
  host unplug_webcam
  stopped=$SECONDS
  eventually status_has '.state == "waiting"'
  plug_webcam bt601 small.y4m
  eventually test -s /var/lib/ungrain/door-1.mp4
  cp /var/lib/ungrain/door.mp4 "$CHECK.mp4"
  host video expected.y4m "$CHECK.mp4" --matrix bt709 --seconds $((last - first)) $((stopped - started + 1))
  never_logged 'sesame|CRITICAL'
}

plane_shows_expected_frame() {
  kill -STOP "$1"
  sleep 0.5
  scanout "$VKMS_CARD" >"$CHECK.nv12" || true
  kill -CONT "$1"
  host compare expected.y4m "$CHECK.nv12"
}

check_element_takes_the_webcam_to_the_display() {
  local pipeline
  export GST_REGISTRY=/tmp/registry POCL_CACHE_DIR=/tmp/pocl
  cp -r pocl/ungrain-kernels $POCL_CACHE_DIR
  add_vkms
  plug_webcam bt601 clip.y4m --fps 2
  gst-launch-1.0 -v libcamerasrc ! ungrain config=guest/chain.yaml ! \
    kmssink driver-name=vkms can-scale=false sync=false &
  pipeline=$!
  # shellcheck disable=SC2064  # the variable is gone by then
  trap "kill $pipeline" EXIT
  eventually plane_shows_expected_frame $pipeline
}
