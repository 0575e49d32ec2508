#compdef pkc
# Zsh completion for pkc. It asks pkc itself for the commands, options and targets.

if ((CURRENT == 2)); then
  compadd -- --help --version $($words[1] --help | awk '/^  [a-z]/ { print $1 }')
elif [[ $PREFIX == -* ]]; then
  compadd -- $($words[1] $words[2] --help 2>/dev/null | awk '/^  -/ { print $1 }')
elif [[ $words[CURRENT-1] == (--target|targets) ]]; then
  compadd -- $($words[1] targets | awk '{ print $1 }') || _files
else
  compset -P '*='
  _files
fi
