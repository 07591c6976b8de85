#!/bin/bash
# Runs the suite and writes the job summary, whatever the result. Exits as wirefault did.
#
# The target inherits the environment, which must stay the job's own. So every variable here has a
# prefix, and the inputs are no longer exported.
set -eo pipefail
export -n "${!WIREFAULT_ACTION_@}"

read -r -d '' -a wirefault_args <<< "$WIREFAULT_ACTION_ARGS" || true
set -- "${wirefault_args[@]}" --out "$WIREFAULT_ACTION_OUT"
if [[ -n $WIREFAULT_ACTION_SUITE ]]; then set -- "$WIREFAULT_ACTION_SUITE" "$@"; fi
if [[ -n $WIREFAULT_ACTION_CONFIG ]]; then set -- "$@" --config "$WIREFAULT_ACTION_CONFIG"; fi
if [[ -n $WIREFAULT_ACTION_COMMAND ]]; then set -- "$@" -- "$BASH" -c "$WIREFAULT_ACTION_COMMAND"; fi

wirefault_code=0
WIREFAULT_REVISION="${WIREFAULT_REVISION:-$GITHUB_SHA}" wirefault run "$@" || wirefault_code=$?

# After a refused run, a summary.md can only be someone else's.
if [[ $wirefault_code != 2 && -f $WIREFAULT_ACTION_OUT/summary.md ]]; then
    cat "$WIREFAULT_ACTION_OUT/summary.md"
else
    echo "## wirefault could not start or finish; see the log"
fi >> "$GITHUB_STEP_SUMMARY"
echo "exit-code=$wirefault_code" >> "$GITHUB_OUTPUT"
exit "$wirefault_code"
