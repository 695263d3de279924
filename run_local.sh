#!/bin/sh
# ./run_local.sh           sets everything up, segments the bundled example into ./out and prints its stories
# ./run_local.sh ARGS...   sets everything up, then runs: storyseg segment ARGS...
set -eu
root=$(dirname -- "$0")
sh "$root/tools/setup_env.sh"
if [ $# -gt 0 ]; then
    exec "$root/.venv/bin/storyseg" segment "$@"
fi
"$root/.venv/bin/storyseg" segment "$root/examples/newscasts" --output out
exec "$root/.venv/bin/python" "$root/examples/print_stories.py" out
