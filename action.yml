name: Quorate
description: Reviews a pull request with read-only rights, writes a job summary and uploads the review for triage.

inputs:
  config:
    description: The text of config.toml, with the models to use. Keys come from the step's environment.
    default: ""
  fail-on:
    description: hold or block, to fail the job at that verdict.
    default: ""
  pull-request:
    description: The pull request's URL.
    default: ${{ github.event.pull_request.html_url }}
  token:
    description: Needs to read the contents and the pull request, and nothing else.
    default: ${{ github.token }}

outputs:
  verdict:
    description: ship, hold or block.
    value: ${{ steps.review.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock src themes demo -type f | sort | xargs cat | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/quorate-program
        key: quorate-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install 1.95 --profile minimal
        cargo +1.95 install --locked --path . --root "$RUNNER_TEMP/quorate-program"
    - id: review
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        FAIL_ON: ${{ inputs.fail-on }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        GH_TOKEN: ${{ inputs.token }}
        QUORATE: ${{ runner.temp }}/quorate-program/bin/quorate
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"
    - if: ${{ !cancelled() && steps.review.outputs.head != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: quorate-review-${{ steps.review.outputs.head }}
        path: ${{ runner.temp }}/quorate/review.json
        overwrite: true
        retention-days: 30
