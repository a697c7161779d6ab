# tools/dev oclgrind: the kernel tests with small frames, on a simulator that checks every access.

main() {
  local reports=build/oclgrind.log output=build/oclgrind-tests.log
  need_packages oclgrind
  build "$UNGRAIN_PRESET" build kernel_tests

  # Oclgrind's reports leave the exit status alone, and it truncates --log for each OpenCL context.
  oclgrind --data-races build/bin/kernel_tests --gtest_filter='*Small*' 2>"$reports" | tee "$output" ||
    die "the tests failed; Oclgrind's reports are in $reports"
  if [[ -s $reports ]]; then
    head -n 60 "$reports" >&2
    die "Oclgrind found faults; all are in $reports"
  fi
  grep -q '^\[  PASSED  \] [1-9]' "$output" || die "no test ran"
}
