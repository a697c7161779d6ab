# tools/dev sanitize: the suite under ASan and UBSan, built into build/asan.

main() {
  build asan build/asan
  # Before 2.76, GLib has an allocator of its own, which hides its blocks from the sanitizer.
  export G_SLICE=always-malloc
  export UBSAN_OPTIONS=print_stacktrace=1
  export LSAN_OPTIONS=suppressions=$PWD/tools/dev.d/leaks.supp:print_suppressions=0
  run_suite build/asan "$@"
}
