#!/usr/bin/env bash
# The review step of action.yml. Nothing of the pull request is checked out or run.
set -euo pipefail

export QUORATE_HOME="$RUNNER_TEMP/quorate"
mkdir -p "$QUORATE_HOME"
cd "$QUORATE_HOME"
printf '%s\n' "$CONFIG" > config.toml

# The log will quote the change and the models, and the runner must not take any of that for a command.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
trap 'echo "::$resume::"' EXIT

status=0
"$QUORATE" review "$PULL_REQUEST" --json ${FAIL_ON:+--fail-on "$FAIL_ON"} > result.json || status=$?
[ "$status" -le 1 ] || exit "$status"

"$QUORATE" export "$PULL_REQUEST" review.json
"$QUORATE" show "$PULL_REQUEST" --format md > summary.md
# GitHub drops a summary of over 1 MiB.
head -c 1000000 summary.md >> "$GITHUB_STEP_SUMMARY"
[ "$(wc -c < summary.md)" -le 1000000 ] || printf '\n\n(Shortened. The artifact has every finding.)\n' >> "$GITHUB_STEP_SUMMARY"
jq -r '"head=\(.space.head)", "verdict=\(.verdict.outcome)"' result.json >> "$GITHUB_OUTPUT"
exit "$status"
