name: asspace
description: Check address spaces and races in OpenCL C, C++ for OpenCL, SYCL, CUDA, HIP and Metal kernels
inputs:
  args:
    description: Paths and flags for `asspace check`, separated by white space
    default: .
  sarif:
    description: Whether to upload the findings to code scanning too, which needs the permissions `security-events` (write) and, in a private repository, `actions` (read)
    default: "false"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install asspace
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/asspace"
        scripts=$(dirname "$(find "$RUNNER_TEMP/asspace" -maxdepth 2 -name activate)")
        "$scripts/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "ASSPACE=$scripts/asspace" >> "$GITHUB_ENV"
    - name: Write SARIF
      if: inputs.sarif == 'true'
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a args <<< "$ARGS" || true
        "$ASSPACE" check --format sarif --output "$RUNNER_TEMP/asspace.sarif" "${args[@]}" || test $? -eq 1
    - name: Upload to code scanning
      if: inputs.sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/asspace.sarif
    - name: Annotate the findings
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a args <<< "$ARGS" || true
        "$ASSPACE" check --format github "${args[@]}"
