# fish completion for cordon. The program answers from its own table of commands.

function __cordon_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] complete -- $words[2..] "$current" 2>/dev/null
end

complete -c cordon -f -a '(__cordon_complete)'
