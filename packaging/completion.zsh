#compdef cudatrace
# Completion for zsh. The commands and their options come from --help.

local program=${words[1]/#\~\//$HOME/} line
local -a match mbegin mend subcommands specs
integer dashes=$words[(i)--]

if (( CURRENT == 2 )); then
  subcommands=(${(f)"$($program --help | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
  _describe command subcommands
  return
fi
if (( dashes < CURRENT )) && [[ $words[2] == (run|check) ]]; then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
  return
fi

# A description goes on in lines that are indented further. The menu shows its first sentence.
local usage=$($program $words[2] --help 2>/dev/null)
for line in ${(f)${usage//$'\n'    /  }}; do
  [[ $line =~ '^  (-., )?(--[a-z-]+)([ []?[^ ]*) +(.*)' ]] || continue
  local name=$match[2] value=${match[3]# } help="[${${${(j: :)${=match[4]}}%%. *}//[][]/}]"
  [[ $words[2]$name == diff--format ]] && value='text|json|html'
  case $name,$value in
    --exit-code,*) specs+="*$name=${help}:fault:compadd -S = program environment machine unknown" ;;
    --pinpoint,*) specs+="$name=-${help}::detail:(stacks)" ;;
    *,*'|'*) specs+="$name=${help}:choice:(${value//'|'/ })" ;;
    *,DIR) specs+="$name=${help}:folder:_directories" ;;
    *,FILE) specs+="$name=${help}:file:_files" ;;
    *,) specs+="$name$help" ;;
    *) specs+="*$name=${help}:value: " ;;
  esac
done
shift words
(( CURRENT-- ))
_arguments $specs '*:file:_files'
