# Run by the guest's systemd: runs the checks that /share/checks names.
#
# A check is a function check_NAME in a file under checks/. It runs in /share, with `set -ex`, and fails
# at the first command that does.
exec {SERIAL}>&1
export SERIAL CHECK JOURNAL_CURSOR
cd /share || exit
for file in guest/lib.sh guest/checks/*.sh; do
  # shellcheck source=/dev/null
  source "$file"
done

# Leaves the machine as the next check expects it, however this one ended.
tidy_up() {
  systemctl kill --signal=CONT 'ungrain*' systemd-udevd
  systemctl stop 'ungrain*'
  systemctl reset-failed 'ungrain*'
  rm -r /run/systemd/system/ungrain.service.d && systemctl daemon-reload
  host unplug_webcam
  rmmod vivid
  rm -f "$VIRTUAL_CAMERA"
  umount "$SMALL_DISK"
  rm -rf /var/lib/ungrain/*
  if [[ -e $VKMS ]]; then
    echo 1 >"$VKMS/connectors/0/status"
    echo 1 >"$VKMS/enabled"
  fi
}

# usage: run_logged NAME FUNCTION
run_logged() {
  local start=$SECONDS status
  CHECK=$1
  JOURNAL_CURSOR=$(journalctl -n 1 -o export | sed -n 's/^__CURSOR=//p')
  # Not in a condition, where bash would ignore -e.
  (
    set -ex -o pipefail
    "$2"
  ) &>"$CHECK.log"
  status=$?
  tidy_up &>/dev/null
  journal >"$CHECK.journal"
  if ((status)); then
    echo "FAIL $CHECK"
    tail -n 15 "$CHECK.log" "$CHECK.journal" | sed 's/^/    /'
  elif [[ $2 == check_* ]]; then
    echo "PASS $CHECK ($((SECONDS - start)) s)"
  fi
}

# The daemon takes all the CPU there is, and would slow the checks that watch it.
renice --priority -10 $$ >/dev/null
echo "booted Linux $(uname -r) in $(cut -d. -f1 /proc/uptime) s"
cp scanout /usr/bin/
# Indexing manual pages would slow each run of dpkg.
rm -f /var/lib/man-db/auto-update
for name in $(<checks); do
  [[ $name == package_* || -e /usr/bin/ungraind ]] || run_logged install install_ungrain
  run_logged "$name" "check_$name"
done
journalctl -b >journal.log
