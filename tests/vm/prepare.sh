#!/bin/bash
# Does in the guest's tree, at the host's speed, all that would be slow under emulation.
#
#   usage: prepare.sh SHARE JOBS [backports]
#
# Leaves in SHARE: packages/ and upgrade.deb (except with backports), install/ (their files), clip.y4m (unless
# there is one), expected.y4m (the clip through guest/chain.yaml), small.y4m (a clip of another size),
# scene.y4m and scene-clean.y4m (the pattern and its twin) and pocl/ (the compiled kernels).
set -euo pipefail
share=$PWD/$1 libcamera=${3:-}
export CMAKE_BUILD_PARALLEL_LEVEL=$2 CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$XDG_CACHE_HOME/ccache

# Unpacks the newer libcamera beside the guest's tree, to be built against and installed with ungrain.
use_backported_libcamera() {
  local tree=$XDG_CACHE_HOME/libcamera-backports work deb packages
  if [[ ! -e $tree ]]; then
    work=$(mktemp -d "$tree.XXXX")
    local apt=(-qq -t trixie-backports -o "Dir::State::lists=$work" -o "Dir::Cache=$work"
      -o Acquire::Languages=none -o "APT::Sandbox::User=root")
    apt-get "${apt[@]}" update
    mapfile -t packages < <(apt-get "${apt[@]}" --simulate --no-install-recommends install libcamera-{dev,ipa} |
      awk '/^Inst/ && !/libcamera-(tools|v4l2)/ {print $2}')
    env -C "$work" apt-get "${apt[@]}" download "${packages[@]}"
    for deb in "$work"/*.deb; do
      dpkg-deb -x "$deb" "$work/tree"
    done
    sed -i "s|^prefix=|&$tree|" "$work"/tree/usr/lib/*/pkgconfig/*.pc
    mv "$work/tree" "$tree"
    rm -r "$work"
  fi
  export LD_LIBRARY_PATH=$tree/usr/lib/x86_64-linux-gnu
  export PKG_CONFIG_PATH=$LD_LIBRARY_PATH/pkgconfig
  echo "libcamera $(pkgconf --modversion libcamera)"
  mkdir -p "$share/install/usr"
  cp -a "$tree"/usr/{lib,libexec} "$share/install/usr/"
}

# The guest spends its time in kernels, so optimising the C++ would cost far more than it saves.
build_packages() {
  local deb log=$share/package.log
  DEB_BUILD_OPTIONS='nocheck noopt noautodbgsym' DEB_CXXFLAGS_STRIP=-g DEB_CXXFLAGS_APPEND=-Werror \
    tools/dev package vm/package &>"$log" || {
    tail -n 60 "$log" >&2
    return 1
  }
  mkdir "$share/packages"
  for deb in build/vm/package/*.deb; do
    cp "$deb" "$share/packages/"
    dpkg-deb --extract "$deb" "$share/install"
  done
}

# A later version of the daemon's package, whose configuration file has changed too.
make_upgrade() {
  local tree=$share/upgrade
  dpkg-deb --raw-extract "$share"/packages/ungrain_*.deb "$tree"
  sed -i 's/^Version: .*/&+1/' "$tree/DEBIAN/control"
  echo '# newer' >>"$tree/etc/ungrain/ungrain.yaml"
  dpkg-deb --root-owner-group -Znone --build "$tree" "$share/upgrade.deb" >/dev/null
}

# No package could depend on a libcamera that is only unpacked.
build_and_install() {
  local build=build/vm/backports
  cmake --preset ci -B $build --fresh -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_CXX_FLAGS_RELEASE=-O0 \
    >/dev/null
  cmake --build $build -- -k 0
  DESTDIR=$share/install cmake --install $build >/dev/null
}

# Runs the daemon on the configuration from standard input, quietly unless it fails.
run_daemon() {
  cat >"$share/prepare.yaml"
  ungraind -c "$share/prepare.yaml" "$@" &>"$share/prepare.log" || {
    cat "$share/prepare.log" >&2
    return 1
  }
}

# usage: record_pattern NAME SIZE
# A prime number of frames, so that a reader which drops most of them still sees several.
record_pattern() {
  run_daemon --frames 13 <<YAML
source: {type: pattern, size: $2}
chain: []
sinks: [{type: file, path: $share/$1}]
YAML
}

compile_kernels() {
  run_daemon --compile <"$share/guest/chain.yaml"
  run_daemon --compile <<<'chain: default'
  [[ ! -e $share/play ]] || run_daemon --compile <"$share/play/config.yaml"
  cp -r "$POCL_CACHE_DIR" "$share/pocl"
}

if [[ $libcamera ]]; then
  use_backported_libcamera
  build_and_install
else
  build_packages
  make_upgrade
fi
# shellcheck disable=SC2046  # one word a flag
gcc -Wall -Wextra -Werror tests/vm/scanout.c -o "$share/scanout" $(pkgconf --cflags --libs libdrm)
gcc -Wall -Wextra -Werror tests/vm/isolate.c -o "$share/isolate"
PATH=$share/install/usr/bin:$PATH
# PoCL's cache is keyed by the CPU. This is the code that it picks for the guest's.
export POCL_KERNELLIB_NAME=sse41 POCL_CACHE_DIR=$XDG_CACHE_HOME/pocl
[[ -e $share/clip.y4m ]] || record_pattern clip.y4m 640x360
record_pattern small.y4m 320x240
ungrain pattern --size 640x240 --frames 13 -o "$share/scene.y4m"
ungrain pattern --size 640x240 --frames 13 --sigma 0 -o "$share/scene-clean.y4m"
ungrain replay "$share/clip.y4m" -c "$share/guest/chain.yaml" -o "$share/expected.y4m"
compile_kernels
