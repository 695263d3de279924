#!/bin/sh
# Sets everything up and runs the tests. Arguments go to pytest.
set -eu
cd -- "$(dirname -- "$0")"
sh tools/setup_env.sh test
exec .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
