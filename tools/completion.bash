# Bash completion for ungrain, ungraind and ungrainctl. Commands and flags are read from --help.

_ungrain_commands() { "$1" --help | sed -En '/^subcommands:/I,/^examples?:/I s/^  ([a-z]+)  .*/\1/p'; }

_ungrain_flags() { "$@" --help | sed -En 's/^ {2,10}(-[a-z], *)?(--[a-z-]+).*/\2/p'; }

# Turns the chain of a printed configuration into lines of "STAGE.PARAMETER=".
_ungrain_keys() {
  awk '
    function flush(  i) { for (i = 0; i < count; i++) print stage "." keys[i] "="; count = 0 }
    /^[a-z]/ { flush(); in_chain = /^chain:/ }
    !in_chain { next }
    /^  - / { flush(); stage = $2; sub(/:$/, "", stage); keys[count++] = "enabled" }
    /^      enabled:/ { next }
    /^      id:/ { stage = $2; next }
    /^      [a-z]/ { sub(/:$/, "", $1); keys[count++] = $1 }
    END { flush() }'
}

_ungrain() {
  local program=$1 current=$2 previous=$3 command='' config=default commands word i words=() target=()
  program=${program/#\~\//$HOME/}
  commands=$(_ungrain_commands "$program" 2>/dev/null)
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    case ${COMP_WORDS[i - 1]} in
      -c | --config) config=${word/#\~\//$HOME/} ;;
      --socket | --instance) target+=("${COMP_WORDS[i - 1]}" "$word") ;;
      *) [[ $command ]] || command=$(grep -Fx -- "$word" <<<"$commands") ;;
    esac
  done

  # With no words, bash offers file names.
  case $previous in
    -c | --config | check)
      mapfile -t words < <(printf '%s\n' fast default quality best night classic && compgen -f -- "$current")
      ;;
    --set) mapfile -t words < <("${program%ungrain*}ungrain" check "$config" 2>/dev/null | _ungrain_keys) ;;
    --schedule) words=(cpu gpu mobile) ;;
    --range) words=(limited full) ;;
    --matrix) words=(bt601 bt709) ;;
    preview) words=(off bypass split) ;;
    --socket | --instance | --timeout | =) ;;
    *)
      if [[ -z $command ]]; then
        mapfile -t words <<<"$commands"
      elif [[ $command == set ]]; then
        mapfile -t words < <("$program" "${target[@]}" --timeout 1 config 2>/dev/null | _ungrain_keys)
      fi
      ;;
  esac
  [[ $current != -* ]] || mapfile -t words < <(_ungrain_flags "$program" ${command:+"$command"} 2>/dev/null)

  # Not by compgen -W, which would expand what a file's name contains.
  COMPREPLY=()
  for word in "${words[@]}"; do
    [[ -z $word || $word != "$current"* ]] || COMPREPLY+=("$word")
  done
  if [[ ${COMPREPLY[0]:-} == *= ]]; then
    compopt -o nospace +o filenames 2>/dev/null
  fi
  return 0
}

complete -o default -o filenames -F _ungrain ungrain ungraind ungrainctl
