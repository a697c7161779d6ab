# tools/dev fuzz: the parsers under libFuzzer, ASan and UBSan. Corpora and findings stay in build/fuzz/.

main() {
  local name seconds=${1:-180} names=("${@:2}")
  ((${#names[@]})) || names=(y4m mjpeg side_file configuration control)
  need_packages clang libclang-rt-dev
  build fuzz build/fuzz fuzzer
  mkdir -p build/fuzz/empty
  cd build/fuzz/empty || return
  for name in "${names[@]}"; do
    mkdir -p "../corpus/$name"
    UNGRAIN_FUZZ=$name UNGRAIN_CORPUS=../corpus/$name ../bin/fuzzer -max_total_time="$seconds" -timeout=20 \
      -max_len=4096 -artifact_prefix="../$name-" "../corpus/$name" 2>"../$name.log" ||
      die "$name failed; see build/fuzz/$name.log"
    say "$name: $(tail -n 1 "../$name.log")"
  done
}
