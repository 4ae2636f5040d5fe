#compdef gcscope
# Completion for zsh. The program knows the candidates: see `gcscope --complete`.

local -a answer candidates unfinished
answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")

[[ $answer[1] == program* ]] || compset -P 1 '--*='
case $answer[1] in
files) _files ;;
pids) _pids ;;
program*)
    local -i before=${answer[1]#program }
    shift $before words
    (( CURRENT -= before ))
    _normal
    ;;
words)
    candidates=(${${${answer[2,-1]}%$'\t'}/$'\t'/:})
    unfinished=(${(M)candidates:#*=})
    candidates=(${candidates:#*=})
    _describe gcscope candidates -- unfinished -S ''
    ;;
esac
