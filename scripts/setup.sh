# shellcheck shell=bash
# The set-up that scripts/run and scripts/test share. It writes only to standard error, and leaves standard input
# to voiceagent. It is written for bash 3.2, which macOS has.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
log=$root/setup.log

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }
is_debian() { have dpkg-query && have apt-get; }

# One log serves a whole set-up, and replaces the last one's.
start_log() {
    [[ -z ${log_started:-} ]] || return 0
    { : >"$log"; } 2>/dev/null || log=$(mktemp) || fail "Cannot write a log in $root. Check who owns it."
    log_started=1
}

# Runs an installer with its output in the log, whose end is shown if it fails.
logged() {
    "$@" </dev/null >>"$log" 2>&1 && return
    tail -n 20 "$log" | cut -c 1-300 | sed 's/^/  | /' >&2
    say "The whole log is in $log"
    return 1
}

# Prints those of the named Debian packages that are not installed.
missing_packages() {
    local package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null) == *"ok installed"* ]] || printf '%s ' "$package"
    done
}

# Names the Debian packages, then installs them as root or with consent. Fails if they stay missing.
install_packages() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120) answer=
    say "These system packages are missing: $*"
    if [[ $(id -u) != 0 ]]; then
        if have sudo && [[ -t 0 && -t 2 ]]; then
            read -r -p "Install them now with sudo apt-get? [y/N] " answer || true
        fi
        if [[ $answer != [yY]* ]]; then
            say "To install them: sudo apt-get install $*"
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    start_log
    say "Installing them..."
    "${apt[@]}" update </dev/null >>"$log" 2>&1 || true # one unreachable source need not stop the rest
    logged "${apt[@]}" install -y --no-install-recommends "$@"
}

# Other systems are told what to install.
advise_packages() {
    local purpose=$1 fedora=portaudio arch=portaudio
    if [[ $(uname) != Linux ]]; then
        return 0 # PortAudio comes inside the sounddevice wheel
    elif [[ $purpose == test ]] && ! { have pulseaudio && have pactl; }; then
        fedora+=" pulseaudio pulseaudio-utils alsa-plugins-pulseaudio" arch+=" pulseaudio pulseaudio-alsa"
    elif [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) == *libportaudio* ]]; then
        return 0
    fi
    say "Sound needs system packages that this script installs only on Debian and its relatives."
    say "  Fedora: sudo dnf install $fedora"
    say "  Arch:   sudo pacman -S $arch"
}

