#!/bin/bash
# Runs a command in the guest's file tree, but on the host's kernel and CPU. Needs root.
#
#   usage: in-guest-tree.sh ROOT CACHE UID:GID COMMAND...
#
# The current directory appears as /src, where the command starts, and CACHE as /cache.
set -euo pipefail

# The mounts are private, and vanish with the command.
[[ ${OWN_MOUNTS:-} ]] || OWN_MOUNTS=1 exec unshare --mount "$0" "$@"

root=$1
mkdir -p "$root"/{src,cache}
mount --bind . "$root/src"
mount --bind "$2" "$root/cache"
for directory in dev proc sys; do
  mount --rbind "/$directory" "$root/$directory"
done
exec chroot --userspec="$3" "$root" env -i -C /src PATH=/usr/bin XDG_CACHE_HOME=/cache "${@:4}"
