# tools/dev sanitize: the suite under ASan and UBSan, built into build/asan.

main() {
  build asan build/asan
  # Before 2.76, GLib has an allocator of its own, which hides its blocks from the sanitizer.
  export G_SLICE=always-malloc
  # g++ 12's leak checker misreads a loaded library's thread-local storage, and crashes. LLVM replaces the
  # signal stack of the thread that compiles, which ASan then fails to unmap.
  export ASAN_OPTIONS=intercept_tls_get_addr=0:use_sigaltstack=0
  export UBSAN_OPTIONS=print_stacktrace=1
  export LSAN_OPTIONS=suppressions=$PWD/tools/dev.d/leaks.supp:print_suppressions=0
  run_suite build/asan "$@"
}
