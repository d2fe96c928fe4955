#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
cd "$(dirname "$0")"

usable() { "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

python=python3
if ! usable python3; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3-venv
    if ! usable python3; then
        apt-get install -y python3.11-venv
        python=python3.11
    fi
fi

"$python" -m venv venv
venv/bin/python -m pip install --requirement requirements.txt
# Submissions run as another user, who cannot write bytecode here.
venv/bin/python -m compileall -q packages
chmod -R a+rX .
