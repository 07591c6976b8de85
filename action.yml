name: wirefault
description: Run a wirefault suite, write the job summary, and upload the report and badge
branding:
  icon: shield
  color: green

inputs:
  version:
    description: The wirefault release to use, such as 0.2.0
    required: true
  suite:
    description: The suite to run. The configuration file may name it instead
    default: ""
  command:
    description: A Bash command line that starts the target
    default: ""
  config:
    description: A wirefault.toml. Without a command, the one in the workspace is the default
    default: ""
  args:
    description: More options for `wirefault run`, separated by spaces or lines
    default: ""
  out:
    description: The folder for the report
    default: wirefault-report
  artifact:
    description: The name of the uploaded artifact; empty uploads nothing
    default: wirefault-report

outputs:
  exit-code:
    description: 0 pass or matching baseline, 1 fail, 2 bad usage, 3 incomplete
    value: ${{ steps.run.outputs.exit-code }}
  out:
    description: The folder that holds report.json, report.html, junit.xml, badge.svg and badge.json
    value: ${{ inputs.out }}

runs:
  using: composite
  steps:
    - name: Install wirefault
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases/download
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
    - name: Run the suite
      id: run
      shell: bash
      env:
        WIREFAULT_ACTION_SUITE: ${{ inputs.suite }}
        WIREFAULT_ACTION_COMMAND: ${{ inputs.command }}
        WIREFAULT_ACTION_CONFIG: ${{ inputs.config }}
        WIREFAULT_ACTION_ARGS: ${{ inputs.args }}
        WIREFAULT_ACTION_OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
    - name: Upload the report and badge
      if: always() && inputs.artifact != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
