# `swoscope complete` prints "word<TAB>description" lines, or else ":files" or ":folders".

function __swoscope_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -e words[1]
    $program complete -- $words "$current" 2>/dev/null
end

complete -c swoscope -f -a '(__swoscope_complete | string match -v ":*")'
complete -c swoscope -F -n '__swoscope_complete | string match -q ":*"'
