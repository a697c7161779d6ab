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

check_probe_lists_the_devices() {
  add_vkms
  plug_webcam bt601
  ungraind --probe >probe.json
  jq -e '[.cameras[].formats[].format] == ["NV12"]' probe.json
  jq -e '[.displays[] | [.driver, .connected, .nv12]] == [["virtio_gpu", true, false], ["vkms", true, true]]' \
    probe.json
}
