# What the commands of tools/dev share. They run in the project's root.

export JOBS=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export UNGRAIN_PRESET=${UNGRAIN_PRESET:-default}

say() { echo "dev: $*" >&2; }

die() {
  say "$*"
  exit 1
}

# Resolves a path that the user gave, relative to where they stood.
user_path() { (cd "${caller_dir:?}" && realpath -e -- "$1"); }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "there is no sudo; run this as root: $*"
  fi
}

apt_quietly() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 --no-install-recommends "$@"
}

need_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian; assuming that you have the equivalents of: $*"
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq
  apt_quietly install "${missing[@]}"
}

need_build_packages() {
  need_packages cmake ninja-build g++ pkgconf clinfo jq libgtest-dev libgmock-dev \
    libcamera-dev libcamera-ipa libdrm-dev libsystemd-dev libfmt-dev libcli11-dev nlohmann-json3-dev \
    libyaml-cpp-dev libpng-dev libturbojpeg0-dev libcpp-httplib-dev opencl-clhpp-headers ocl-icd-opencl-dev \
    libgstrtspserver-1.0-dev libgstreamer-plugins-base1.0-dev
}

need_test_packages() {
  need_packages python3 python3-opencv ffmpeg gstreamer1.0-{tools,libav,x} gstreamer1.0-plugins-{base,good,bad,ugly}
}

# PoCL is large, so it is installed only where there is nothing else.
need_opencl_device() {
  [[ $(clinfo -l) != *'Device #'* ]] || return 0
  say "found no OpenCL device; PoCL will run the kernels on the CPU"
  need_packages pocl-opencl-icd
}

# usage: configure PRESET [CMAKE_OPTION...]
configure() {
  need_build_packages
  cmake --preset "$@" --log-level=WARNING >/dev/null
}

# usage: build PRESET DIRECTORY [TARGET...]
build() {
  configure "$1"
  need_opencl_device
  cmake --build "$2" --parallel "$JOBS" --target "${3:-all}" "${@:4}"
}

# usage: run_suite DIRECTORY [CTEST_OPTION...]
run_suite() {
  need_test_packages
  ctest --test-dir "$1" --parallel "$JOBS" --output-on-failure --no-tests=error --progress "${@:2}"
}
