# What the checks share. main.sh sets SERIAL, CHECK (the running check's name) and JOURNAL_CURSOR.

# Runs one of boot.sh's requests on the host, and passes on its output and status.
host() {
  local number=$SRANDOM
  echo "@$number $*" >&"$SERIAL"
  eventually test -e "replies/$number"
  head -n -1 "replies/$number"
  return "$(tail -n 1 "replies/$number")"
}

# Repeats a command until it succeeds. The limit allows for an emulated CPU on a busy host.
eventually() {
  local - deadline=$((SECONDS + 120))
  set +x
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.5
  done
}

# ---- The service ----

# Installs standard input as the configuration, with the chain that made expected.y4m.
configure() { cat - guest/chain.yaml >/etc/ungrain/ungrain.yaml; }

unit_has() { [[ $(systemctl show ungrain -P "$1") == "$2" ]]; }
unit_lacks() { ! unit_has "$@"; }

# What the service and systemd have said about it during this check.
journal() { journalctl -u ungrain -o cat --after-cursor="$JOURNAL_CURSOR"; }

logged() { journal | grep -E -- "$1"; }

# Runs a command while the daemon is frozen, so that the picture on its display stands still.
while_frozen() {
  local pid
  pid=$(systemctl show ungrain -P MainPID)
  kill -STOP "$pid"
  sleep 0.5
  "$@"
  kill -CONT "$pid"
}

# ---- The file sink ----

export RECORDING=/var/lib/ungrain/out.y4m

# The clips are at most 640x480.
has_recorded() { [[ -e $RECORDING ]] && (($(stat -c %s "$RECORDING") > $1 * 640 * 480 * 3 / 2)); }

# Stops the service. Every frame that it recorded must be whole, and one of the given clip's.
verify_recording() {
  systemctl stop ungrain
  cp "$RECORDING" "$CHECK.y4m"
  host compare "$1" "$CHECK.y4m"
}

# ---- The camera ----

# usage: plug_webcam MATRIX
plug_webcam() {
  eventually test ! -e /dev/media0
  host plug_webcam --matrix "$1"
  eventually test -e /dev/media0
  udevadm settle
}

# ---- The displays: virtio-gpu has only XRGB8888, vkms has NV12 too ----

export VIRTIO_CARD=/dev/dri/card0 VKMS_CARD=/dev/dri/card1
export VKMS=/sys/kernel/config/vkms/panel

add_vkms() {
  [[ ! -e $VKMS ]] || return 0
  modprobe vkms create_default_dev=0
  mkdir $VKMS $VKMS/{planes,crtcs,encoders,connectors}/0
  echo 1 >$VKMS/planes/0/type # primary
  ln -s $VKMS/crtcs/0 $VKMS/planes/0/possible_crtcs
  ln -s $VKMS/crtcs/0 $VKMS/encoders/0/possible_crtcs
  ln -s $VKMS/encoders/0 $VKMS/connectors/0/possible_encoders
  echo 1 >$VKMS/enabled
  udevadm settle
}

# usage: display_state_has CARD TEXT    Asks the kernel, not the daemon.
display_state_has() { grep -F -- "$2" "/sys/kernel/debug/dri/${1##*card}/state"; }

# The picture on vkms's plane must be one of the given clip's frames.
verify_plane() {
  while_frozen scanout $VKMS_CARD >"$CHECK.nv12"
  host compare "$1" "$CHECK.nv12"
}
