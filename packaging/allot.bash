# shellcheck shell=bash
_allot() {
  mapfile -t COMPREPLY < <("$1" complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _allot allot
