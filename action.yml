name: review-agent
description: Review a pull request for the security, performance and complexity problems that it introduces.
branding:
  icon: eye
  color: blue

inputs:
  github-token:
    description: "Fetches the commits (`contents: read`) and posts the review (`pull-requests: write`)."
    default: ${{ github.token }}
  anthropic-api-key:
    description: With a key, a model explains the findings. The findings and the verdict are the same without one.
    default: ""
  model:
    description: The id of the model that explains the findings.
    default: ""
  extra:
    description: bedrock or vertex, to install what signs in to that provider with the job's cloud credentials.
    default: ""
  fail-on:
    description: >-
      The least severity that fails the job, such as high, or one for each category, as in security=high,complexity=never.
      By default the repository's setting, or critical.
    default: ""
  inline-floor:
    description: The least severity that gets an inline comment, or none.
    default: high
  allow-gaps:
    description: If true, a file that could not be checked does not fail the job.
    default: "false"
  post:
    description: If false, nothing is posted, and annotations and the job summary carry the review.
    default: "true"
  import:
    description: Other tools' SARIF reports on the pull request's head, one path a line, relative to the workspace.
    default: ""
  import-base:
    description: The same tools' reports on the merge base. Without them, only results on changed lines count.
    default: ""
  advisories:
    description: >-
      osv, which sends the names and versions of changed dependencies to osv.dev, or a folder or zip of OSV records.
      By default dependencies are not checked.
    default: ""

outputs:
  verdict:
    description: block, incomplete, warn or pass; error if the change could not be read.
    value: ${{ steps.review.outputs.verdict }}
  findings:
    description: The number of findings.
    value: ${{ steps.review.outputs.findings }}
  critical:
    description: The number of critical findings.
    value: ${{ steps.review.outputs.critical }}
  high:
    description: The number of high findings.
    value: ${{ steps.review.outputs.high }}
  medium:
    description: The number of medium findings.
    value: ${{ steps.review.outputs.medium }}
  low:
    description: The number of low findings.
    value: ${{ steps.review.outputs.low }}
  gaps:
    description: The number of files that could not be checked.
    value: ${{ steps.review.outputs.gaps }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.review.outputs.json }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.review.outputs.sarif }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.review.outputs.html }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.review.outputs.markdown }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        # On 3.13, libcst needs pyyaml-ft, which has no wheel for Windows on ARM.
        python-version: ${{ runner.os == 'Windows' && runner.arch == 'ARM64' && '3.12' || '3.13' }}
        update-environment: false

    # Both steps run outside the workspace and with -I, so that no file of the pull request is imported.
    # This Python looks for its library in the hosted tool cache, which a container or another runner has elsewhere.
    - id: install
      name: Install review-agent
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRA: ${{ inputs.extra }}
      run: |
        if [ "$RUNNER_OS $RUNNER_ARCH" = "macOS X64" ]; then
          echo "::error::libcst and cryptography have no wheels for Intel macOS. Run this job on another runner."
          exit 2
        fi
        pins=(--requirement "$GITHUB_ACTION_PATH/action-requirements.txt")
        case "$EXTRA" in
          "") ;;
          bedrock | vertex) pins+=(--requirement "$GITHUB_ACTION_PATH/action-requirements-$EXTRA.txt") ;;
          *) echo "::error::The input extra takes bedrock or vertex."; exit 2 ;;
        esac
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        unset PYTHONPATH PYTHONHOME PIP_TARGET PIP_PREFIX PIP_USER PIP_CONSTRAINT PIP_REQUIRE_HASHES
        venv="$(mktemp -d "$RUNNER_TEMP/review-agent-venv.XXXXXX")"
        "$PYTHON" -I -m venv "$venv"
        python="$venv/bin/python"
        if [ ! -e "$python" ]; then python="$venv/Scripts/python.exe"; fi
        install=("$python" -I -m pip install --quiet --disable-pip-version-check --no-deps)
        "${install[@]}" --only-binary :all: "${pins[@]}"
        "${install[@]}" --no-build-isolation "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: review
      name: Review
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        MODEL: ${{ inputs.model }}
        FAIL_ON: ${{ inputs.fail-on }}
        INLINE_FLOOR: ${{ inputs.inline-floor }}
        ALLOW_GAPS: ${{ inputs.allow-gaps }}
        POST: ${{ inputs.post }}
        IMPORT: ${{ inputs.import }}
        IMPORT_BASE: ${{ inputs.import-base }}
        ADVISORIES: ${{ inputs.advisories }}
      run: |
        for switch in "$ALLOW_GAPS" "$POST"; do
          if [ "$switch" != true ] && [ "$switch" != false ]; then
            echo "::error::The inputs allow-gaps and post take true or false."
            exit 2
          fi
        done
        flags=(--inline-floor="${INLINE_FLOOR:-high}")
        if [ -n "$MODEL" ]; then flags+=(--model="$MODEL"); fi
        if [ -n "$FAIL_ON" ]; then flags+=(--fail-on="$FAIL_ON"); fi
        if [ "$ALLOW_GAPS" = true ]; then flags+=(--allow-gaps); fi
        if [ "$POST" = false ]; then flags+=(--no-post); fi
        add_paths() {
          while read -r path; do
            path="${path%$'\r'}"
            case "$path" in
              "") ;;
              /* | [A-Za-z]:*) flags+=("$1=$path") ;;
              *) flags+=("$1=$GITHUB_WORKSPACE/$path") ;;
            esac
          done <<< "$2"
        }
        add_paths --import "$IMPORT"
        add_paths --import-base "$IMPORT_BASE"
        if [ "$ADVISORIES" = osv ]; then flags+=(--advisories=osv); else add_paths --advisories "$ADVISORIES"; fi
        export LD_LIBRARY_PATH="${BASE_PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -X utf8 -m review_agent github "${flags[@]}"
