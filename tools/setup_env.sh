#!/bin/sh
# Makes .venv with uv and installs the project in it, with the extras in $1 if any. Does nothing when that is done.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P)
venv="$root/.venv"
extras=${1:-}
version=$(cat "$root/.python-version")
stamp="$venv/installed-${extras:-base}"
wanted="$root $version $(cksum <"$root/pyproject.toml")"
if [ -x "$venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then
    exit 0
fi
exec >&2

fail() {
    echo "storyseg: $1"
    exit 1
}

# Every Python on PATH, since the first may be a broken pyenv shim, or lack pip.
pythons() {
    echo "$PATH" | tr ':' '\n' | while read -r folder; do
        for name in python3 "python$version" python; do
            [ ! -x "$folder/$name" ] || echo "$folder/$name"
        done
    done
}

# Sets $python to one that has pip, or else to a new environment's, which brings its own.
find_pip() {
    python=$(pythons | while read -r each; do
        "$each" -m pip --version >/dev/null 2>&1 && echo "$each" && break
    done) || true
    [ -n "$python" ] || python=$(pythons | while read -r each; do
        "$each" -m venv "$root/.uv/pip" >/dev/null 2>&1 && echo "$root/.uv/pip/bin/python" && break
    done) || true
    [ -n "$python" ]
}

cd /  # in the project, pyenv's shims fail unless pyenv has the version in .python-version
if uv --version >/dev/null 2>&1; then
    uv=uv
else
    uv="$root/.uv/bin/uv"
    if ! "$uv" --version >/dev/null 2>&1; then
        find_pip || fail "the set-up needs uv, or a Python with pip to fetch it: see https://docs.astral.sh/uv"
        # With --target, a Python that its system manages allows it too.
        "$python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore --upgrade \
            --only-binary :all: --target "$root/.uv" uv || fail "pip could not fetch uv"
        # uv does not read pip's settings, and a machine with a mirror may reach nothing else.
        index=${PIP_INDEX_URL:-$("$python" -m pip config get global.index-url 2>/dev/null || true)}
        (umask 077 && echo "$index" >"$root/.uv/index")
    fi
    index=$(cat "$root/.uv/index")
    [ -z "$index" ] || export UV_DEFAULT_INDEX="${UV_DEFAULT_INDEX:-$index}"
fi

cd "$root"
# An environment survives neither another Python nor the move of its folder.
if ! "$venv/bin/python" --version 2>/dev/null | grep -qF "Python $version." ||
    [ "$(cat "$venv/made-for" 2>/dev/null || echo "$root")" != "$root" ]; then
    # uv takes a Python that is on the machine before it would download one.
    UV_HTTP_RETRIES=0 "$uv" venv --quiet --clear --python "$version" "$venv" ||
        fail "Python $version is needed, since Apache Beam supports no later one: install it, and put it on PATH"
fi
echo "$root" >"$venv/made-for"

echo "Installing storyseg in $venv."
# Without bytecode, importing Beam takes three times as long.
"$uv" pip install --quiet --compile-bytecode --python "$venv/bin/python" --editable ".${extras:+[$extras]}"
"$venv/bin/python" -m compileall -q pipeline storyseg transforms  # uv leaves an editable project out
"$venv/bin/storyseg" compile
echo "$wanted" | tee "$venv/installed-base" >"$stamp"
