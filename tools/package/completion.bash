# shellcheck shell=bash disable=SC2154
# Needs the bash-completion package, and these tables:
#   _trieconv_options[COMMAND]       the options to offer
#   _trieconv_values[COMMAND/NAME]   set if option NAME takes a value: its words, FILE, or empty
#   _trieconv_runs_program[COMMAND]  set if the operands are another program's command line

_trieconv_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Sets `values` if word $1 is an option that takes one. Any option may have one dash or two.
_trieconv_find_values() {
    local name=${1#-}
    local key=$command/${name#-}
    [[ $1 == -* && ${_trieconv_values[$key]+set} ]] && values=${_trieconv_values[$key]}
}

# Hands the line to the program's own completion, if the cursor is past our options.
# Bash splits --output=x into three words, and _command_offset counts as bash does.
_trieconv_complete_program() {
    local i
    for ((i = 2; i <= COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} != -* ]]; then
            _command_offset "$i"
            return 0
        elif _trieconv_find_values "${COMP_WORDS[i]}"; then
            [[ ${COMP_WORDS[i + 1]-} == = ]] && ((i++))
            ((i++))
        fi
    done
    return 1
}

_trieconv() {
    local cur prev words cword values
    _init_completion -n = || return
    local command=${words[1]}

    if ((cword == 1)); then
        _trieconv_offer "${!_trieconv_options[*]} --help --version"
        return
    fi
    [[ $command && ${_trieconv_options[$command]+set} ]] || return
    [[ ${_trieconv_runs_program[$command]-} ]] && _trieconv_complete_program && return

    if [[ $cur == -*=* ]]; then
        prev=${cur%%=*} cur=${cur#*=}
        _trieconv_find_values "$prev" || values="true false"
    elif ! _trieconv_find_values "$prev"; then
        [[ $cur == -* ]] && values=${_trieconv_options[$command]} || values=FILE
    fi

    if [[ $values == FILE ]]; then
        [[ $cur =~ ^[0-9]+= ]] && cur=${cur#*=} # -m 2=libx.so
        _filedir
    else
        _trieconv_offer "$values"
    fi
}

complete -F _trieconv trieconv
