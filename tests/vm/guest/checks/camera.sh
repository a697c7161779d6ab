# The libcamera source, on the emulated webcam.

check_webcam_to_file() {
  # The comparisons would prove little if the chain did nothing.
  if host compare clip.y4m expected.y4m; then false; fi

  configure <<YAML
sinks: [{type: file, path: $RECORDING}]
YAML
  plug_webcam bt601
  systemctl start ungrain
  eventually has_recorded 8
  verify_recording expected.y4m
  logged '^camera to device: host pointer'
}

check_yuyv_webcam() {
  plug_webcam bt709 small.y4m --format yuyv
  record_briefly yuyv '{format: nv12, range: full}'
  grep -F '320x240 yuyv, stride 640, BT.709 full range' yuyv.txt
  grep -F 'the camera adjusted nv12 to yuyv' yuyv.txt
  host compare small.y4m yuyv.y4m
  # libcamera does not tell a webcam's rate, but its driver does.
  head -n1 yuyv.y4m | grep -F ' F10:1 '
}

check_a_webcam_has_no_sensor_modes() {
  plug_webcam bt601 small.y4m
  record_briefly mode '{mode: 320x240}' || true
  grep -F 'has no sensor modes to choose from' mode.txt
}

# The camera cannot be stopped until udev reports the unplugging. The daemon must answer meanwhile.
check_answers_before_the_news_of_an_unplugging() {
  local udev
  configure_passthrough <<<'sinks: [{type: file, path: /dev/null}]'
  plug_webcam bt601 small.y4m
  systemctl start ungrain
  await_frames_in_sink 0

  udev=$(systemctl show systemd-udevd -P MainPID)
  kill -STOP "$udev"
  host unplug_webcam
  eventually status_has '.state == "waiting"'
  kill -CONT "$udev"
  plug_webcam bt601 small.y4m
  eventually status_has '.state == "running"'
  unit_has NRestarts 0
}

check_probe_lists_the_devices() {
  add_vkms
  plug_webcam bt601
  ungraind --probe >probe.json
  jq -e '[.cameras[].formats[].format] == ["NV12"]' probe.json
  # The webcam's second node, for metadata, is left out.
  jq -e '[.v4l2_nodes[] | [.driver, .formats[].format]] == [["uvcvideo", "NV12"]]' probe.json
  jq -e '[.displays[] | [.driver, .connected, .nv12]] == [["virtio_gpu", true, false], ["vkms", true, true]]' \
    probe.json
}

# That of libcamera 0.4 leaves its frames' status and sequence uninitialised.
check_backports_virtual_camera() {
  mkdir -p "${VIRTUAL_CAMERA%/*}"
  cat >"$VIRTUAL_CAMERA" <<YAML
Virtual0:
  supported_formats: [{width: 320, height: 240, frame_rates: [10]}]
  test_pattern: bars
  model: Bars
YAML
  record_briefly virtual '{camera: Bars, size: 320x240, fps: 10}'
  grep -F 'camera Bars: 320x240 nv12' virtual.txt
  host bars virtual.y4m --rolling
}
