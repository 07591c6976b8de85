name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Fetch the official MWP 0.1 release
        uses: actions/checkout@v7
        with:
          repository: MissionWeaveProtocol/missionweaveprotocol
          ref: f7e70a72c76bbeb5014c186cd820aac2112f0dde
          path: target/mwp-0.1
          persist-credentials: false
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - run: .ci/run
        env:
          WIREFAULT_RELEASE: ${{ github.workspace }}/target/mwp-0.1
