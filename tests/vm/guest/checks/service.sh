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

check_watchdog_is_fed() {
  local first
  start_passthrough /dev/null
  first=$(systemctl show ungrain -P WatchdogTimestampMonotonic)
  eventually unit_lacks WatchdogTimestampMonotonic "$first"
  unit_has NRestarts 0
  unit_has ActiveState active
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
