name: Quorate
description: Reviews a pull request with read-only rights, writes a job summary and uploads the review for triage.

inputs:
  config:
    description: The text of config.toml, with the models to use. Keys come from the step's environment.
    default: ""
  checks-only:
    description: true runs only the built-in checks. Otherwise the job fails if no seat could run.
    default: "false"
  fail-on:
    description: hold or block, to fail the job at that verdict.
    default: ""
  pull-request:
    description: The pull request's URL.
    default: ${{ github.event.pull_request.html_url }}
  token:
    description: Needs to read the contents and the pull request, and nothing else.
    default: ${{ github.token }}
  version:
    description: The release to run, such as 0.2.0, or source to build this commit. By default the action's own version.
    default: ""
  releases:
    description: The address of Quorate's releases page. By default that of the action's repository on github.com.
    default: ""

outputs:
  verdict:
    description: ship, hold or block.
    value: ${{ steps.review.outputs.verdict }}
  head:
    description: The commit that was reviewed.
    value: ${{ steps.review.outputs.head }}
  export:
    description: The file that holds the exported review.
    value: ${{ runner.temp }}/quorate/review.json

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: built
      if: steps.install.outputs.source != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/quorate-program
        key: quorate-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.source }}
    - if: steps.install.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install 1.95 --profile minimal
        cargo +1.95 install --locked --path . --root "$RUNNER_TEMP/quorate-program"
    # Saved at once, because a job that fails at its verdict saves nothing afterwards.
    - if: steps.install.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/quorate-program
        key: ${{ steps.built.outputs.cache-primary-key }}
    # A cache cannot be replaced, so each run saves its own, and the next takes the newest.
    - id: store
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ runner.temp }}/quorate/store.redb
          ${{ runner.temp }}/quorate/clone
        key: quorate-store ${{ steps.install.outputs.version }} ${{ inputs.pull-request }} run ${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: quorate-store ${{ steps.install.outputs.version }} ${{ inputs.pull-request }} run
    - id: review
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        CHECKS_ONLY: ${{ inputs.checks-only }}
        FAIL_ON: ${{ inputs.fail-on }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        GH_TOKEN: ${{ inputs.token }}
        QUORATE: ${{ runner.temp }}/quorate-program/bin/quorate
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"
    # Also after a failure or a cancellation: the models' replies so far have been paid for.
    - if: ${{ always() && steps.review.outcome != 'skipped' }}
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ runner.temp }}/quorate/store.redb
          ${{ runner.temp }}/quorate/clone
        key: ${{ steps.store.outputs.cache-primary-key }}
    # Enterprise Server refuses this version, and github.com refuses any action that so much as names the older one.
    - if: >-
        !cancelled() && steps.review.outputs.head != ''
        && (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@v4
      with:
        name: quorate-review-${{ steps.review.outputs.head }}
        path: ${{ runner.temp }}/quorate/review.json
        overwrite: true
        retention-days: 30
