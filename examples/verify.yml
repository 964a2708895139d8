# Copy this to .github/workflows/verify.yml, and put in where you get Quorate from.
name: Verify

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    # This image comes with Chrome.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: cargo install --locked --git https://github.com/OWNER/quorate --rev COMMIT
      - run: quorate verify --yes --require links_seo,accessibility,browser --format md >> "$GITHUB_STEP_SUMMARY"