ensure_system_packages() {
    local purpose=$1 wanted=(libportaudio2 libgomp1) missing
    if ! is_debian; then
        advise_packages "$purpose"
        return
    fi
    have python3 || [[ -n ${PYTHON:-} || -x $venv/bin/python ]] || wanted+=(python3 python3-venv)
    if [[ $purpose == test ]]; then
        wanted+=(mosquitto radicale pulseaudio pulseaudio-utils libasound2-plugins libatomic1) # Playwright needs the last
        have ffmpeg || wanted+=(ffmpeg)             # for Home Assistant's speech
        have chromium-browser || wanted+=(chromium) # the first is Ubuntu's name for it
    elif [[ -n ${PULSE_SERVER:-} ]] || have pulseaudio || have pipewire-pulse; then
        # PortAudio speaks ALSA, and reaches a sound server through one of these plug-ins.
        [[ -z $(missing_packages pipewire-alsa) ]] || wanted+=(libasound2-plugins)
    fi
    read -r -a missing <<<"$(missing_packages "${wanted[@]}")"
    [[ ${#missing[@]} == 0 ]] && return
    install_packages "${missing[@]}" && return
    [[ $purpose == run ]] || fail "The tests need those packages."
    say "Carrying on without them. Typed input works; sound may not."
}

# Some dependencies have no wheel for a newer Python, or for a 32-bit one.
will_do() { "$1" -c 'import sys; sys.exit(not ((3, 11) <= sys.version_info < (3, 15) and sys.maxsize > 2**32))' 2>/dev/null; }

find_python() {
    local python
    for python in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11 python; do
        if will_do "$python"; then
            printf '%s' "$python"
            return
        fi
        [[ -z ${PYTHON:-} ]] || fail "PYTHON=$PYTHON is not a 64-bit Python from 3.11 to 3.14."
    done
    [[ $(getconf LONG_BIT 2>/dev/null) != 32 ]] ||
        fail "voiceagent needs a 64-bit system. On a Raspberry Pi, install the 64-bit Raspberry Pi OS."
    say "voiceagent needs Python 3.11 to 3.14. Install one, or give its path in PYTHON."
    say "  Debian 12, Ubuntu 24.04: sudo apt-get install python3 python3-venv"
    say "  Ubuntu 22.04:            sudo apt-get install python3.11 python3.11-venv"
    say "  Fedora:                  sudo dnf install python3.14"
    say "  macOS:                   brew install python@3.14"
    fail "  Anywhere, with uv:       uv python install 3.14"
}

create_venv() {
    local python
    python=$(find_python) || exit 1
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        is_debian || fail "$python has no venv module. Install your system's package for it."
        install_packages "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')" ||
            fail "Python cannot make an environment without that package."
    fi
    { rm -rf "$venv" && mkdir "$venv" && touch "$venv/unfinished" && "$python" -m venv "$venv"; } >&2 ||
        fail "Could not create $venv. Check that the folder is writable."
}

# A killed pip can leave half a package that looks whole, and a moved environment's scripts hold the old path.
can_build_on_venv() {
    [[ ! -e $venv/unfinished && $(cat "$venv/made-in" 2>/dev/null || printf '%s' "$root") == "$root" ]] &&
        will_do "$venv/bin/python" &&
        { "$venv/bin/python" -c 'import pip' || "$venv/bin/python" -m ensurepip; } >/dev/null 2>&1
}

# What an environment was made from.
recipe() {
    {
        printf '%s\n' "$root" "$(readlink -f "$venv/bin/python" 2>/dev/null)"
        cat "$root/pyproject.toml" "$root"/requirements*.txt
    } | cksum
}

is_ready() { [[ -x $venv/bin/python && -x $venv/bin/voiceagent && $(cat "$venv/ready-$1" 2>/dev/null) == "$(recipe)" ]]; }

install_environment() {
    local purpose=$1 pins=$root/requirements.txt
    local pip=("$venv/bin/python" -m pip install --disable-pip-version-check --no-input --no-deps)
    local failed="The installation failed; pip's reason is above. Check the network and disk space, then run this again."
    [[ $purpose == run ]] || pins=$root/requirements-dev.txt
    start_log
    can_build_on_venv || create_venv
    touch "$venv/unfinished" || fail "Cannot write to $venv. Check who owns it."
    rm -f "$venv"/ready-*
    say "Installing Python packages into $venv. This happens once, and takes a few minutes."
    say "  1/2 The dependencies (details: $log)"
    logged "${pip[@]}" --prefer-binary -r "$pins" || fail "$failed"
    say "  2/2 voiceagent"
    logged "${pip[@]}" --editable "$root" || fail "$failed"
    # Or, where Python may not write its own caches, every start would compile the source anew.
    "$venv/bin/python" -m compileall -q "$root/voiceagent" >/dev/null 2>&1 || true
    printf '%s' "$root" >"$venv/made-in"
    rm "$venv/unfinished"
    recipe >"$venv/ready-run"
    recipe >"$venv/ready-$purpose"
    say "Installed."
}

# set_up run|test
set_up() {
    ensure_system_packages "$1"
    is_ready "$1" && return
    (
        # A second start waits for the first, where there is flock.
        if have flock && ! flock -n 9; then
            say "Waiting for another set-up of this folder to finish..."
            flock -w 1800 9 || fail "It has not finished. Stop it, then run this again."
        fi
        is_ready "$1" || install_environment "$1"
    ) 9<"$root/scripts/setup.sh"
}
