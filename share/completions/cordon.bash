# bash completion for cordon. The program answers from its own table of commands.
# shellcheck shell=bash

_cordon() {
    # COMP_WORDS is also split at : and =, which belong to addresses and options here.
    local line=${COMP_LINE:0:COMP_POINT} words match
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    local current=${words[-1]}
    local kept=${current%"${current##*[:=]}"}

    COMPREPLY=()
    while IFS= read -r match; do
        printf -v match %q "${match#"$kept"}"
        COMPREPLY+=("${match/#\\~/\~}")
    done < <("${words[0]}" complete -- "${words[@]:1}" 2>/dev/null)
    if [[ ${#COMPREPLY[@]} -eq 1 && ${COMPREPLY[0]} == */ ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -F _cordon cordon
