# tools/dev lint: formatters and linters, on the given files or on all that git does not ignore.

project_files() {
  local file
  git ls-files --cached --others --exclude-standard | while read -r file; do
    [[ ! -f $file ]] || echo "$file"
  done
}

# Headers are checked through the sources that include them.
tidy() {
  # Each file by itself, which also shows that it includes what it needs.
  configure "$UNGRAIN_PRESET" -B build/lint -DCMAKE_UNITY_BUILD=OFF -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
  printf '%s\n' "$@" | xargs -d '\n' -n 1 -P "$JOBS" clang-tidy -p build/lint --quiet 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# The C programs are built outside CMake's project, so it has no commands for them. Some stand in for system
# functions, whose headers have their own names for the parameters.
tidy_c() {
  clang-tidy --quiet --checks=-readability-inconsistent-declaration-parameter-name "$@" -- \
    -Iisp/include -I/usr/include/libdrm 2>&1 | sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# usage: run_on ARRAY_NAME COMMAND...    Notes a failure and goes on, so that one run shows them all.
run_on() {
  local -n selected=$1
  ((${#selected[@]})) || return 0
  say "$2: ${#selected[@]} files"
  "${@:2}" "${selected[@]}" || failed+=("$2")
}

need_linters() { need_packages git clang-format clang-tidy shellcheck flake8 mypy; }

main() {
  local file files=() formatted=() sources=() c_sources=() shell=() python=() failed=()
  need_linters
  for file; do
    files+=("$(user_path "$file")")
  done
  (($#)) || mapfile -t files < <(project_files)
  ((${#files[@]})) || die "found no files; outside a git checkout, name them"

  for file in "${files[@]}"; do
    case $file in
      *.cpp) formatted+=("$file") sources+=("$file") ;;
      *.c) formatted+=("$file") c_sources+=("$file") ;;
      *.h | *.cl) formatted+=("$file") ;;
      *.py) python+=("$file") ;;
      *.sh | *.bash | *tools/dev | *.ci/run | *.postinst | *.prerm | *.postrm) shell+=("$file") ;;
    esac
  done

  run_on formatted clang-format --dry-run --Werror
  run_on shell shellcheck
  run_on python flake8
  run_on python mypy --strict --cache-dir build/mypy
  run_on sources tidy
  run_on c_sources tidy_c
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}
