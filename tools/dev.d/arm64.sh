# tools/dev arm64: the kernel tests, cross-built and run on Debian's arm64 PoCL under qemu-user.

triplet=aarch64-linux-gnu

main() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/ungrain sysroot
  need_packages cmake ninja-build "g++-$triplet" qemu-user
  sysroot=$cache/arm64-$(dpkg-query -W -f '${Version}' base-files | cut -d. -f1)
  # Multiarch cannot install arm64 PoCL beside the cross compiler, so its packages are only unpacked.
  unpack_tree "$sysroot" arm64 host pocl-opencl-icd ocl-icd-opencl-dev opencl-clhpp-headers libfmt-dev \
    libyaml-cpp-dev libgtest-dev libgmock-dev libpng-dev libturbojpeg0-dev libcli11-dev nlohmann-json3-dev

  cmake -S . -B build/arm64 -G Ninja --log-level=WARNING -DUNGRAIN_DAEMON=OFF -DUNGRAIN_MJPEG=ON \
    -DUNGRAIN_WERROR=ON -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER="$triplet-g++" -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY >/dev/null
  cmake --build build/arm64 --parallel "$JOBS" --target kernel_tests

  # PoCL links each kernel with the host's cross linker, and finds its own files by the path that it was
  # loaded from. Only the cpu schedule has code for NEON.
  COMPILER_PATH=/usr/$triplet/bin \
    LIBRARY_PATH=$(dirname "$("$triplet-g++" -print-libgcc-file-name)"):/usr/$triplet/lib \
    POCL_CACHE_DIR=$sysroot-pocl OCL_ICD_VENDORS=$sysroot/etc/OpenCL/vendors \
    qemu-aarch64 -cpu cortex-a72 -L "$sysroot" -E "LD_LIBRARY_PATH=$sysroot/usr/lib/$triplet" \
    build/arm64/bin/kernel_tests --gtest_filter='*Small*/cpu' "$@"
}
