# tools/dev oclgrind: the kernel tests with small frames, on a simulator that checks every access.

main() {
  local reports=build/oclgrind.log output=build/oclgrind-tests.log
  need_packages oclgrind
  build "$UNGRAIN_PRESET" build kernel_tests

  # Oclgrind's reports leave the exit status alone, and it truncates --log for each OpenCL context.
  # The cpu schedule's tiles need a CPU's local memory, not the simulator's default of 32 KiB.
  oclgrind --data-races --local-mem-size $((256 * 1024)) build/bin/kernel_tests --gtest_filter='*Small*' \
    2>"$reports" | tee "$output" ||
    die "the tests failed; Oclgrind's reports are in $reports"
  sed -i -E '/^[0-9]+ warnings? generated\.$/d' "$reports" # From the kernel compiler.
  if [[ -s $reports ]]; then
    head -n 60 "$reports" >&2
    die "Oclgrind found faults; all are in $reports"
  fi
  grep -q '^\[  PASSED  \] [1-9]' "$output" || die "no test ran"
}
