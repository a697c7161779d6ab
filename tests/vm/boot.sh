#!/bin/bash
# Boots the guest, and serves its requests until it has run the checks. Exits 0 if all passed.
#
#   usage: boot.sh IMAGE_DIR SHARE
#
# The guest sees SHARE as /share, and leaves its logs and pictures there. It has no network, and what it
# writes to its disk is thrown away. A line "@N NAME ARGUMENT..." on its second serial port calls
# request_NAME below, whose output and status go back in the file replies/N.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
image=$(realpath "$1")
cd "$2"

qemu='' webcam=''
trap 'kill $qemu $webcam 2>/dev/null || true' EXIT

request_plug_webcam() {
  request_unplug_webcam
  python3 -B "$here/webcam.py" usb.sock "$@" &>>webcam.log &
  webcam=$!
}

request_unplug_webcam() {
  [[ $webcam ]] || return 0
  kill "$webcam"
  wait "$webcam" || true
  webcam=
}

# Writes NAME.ppm to compare and NAME.png to look at. The monitor finishes one before it starts the other.
request_screenshot() {
  printf '%s\n' "screendump $1.ppm" "screendump $1.png -f png" >monitor.in
  for _ in {1..100}; do
    [[ ! -e $1.png ]] || return 0
    sleep 0.1
  done
  return 1
}

request_compare() { python3 -B "$here/compare.py" "$@"; }
request_video() { python3 -B "$here/video.py" "$@"; }
request_bars() { python3 -B "$here/bars.py" "$@"; }

serve() {
  local number=$1 status=0
  "request_$2" "${@:3}" &>reply || status=$?
  echo "$status" >>reply
  mv reply "replies/$number"
}

# Software emulation, because KVM is often missing or broken where CI runs. Nehalem is the CPU that
# prepare.sh compiles the kernels for.
start_qemu() {
  local kernel_options=(console=ttyS0 quiet panic=-1 mitigations=off TERM=dumb
    systemd.unit=checks.service systemd.mask=ldconfig.service)
  exec timeout 1800 qemu-system-x86_64 -accel tcg -M q35 -cpu Nehalem -smp 2 -m 2048 \
    -nodefaults -nic none -display none -no-reboot -monitor pipe:monitor \
    -serial file:console.log -serial stdio \
    -kernel "$image/vmlinuz" -initrd "$image/initrd" -append "${kernel_options[*]}" \
    -drive "file=$image/root.img,format=raw,if=virtio,snapshot=on" \
    -virtfs local,path=.,mount_tag=share,security_model=none \
    -device virtio-gpu-pci,xres=640,yres=480 \
    -device qemu-xhci -chardev socket,id=usb,path=usb.sock,server=on,wait=off \
    -device usb-redir,chardev=usb </dev/null
}

mkdir replies
mkfifo monitor.in
: >monitor.out
: >results.log
exec {serial}< <(start_qemu)
qemu=$!

while IFS= read -r -u "$serial" line; do
  line=${line%$'\r'}
  if [[ $line == @* ]]; then
    read -r -a words <<<"${line#@}"
    serve "${words[@]}"
  elif [[ $line != 'Powering off'* ]]; then
    echo "$line" | tee -a results.log
  fi
done

passed=$(grep -c '^PASS ' results.log || true)
echo "$passed of $(wc -l <checks) checks passed; logs and pictures are in $PWD"
((passed == $(wc -l <checks)))
