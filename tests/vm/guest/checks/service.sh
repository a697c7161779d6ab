# The installed unit under systemd.

# Under emulation, one frame through a real chain can take longer than the daemon allows for a stop.
start_passthrough() {
  echo "{chain: [], sinks: [{type: file, path: $1}]}" >/etc/ungrain/ungrain.yaml
  plug_webcam bt601
  systemctl start ungrain
}

check_sigterm_stops_cleanly() {
  start_passthrough "$RECORDING"
  eventually has_recorded 4
  [[ $(stat -c %U "/proc/$(systemctl show ungrain -P MainPID)") == ungrain ]]

  systemctl stop ungrain
  # systemd says this of death by SIGTERM too, but that would leave no summary.
  logged 'Deactivated successfully'
  logged '^processed [1-9][0-9]* frames at'
  logged '^dropped [0-9]+ '
  logged '^stage copy: '
  verify_recording clip.y4m
}

check_bad_configuration_is_not_restarted() {
  echo 'chain: [{nlmaens: }]' >/etc/ungrain/ungrain.yaml
  if systemctl start ungrain; then false; fi
  unit_has ExecMainStatus 78
  # A unit that is to be restarted is "activating" instead.
  unit_has ActiveState failed
  unit_has NRestarts 0
  logged '/etc/ungrain/ungrain.yaml:1:10: .*nlmeans'
}

check_starved_watchdog_restarts() {
  start_passthrough /dev/null
  systemctl kill --signal=STOP ungrain
  eventually unit_has NRestarts 1
  logged 'Watchdog timeout'
  eventually unit_has ActiveState active
  await_frames_in_sink 0
}

# usage: override_unit LINE...    For the rest of this check.
override_unit() {
  mkdir -p /run/systemd/system/ungrain.service.d
  printf '%s\n' '[Service]' "$@" >/run/systemd/system/ungrain.service.d/check.conf
  systemctl daemon-reload
}

start_on_the_pattern() {
  echo '{source: {type: pattern, size: 64x48, fps: 2}, chain: [], sinks: [{type: file, path: /dev/null}]}' \
    >/etc/ungrain/ungrain.yaml
  systemctl start ungrain
  await_frames_in_sink 0
  unit_has NRestarts 0
}

# The unit gets a cache of its own, so that the other checks keep their compiled kernels.
check_starts_with_a_zeroed_cache() {
  local cache=/var/cache/ungrain/zeroed
  cp -a /var/cache/ungrain/pocl $cache
  find $cache \( -name '*.bc' -o -name '*.so' \) -exec shred -n 0 -z --exact {} +
  override_unit Environment=POCL_CACHE_DIR=$cache
  start_on_the_pattern
  logged 'kernel cache .* damaged'
}

check_starts_with_a_read_only_cache() {
  trap 'umount /var/cache' EXIT
  chown -R ungrain: /var/cache/ungrain
  mount --bind -o ro /var/cache /var/cache
  # With a read-only root, the unit's /tmp cannot be written either.
  override_unit ReadOnlyPaths='/tmp /var/tmp /var/cache/ungrain'
  start_on_the_pattern
  logged 'kernel cache .* cannot be written, so /dev/shm/'
}

# No camera here has an IPA module, so a program stands in for libcamera's call.
check_an_isolated_ipa_can_start() {
  cp isolate /usr/bin/
  override_unit ExecStartPre=/usr/bin/isolate
  start_on_the_pattern
  systemctl stop ungrain
  override_unit ExecStartPre=/usr/bin/isolate 'RestrictNamespaces=user net' Restart=no
  if systemctl start ungrain; then false; fi
  logged 'clone3: Function not implemented'
}

# usage: status_as_nobody GROUP
status_as_nobody() { setpriv --reuid=nobody --regid=nogroup --groups="$1" ungrainctl --socket "$SOCKET" status; }

check_instance_drives_camera_and_display() {
  local UNIT=ungrain@front SOCKET=/run/ungrain/front/control
  add_vkms
  configure front <<YAML
sinks:
  - {type: drm, card: $VKMS_CARD, mode: 640x480}
  - {type: file, path: out.y4m}
YAML
  plug_webcam bt601
  systemctl start $UNIT
  await_frames_in_sink 0
  verify_plane expected.y4m
  test -s /var/lib/ungrain/front/out.y4m
  status_has '.source.hop.copies == 0 and .sinks[0].hop.copies == 0'
  status_has '.sinks[0].latency.median_ms | . > 0 and . < 60000'
  systemd-analyze security --threshold=25 $UNIT ungrain
  systemd-analyze security $UNIT | tail -n 1

  status_as_nobody ungrain
  if status_as_nobody nogroup; then false; fi
}

check_units_keep_their_own_sockets() {
  local SOCKET=/run/ungrain/side/control
  echo '{source: {type: pattern, size: 64x48, fps: 2}, chain: [], sinks: [{type: file, path: /dev/null}]}' |
    tee /etc/ungrain/{ungrain,side}.yaml
  systemctl start ungrain ungrain@side
  systemctl stop ungrain
  status_as_nobody ungrain
  systemctl start ungrain
  status_as_nobody ungrain
  systemctl stop ungrain@side
  SOCKET=/run/ungrain/control status_as_nobody ungrain
}

check_reload() {
  local pid
  start_passthrough /dev/null
  pid=$(systemctl show ungrain -P MainPID)
  await_frames_in_sink 0

  echo 'chain: [{nlmaens: }]' >/etc/ungrain/ungrain.yaml
  if systemctl reload ungrain; then false; fi
  eventually logged '/etc/ungrain/ungrain.yaml:1:10: .*nlmeans'
  await_frames_in_sink 0

  configure <<<'sinks: [{type: file, path: /dev/null}]'
  systemctl reload ungrain
  eventually status_has 'any(.stages[]; .id == "nlmeans")'
  systemctl status ungrain | grep -E 'Status: "running, [0-9]+x[0-9]+ at [0-9.]+ fps'
  unit_has MainPID "$pid"
}
