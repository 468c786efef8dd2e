# Sourced by scripts/start and scripts/test, from the repository's root. Written for macOS's bash 3.2.

fail() {
    echo "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Says what is about to be installed and, at a terminal, asks first.
announce() {
    echo "==> About to install $*" >&2
    if [ -t 0 ]; then
        read -r -p "    Go ahead? [Y/n] " answer
        case "$answer" in "" | [Yy]*) ;; *) fail "Stopped before installing that." ;; esac
    fi
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    else
        have sudo || fail "There is no sudo here. Run this as root, then try again: $*"
        sudo "$@"
    fi
}

debian_packages() {
    local package missing=""
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    have apt-get || fail "Install what your system calls these Debian packages, then try again:$missing"
    announce "with apt-get:$missing"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

homebrew_packages() {
    local package missing=""
    have brew || fail "Install Homebrew (https://brew.sh), then try again. It is needed for: $*"
    for package in "$@"; do
        brew list "$package" >/dev/null 2>&1 || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    announce "with Homebrew:$missing"
    brew install $missing
}

# system_packages "DEBIAN NAMES" "HOMEBREW NAMES"
system_packages() {
    if [ "$(uname)" = Darwin ]; then homebrew_packages $2; else debian_packages $1; fi
}

set_up_uv() {
    PATH="$PATH:$PWD/.tools/bin"
    uv --version >/dev/null 2>&1 && return 0
    system_packages "python3-venv ca-certificates" uv
    if [ "$(uname)" != Darwin ]; then
        announce "uv, which installs Python packages, into .tools"
        /usr/bin/python3 -m venv .tools
        .tools/bin/pip install --quiet uv
        PATH="$PWD/.tools/bin:$PATH"
    fi
}

set_up_page() {
    have npm || system_packages "nodejs npm" node
    if [ ! web/node_modules/.package-lock.json -nt web/package-lock.json ]; then
        announce "the page's packages from web/package-lock.json, into web/node_modules"
        (cd web && npm ci --include=dev --no-audit --no-fund --loglevel=error)
    fi
    if [ ! -e web/dist/notices.txt ] || [ -n "$(find web -name node_modules -prune -o -name dist -prune -o \
        -name __pycache__ -prune -o -type f -newer web/dist/notices.txt -print)" ]; then
        (cd web && npm run --silent build)
    fi
}

# set_up_python NAME UV_ARGUMENTS...: installs once for each NAME, and again when the requirements change.
set_up_python() {
    local stamp=".venv/.installed-for-$1" wanted
    shift
    wanted="$PWD $(cat pyproject.toml requirements.lock | cksum)"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return 0
    set_up_uv
    announce "Backline's Python packages from requirements.lock, into .venv (and Python 3.12, if none here fits)"
    [ -x .venv/bin/python ] || uv venv --quiet --clear .venv
    uv pip install --quiet --python .venv --compile-bytecode "$@"
    echo "$wanted" >"$stamp"
}
