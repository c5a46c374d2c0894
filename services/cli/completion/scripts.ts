/** In place of candidates: the shell is to offer file names. */
export const filesMark = ':files';

// Neither script expands a candidate, as `compgen -W` would: those come from the cluster.
export const scripts = {
  bash: `_allot() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    if [ "$line" = ${filesMark} ]; then compopt -o default 2>/dev/null; else COMPREPLY+=("$line"); fi
  done < <("\${COMP_WORDS[0]}" complete-words -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "\${2-}" 2>/dev/null </dev/null)
  return 0
}
complete -F _allot allot
`,
  zsh: `_allot() {
  local -a found
  found=(\${(f)"$("\${words[1]}" complete-words -- "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null </dev/null)"})
  compset -P '--[^=]#='
  if [[ $found[1] == ${filesMark} ]]; then _files; else compadd -a found; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _allot allot
`,
};

export type Shell = keyof typeof scripts;
