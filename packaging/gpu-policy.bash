# Bash completion for gpu-policy. Subcommands and their options come from its --help.
# shellcheck shell=bash

# _gpu_policy_offer WORD COMPGEN-OPTION...
_gpu_policy_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_gpu_policy_files() {
    compopt -o filenames 2>/dev/null
    _gpu_policy_offer "$1" -f
}

# _gpu_policy_column PROGRAM FIELD: a field of each row of the installed policy's table.
_gpu_policy_column() {
    "$1" table --json 2>/dev/null | tr -d ' \n' | grep -Eo "\"$2\":(\"[^\"]*\"|\[[^]]*\])" |
        cut -d : -f 2- | grep -Eo '"[[:alnum:]_.+-]+"' | tr -d '"' | sort -u
}

_gpu_policy_job_options() {
    echo --account --constraint --cpus-per-gpu --cpus-per-task --exclude --exclusive --gpus \
        --gpus-per-node --gpus-per-socket --gpus-per-task --gres --gres-flags --hint --mem \
        --mem-per-cpu --mem-per-gpu --nodelist --nodes --ntasks --ntasks-per-gpu \
        --ntasks-per-node --partition --prefer --qos --reservation --time
}

# _gpu_policy_value PROGRAM OPTION WORD: fails unless the option takes a value that we know of.
_gpu_policy_value() {
    local models
    case $2 in
    --policy | --facts | --history) _gpu_policy_files "$3" ;;
    --user) _gpu_policy_offer "$3" -u ;;
    --group) _gpu_policy_offer "$3" -g ;;
    --partition | -p) _gpu_policy_offer "$3" -W "$(_gpu_policy_column "$1" partitions)" ;;
    --gres | --gpus | --gpus-per-* | -G)
        models=$(_gpu_policy_column "$1" specifier | sed 's/$/:/')
        [[ $2 != --gres ]] || models=gpu:${models//$'\n'/ gpu:}
        compopt -o nospace 2>/dev/null
        _gpu_policy_offer "$3" -W "$models"
        # To bash, the word being completed starts after the last colon.
        [[ $3 != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${3%:*}:"}")
        ;;
    --account | --qos | --reservation | --date | --release | --since | --until) ;;
    *) return 1 ;;
    esac
}

_gpu_policy() {
    local program=$1 words word help
    COMPREPLY=()
    # Not COMP_WORDS, which bash also splits at = and :.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
    word=${words[-1]%.}

    if ((${#words[@]} == 2)) || [[ ${words[1]} == help ]]; then
        help=$("$program" --help 2>/dev/null | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')
        _gpu_policy_offer "$word" -W "$help --help --version"
    elif [[ $word == --*=* ]]; then
        _gpu_policy_value "$program" "${word%%=*}" "${word#*=}"
    elif _gpu_policy_value "$program" "${words[-2]}" "$word"; then
        :
    elif [[ $word == -* && ${words[1]} == explain && " ${words[*]} " == *' -- '* ]]; then
        _gpu_policy_offer "$word" -W "$(_gpu_policy_job_options)"
    elif [[ $word == -* ]]; then
        help=$("$program" "${words[1]}" --help 2>/dev/null |
            sed -nE '/^Options:/,/^$/s/^  (-., )?(--[a-z-]+).*/\2/p')
        _gpu_policy_offer "$word" -W "$help"
    elif [[ ${words[1]} == why ]]; then
        _gpu_policy_offer "$word" -W "$(timeout 2 squeue --me --noheader --format=%F 2>/dev/null)"
    else
        _gpu_policy_files "$word"
    fi
    return 0
}

complete -F _gpu_policy gpu-policy
