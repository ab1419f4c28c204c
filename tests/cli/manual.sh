#!/usr/bin/env bash
# Checks the generated man page and bash completion under the share/ folder given.
set -euo pipefail
share=$1

grep -qF '.SS gpuprof report' "$share/man/man1/gpuprof.1"
grep -qF -- '\-\-section NAME' "$share/man/man1/gpuprof.1"
grep -qF -- '--format=' "$share/zsh/vendor-completions/_gpuprof"

# shellcheck source=/dev/null
source "$share/bash-completion/completions/gpuprof"

# expect COMPLETIONS WORD...
expect() {
    COMP_WORDS=(gpuprof "${@:2}")
    COMP_CWORD=$(($# - 1))
    _gpuprof
    [[ ${COMPREPLY[*]} == "$1" ]] || {
        echo "${COMP_WORDS[*]} gave '${COMPREPLY[*]}', not '$1'"
        exit 1
    }
}

expect query qu
expect --section report app.db --se
expect roofline report --section roo
expect json report -f j
expect markdown report --format = m
expect '' report ap
