# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Bash completion for rxectl. Commands and options come from its --help, so they cannot drift.

_rxectl_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_rxectl_files() {
	compopt -o filenames 2>/dev/null
	_rxectl_offer -f
}

_rxectl() {
	local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]}
	local previous=${COMP_WORDS[COMP_CWORD - 1]} command='' i

	COMPREPLY=()
	for ((i = COMP_CWORD - 1; i > 0; i--)); do
		[[ ${COMP_WORDS[i]} == -* ]] || command=${COMP_WORDS[i]}
	done

	if [[ -z $command ]]; then
		_rxectl_offer -W "--help --json $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
	elif [[ $word == -* ]]; then
		_rxectl_offer -W "$("$program" "$command" --help 2>/dev/null |
			sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')"
	else
		case $command:$previous in
		ladder:-q | ladder:--qp | ladder:-c | ladder:--count) ;;
		ladder:*) _rxectl_files ;;
		esac
	fi
}

complete -F _rxectl rxectl
