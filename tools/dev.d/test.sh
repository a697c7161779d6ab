# tools/dev test: the GoogleTest suite, through CTest.

main() {
  build "$UNGRAIN_PRESET" build
  run_suite build "$@"
}
