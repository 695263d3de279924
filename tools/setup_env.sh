#!/bin/sh
# Makes .venv and installs the project in it, with the extras in $1 if any. Does nothing when that is done already.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P)
venv="$root/.venv"
extras=${1:-}
stamp="$venv/installed-${extras:-base}"
wanted=$(cksum <"$root/pyproject.toml")

# An environment does not survive the move of its folder.
if [ -f "$venv/made-for" ] && [ "$(cat "$venv/made-for")" != "$root" ]; then
    rm -rf "$venv"
fi
if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$wanted" ] && [ -x "$venv/bin/python" ]; then
    exit 0
fi

if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    python=
    for candidate in "${PYTHON:-python3}" python3.11 python3.12 python3.13 python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            python=$candidate
            break
        fi
    done
    if [ -z "$python" ]; then
        echo "storyseg needs Python 3.11 or later: install it, or set PYTHON to its path" >&2
        exit 1
    fi
    "$python" -m venv "$venv" >&2
    echo "$root" >"$venv/made-for"
fi
echo "Installing storyseg in $venv, which takes a minute or two." >&2
cd "$root"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".${extras:+[$extras]}" >&2 || exit 1
echo "$wanted" >"$stamp"
echo "$wanted" >"$venv/installed-base"
