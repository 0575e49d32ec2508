# Bash completion for pkc. It asks pkc itself for the commands, options and targets.

_pkc() {
  local pkc=$1 current=$2 previous=$3 words
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$pkc" --help | awk '/^  [a-z]/ { print $1 }')"
  elif [[ $current == -* ]]; then
    words=$("$pkc" "${COMP_WORDS[1]}" --help 2>/dev/null | awk '/^  -/ { print $1 }')
  elif [[ $previous == --target || $previous == targets ]]; then
    words=$("$pkc" targets | awk '{ print $1 }')
  elif [[ $previous == --format ]]; then
    words="text json"
    if [[ ${COMP_WORDS[1]} == cost ]]; then words+=" html"; fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Where none of those fits, file names are offered.
complete -o default -F _pkc pkc
