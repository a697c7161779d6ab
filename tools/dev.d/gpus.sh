# tools/dev gpus: the kernels through the compilers of embedded GPUs. docs/gpus.md has the method.

# usage: need_compilers DIRECTORY
need_compilers() {
  # Only backports' Mesa has the no-op drivers, and only for arm64 those of Mali and V3D.
  unpack_tree "$1/arm64" arm64 trixie-backports mesa-opencl-icd mesa-drm-shim
  unpack_tree "$1/amd64" amd64 trixie-backports mesa-opencl-icd mesa-drm-shim qemu-user
  unpack_tree "$1/intel" amd64 bookworm intel-opencl-icd
  unpack_tree "$1/pocl-arm64" arm64 bookworm libpocl2
  ln -sf libiga64.so.1 "$1/intel/usr/lib/x86_64-linux-gnu/libiga64.so" # ocloc disassembles with it.
}

# usage: need_helpers DIRECTORY TREES
need_helpers() {
  [[ ! -e $1/complete ]] || return 0
  local tree triplet flags=(-O1 -Wall -Wextra -Werror)
  need_packages gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross opencl-c-headers
  mkdir -p "$1"
  gcc "${flags[@]}" -shared -fPIC tools/gpus/trace.c -o "$1/trace.so"
  for tree in amd64:x86_64 arm64:aarch64; do
    triplet=${tree#*:}-linux-gnu tree=${tree%:*}
    "$triplet-gcc" "${flags[@]}" -idirafter /usr/include -rdynamic tools/gpus/{compile,drm}.c \
      "$2/$tree/usr/lib/$triplet/libOpenCL.so.1" -Wl,--allow-shlib-undefined -o "$1/compile-$tree"
  done
  aarch64-linux-gnu-gcc "${flags[@]}" -c tools/gpus/arm_run.c -o "$1/arm_run.o"
  touch "$1/complete"
}

main() {
  local trees helpers script=$PWD/tools/gpus/main.py
  need_packages python3-numpy pocl-opencl-icd
  # Another Python that comes first on PATH does not see Debian's NumPy.
  [[ " $* " != *' -h '* && " $* " != *' --help '* ]] || exec /usr/bin/python3 "$script" --help
  [[ $(uname -m) == x86_64 ]] || die "the compilers need an x86-64 host"

  # Checkouts may share the trees and the results through a symbolic link.
  trees=$(realpath -m build/gpus)
  helpers=$trees/helpers/$(cat tools/gpus/*.[ch] | sha256sum | cut -c1-12)
  need_compilers "$trees"
  [[ $* != *a76* ]] || need_packages clang-15 llvm-19
  need_helpers "$helpers" "$trees"
  [[ " $*" == *' --ungrain'* ]] || build "$UNGRAIN_PRESET" build ungrain >&2
  cd "${caller_dir:?}" && exec /usr/bin/python3 "$script" --helpers "$helpers" "$@"
}
