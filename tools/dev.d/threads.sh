# tools/dev threads: the tests that run the daemon or the library on several threads, under ThreadSanitizer.

main() {
  local test tests=(service_test overlap_test control_test recovery_test library_test element_test)
  build tsan build/tsan "${tests[@]}"
  # Before 2.76, GLib has an allocator of its own, which hides its blocks from the sanitizer.
  export G_SLICE=always-malloc
  export TSAN_OPTIONS=halt_on_error=1:suppressions=$PWD/tools/dev.d/threads.supp
  for test in "${tests[@]}"; do
    # Older sanitizers cannot place their shadow memory among a new kernel's random addresses.
    setarch --addr-no-randomize "build/tsan/bin/$test" --gtest_brief=1 "$@"
  done
}
