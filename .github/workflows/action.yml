# Uses the action as its users do. It also lets actionlint check the action's inputs and outputs.
name: Action

on:
  workflow_dispatch:
    inputs:
      version:
        description: A released version, such as 0.2.0
        required: true

permissions:
  contents: read

jobs:
  reference:
    strategy:
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2022]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: wirefault
        uses: ./
        with:
          version: ${{ inputs.version }}
          suite: jcs
          command: wirefault serve jcs
          artifact: wirefault-${{ matrix.runner }}
      - shell: bash
        env:
          OUT: ${{ steps.wirefault.outputs.out }}
        run: wirefault verify "$OUT" --revision "$GITHUB_SHA"
