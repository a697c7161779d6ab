# The v4l2 source, on the kernel's test driver.

SINGLE_PLANAR=/dev/video20 MULTI_PLANAR=/dev/video21
BARS='test_pattern: 100% Colorbar, osd_text_mode: none'

add_vivid() {
  modprobe vivid n_devs=2 multiplanar=1,2 vid_cap_nr=20,21 node_types=1,1 num_inputs=1,1 input_types=0,0
  udevadm settle
}

# usage: preset_vivid NODE FOURCC STRIDE    The daemon keeps a stride that it finds.
preset_vivid() { v4l2-ctl -d "$1" --set-fmt-video="width=320,height=180,pixelformat=$2,bytesperline=$3"; }

# usage: vivid_shows_bars NODE FORMAT DESCRIPTION [BARS_OPTION...]
vivid_shows_bars() {
  record_briefly "$CHECK-$2" "{type: v4l2, device: $1, format: $2, size: 320x180, fps: 10, controls: {$BARS}}"
  grep -F "320x180 $2, $3" "$CHECK-$2.txt"
  host bars "$CHECK-$2.y4m" "${@:4}"
}

check_vivid_single_planar() {
  add_vivid
  vivid_shows_bars $SINGLE_PLANAR bgrx 'stride 1280, BT.601 limited'
  v4l2-ctl -d $SINGLE_PLANAR --set-ctrl colorspace=1,quantization=1 # Rec. 709, full range
  preset_vivid $SINGLE_PLANAR YU12 384
  vivid_shows_bars $SINGLE_PLANAR i420 'stride 384, BT.709 full' --matrix bt709 --full
  # The comparison would prove little if any bars passed.
  if host bars "$CHECK-i420.y4m" --full; then false; fi
}

check_vivid_runs_at_30_fps_by_default() {
  add_vivid
  v4l2-ctl -d $SINGLE_PLANAR --set-parm 5
  record_briefly "$CHECK" "{type: v4l2, device: $SINGLE_PLANAR, size: 320x180}"
  head -n1 "$CHECK.y4m" | grep -F ' F30:1 '
}

check_vivid_multi_planar() {
  add_vivid
  preset_vivid $MULTI_PLANAR YM12 384
  vivid_shows_bars $MULTI_PLANAR i420 'stride 384'
  # In this format vivid starts the picture at a data offset.
  preset_vivid $MULTI_PLANAR NM16 448
  vivid_shows_bars $MULTI_PLANAR nv16 'stride 448'
}

check_vivid_is_steered_and_recovers() {
  local missed
  add_vivid
  preset_vivid $MULTI_PLANAR NM12 384
  configure_passthrough <<YAML
source: {type: v4l2, device: vivid-001, fps: 9, controls: {$BARS}}
sinks: [{type: file, path: $RECORDING}]
YAML
  systemctl start ungrain
  await_frames_in_sink 0
  logged '^camera vivid-001-vid-cap: 320x180 nv12, stride 384'
  logged 'the camera adjusted 9 fps to 10'
  ungrainctl set source.controls.horizontal_flip=true
  if ungrainctl set source.controls.brightness=999; then false; fi

  missed=$(status_has .dropped_frames.missed)
  v4l2-ctl -d $MULTI_PLANAR --set-ctrl inject_v4l2_buf_flag_error=1
  eventually status_has ".dropped_frames.missed > $missed"
  # vivid comes back once the node has been closed.
  v4l2-ctl -d $MULTI_PLANAR --set-ctrl horizontal_flip=0
  v4l2-ctl -d $MULTI_PLANAR --set-ctrl disconnect=1
  eventually status_has '.source.restarts == 1 and .state == "running"'
  await_frames_in_sink 0
  logged 'was unplugged'
  unit_has NRestarts 0

  systemctl stop ungrain
  cp "$RECORDING" "$CHECK.y4m"
  host bars "$CHECK.y4m" --mirrored
}
