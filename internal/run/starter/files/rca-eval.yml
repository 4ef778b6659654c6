# Scores the agent on each pull request, and fails below the gate in eval_config.yaml
# or on a regression from the default branch.
name: RCA evaluation

env:
  # Write the name of your copy of rcabench here. It stands in this file because a pull
  # request from a fork gets no repository variables.
  RCABENCH_REPOSITORY: OWNER/NAME
  # A tag or commit keeps the cases the same from run to run. Empty takes the newest.
  RCABENCH_REF: ""

on:
  pull_request:
  push:
  # GitHub drops a cache, and so the baseline, after a week without use. Each of these
  # runs plays the agent on all the cases.
  schedule:
    - cron: "17 4 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  evaluate:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    steps:
      - name: Check the settings
        if: env.RCABENCH_REPOSITORY == 'OWNER/NAME'
        run: |
          echo "::error::Set RCABENCH_REPOSITORY at the top of this workflow"
          exit 1
      - uses: actions/checkout@v4
      # For a private copy, put a token that can read it in the secret RCABENCH_TOKEN.
      # A pull request from a fork gets no secrets, and so needs a public copy.
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.RCABENCH_REPOSITORY }}
          ref: ${{ env.RCABENCH_REF }}
          token: ${{ secrets.RCABENCH_TOKEN || github.token }}
          persist-credentials: false
          path: .rcabench
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Install what your agent needs here.
      - uses: ./.rcabench/.github/actions/evaluate
        with:
          # true ends the run of a pull request as soon as its verdict is settled.
          stop-early: false
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
