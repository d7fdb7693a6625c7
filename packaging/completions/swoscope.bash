# shellcheck shell=bash
# `swoscope complete` prints "word<TAB>description" lines, or else ":files" or ":folders".

_swoscope() {
    # Not COMP_WORDS, which is also split at = and :
    local line=${COMP_LINE:0:COMP_POINT} words word
    # shellcheck disable=SC2162 # a backslash must join words, as it does for the shell
    read -a words <<<"$line"
    [[ $line == *[^\\][[:space:]] ]] && words+=("")
    local current=${words[-1]}
    local kept=${current%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        case $word in
        :files) compopt -o default 2>/dev/null ;;
        :folders) compopt -o dirnames 2>/dev/null ;;
        *) COMPREPLY+=("${word#"$kept"}") ;;
        esac
    done < <("${1/#\~\//$HOME/}" complete -- "${words[@]:1}" 2>/dev/null)
}

complete -F _swoscope swoscope
