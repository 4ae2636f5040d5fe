# shellcheck shell=bash
# Completion for bash. The program knows the candidates: see `gcscope --complete`.

_gcscope() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword answer program=$1
    _init_completion -n =: || return
    __expand_tilde_by_ref program
    mapfile -t answer < <("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

    [[ $cur != --*=* ]] || cur=${cur#*=}
    case ${answer[0]-} in
    files) _filedir ;;
    pids) mapfile -t COMPREPLY < <(cd /proc && compgen -G "${cur:-[0-9]}*") ;;
    program*)
        # Its count is of bash's own words, which also end at = and :.
        local offset=0 before
        printf -v before %s "${words[@]:0:${answer[0]#program }}"
        while [[ $before ]]; do
            before=${before:${#COMP_WORDS[offset++]}}
        done
        _command_offset "$offset"
        ;;
    words)
        answer=("${answer[@]%%$'\t'*}")
        mapfile -t COMPREPLY < <(compgen -W "${answer[*]:1}" -- "$cur")
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
        ;;
    esac
}

complete -F _gcscope gcscope
