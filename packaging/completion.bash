# shellcheck shell=bash
# Completion for bash. The commands and their options come from --help.

_cudatrace_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_cudatrace() {
    local program=${COMP_WORDS[0]/#\~\//$HOME/} command=${COMP_WORDS[1]} word=$2 option=$3 i
    if [ "$COMP_CWORD" -eq 1 ]; then
        _cudatrace_offer "$("$program" --help | awk '/^  [a-z]/ { print $1 }') --help --version" "$word"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- && $command =~ ^(run|check)$ ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif [ "$COMP_CWORD" -eq $((i + 1)) ]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return
    done
    # bash splits --format=json into three words.
    [ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [ "$word" != = ] || word=
    case $command,$option in
    diff,--format) _cudatrace_offer 'text json html' "$word" ;;
    *,--format | *,--color)
        _cudatrace_offer "$("$program" "$command" --help 2>/dev/null |
            awk -v option="$option" '/^  -/ && $1 == option { print $2 }' | tr '|' ' ')" "$word"
        ;;
    *,--exit-code) _cudatrace_offer 'program environment machine unknown' "$word" ;;
    *,--budget) _cudatrace_offer 'launches syncs copied peak leaked' "$word" ;;
    *)
        [[ $word != -* ]] ||
            _cudatrace_offer "$("$program" "$command" --help 2>/dev/null |
                sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')" "$word"
        ;;
    esac
}

complete -o default -F _cudatrace cudatrace
