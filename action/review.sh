#!/usr/bin/env bash
# The review step of action.yml. Nothing of the pull request is checked out or run.
set -euo pipefail

export QUORATE_HOME="$RUNNER_TEMP/quorate"
mkdir -p "$QUORATE_HOME/clone"
cd "$QUORATE_HOME/clone"
printf '%s\n' "$CONFIG" > ../config.toml

# A partial clone fetches only those versions of files that the review reads. It is cached, so it holds no token.
repository=${PULL_REQUEST%/pull/*}
git -c init.defaultBranch=main init --quiet
git config remote.origin.url "$repository"
git config remote.origin.promisor true
git config remote.origin.partialCloneFilter blob:none
# shellcheck disable=SC2016
git config "credential.$repository.helper" '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'

# The log will quote the change and the models, and the runner must not take any of that for a command.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
trap 'echo "::$resume::"' EXIT

options=(--json)
[ -z "$FAIL_ON" ] || options+=(--fail-on "$FAIL_ON")
[ "$CHECKS_ONLY" != true ] || options+=(--no-model)
status=0
"$QUORATE" review "$PULL_REQUEST" "${options[@]}" > ../result.json || status=$?
[ "$status" -le 1 ] || exit "$status"

"$QUORATE" export "$PULL_REQUEST" ../review.json
"$QUORATE" show "$PULL_REQUEST" --format md > ../summary.md
# With a ref to start from, the next push fetches only its new commits.
git update-ref refs/reviewed "$(jq -r .space.head ../result.json)"
cd ..
# GitHub drops a summary of over 1 MiB.
head -c 1000000 summary.md >> "$GITHUB_STEP_SUMMARY"
[ "$(wc -c < summary.md)" -le 1000000 ] || printf '\n\n(Shortened. The artifact has every finding.)\n' >> "$GITHUB_STEP_SUMMARY"
jq -r '"head=\(.space.head)", "verdict=\(.verdict.outcome)"' result.json >> "$GITHUB_OUTPUT"

seats_run=$(jq '[.reviewers[] | select(.name != "checks" and (.state == "done" or .state == "incomplete"))] | length' result.json)
if [ "$seats_run" -eq 0 ] && [ "$CHECKS_ONLY" != true ]; then
    jq -r '.reviewers[] | select(.name != "checks") | "\(.name): \(.detail)"' result.json
    echo "::$resume::"
    trap - EXIT
    echo "::error::No seat could run. Give the step a model and its key, or set checks-only. Forks and Dependabot get no Actions secrets."
    exit 2
fi
exit "$status"
