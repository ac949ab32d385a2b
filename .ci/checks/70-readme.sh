# shellcheck shell=bash
# The README's commands, its transcript and its client snippet.
source .ci/tools.sh
python_tools
python .ci/readme.py
