# tools/dev vm: the installed service against real libcamera, DRM and systemd, in a Debian 13 guest.

# usage: list_checks [backports]    Checks named backports_* need that libcamera, and package_* the guest's own.
# The one named play is for --play alone.
list_checks() {
  sed -n 's/^check_\([a-z0-9_]*\)() {$/\1/p' tests/vm/guest/checks/*.sh | grep -vx play |
    if [[ $1 ]]; then grep -v ^package_; else grep -v ^backports_; fi
}

# usage: need_image DIRECTORY
need_image() {
  [[ ! -e $1/root.img ]] || return 0
  need_packages debootstrap e2fsprogs xz-utils
  mkdir -p "$1"
  say "building the guest, which takes some minutes and 6 GB; see $1/build.log"
  as_root apt-get update -qq
  as_root tests/vm/build-image.sh "$1" &>"$1/build.log" || {
    tail "$1/build.log" >&2
    die "could not build the guest"
  }
}

main() {
  local clip='' libcamera='' list='' play='' config='' frames=30 fps=2 name image
  local checks=() share=build/vm/share cache=${XDG_CACHE_HOME:-$HOME/.cache}/ungrain
  while (($#)); do
    case $1 in
      --list) list=1 ;;
      --libcamera)
        [[ ${2:-} == backports ]] || die "--libcamera takes 'backports'"
        libcamera=$2
        shift
        ;;
      --clip)
        clip=$(user_path "${2:?--clip takes a Y4M file}")
        shift
        ;;
      --play)
        play=$(user_path "${2:?--play takes a .y4m or .mjpeg file}")
        shift
        ;;
      --config)
        config=$(user_path "${2:?--config takes a YAML file}")
        shift
        ;;
      --frames | --fps)
        printf -v "${1#--}" %s "${2:?$1 takes a number}"
        shift
        ;;
      *) checks+=("$1") ;;
    esac
    shift
  done
  if [[ $list ]]; then
    list_checks "$libcamera"
    return
  fi
  for name in "${checks[@]}"; do
    grep -qFx -- "$name" <(list_checks "$libcamera") || die "no check is named $name; see tools/dev vm --list"
  done
  if [[ $play || $config ]]; then
    [[ $play && $config ]] || die "--play and --config need each other"
    checks+=(play)
  fi
  ((${#checks[@]})) || mapfile -t checks < <(list_checks "$libcamera")
  [[ $(uname -m) == x86_64 ]] || die "the guest's programs are built by chroot, which needs an x86-64 host"

  need_packages qemu-system-x86 python3 libturbojpeg0 ffmpeg
  image=vm-$(sha256sum <tests/vm/build-image.sh | cut -c1-12)
  need_image "$cache/$image"

  rm -rf "$share"
  mkdir -p "$share" "$cache/$image-work"
  cp -r tests/vm/guest "$share/"
  printf '%s\n' "${checks[@]}" >"$share/checks"
  [[ -z $clip ]] || install -m 644 "$clip" "$share/clip.y4m"
  if [[ $play ]]; then
    install -D -m 644 "$config" "$share/play/config.yaml"
    install -m 644 "$play" "$share/play/clip.${play##*.}"
    echo "clip.${play##*.} $frames $fps" >"$share/play/arguments"
  fi
  as_root tests/vm/in-guest-tree.sh "$cache/$image/root" "$cache/$image-work" "$(id -u):$(id -g)" \
    tests/vm/prepare.sh "$share" "$JOBS" "$libcamera"
  tests/vm/boot.sh "$cache/$image" "$share"
}
