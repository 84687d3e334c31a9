# Sourced by the scripts: goes to the project's root, and installs what a script lacks.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs PIP_DISABLE_PIP_VERSION_CHECK=1

# alone NAME COMMAND...: scripts that run side by side take turns at what NAME stands for.
alone() (
  mkdir -p build/locks
  exec 9>"build/locks/$1"
  ! command -v flock >/dev/null || flock 9
  "${@:2}"
)

# need_packages PACKAGE...: Debian packages. On other systems, their like is left to the user.
need_packages() { alone apt install_packages "$@"; }

install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # An unrelated source that cannot be reached fails the update, and does not matter.
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >/dev/null
}

# need_python FOLDER REQUIREMENT...: a virtual environment that has these packages.
need_python() { alone "$(basename "$1")" install_python "$@"; }

install_python() {
  local folder=$1
  shift
  # pip is asked once for each list, so later runs need no network.
  grep -qxF -- "$*" "$folder/satisfied" 2>/dev/null && return
  need_packages python3-venv
  [[ -x $folder/bin/pip ]] || "${PYTHON:-python3}" -m venv "$folder"
  echo "Installing $* into $folder" >&2
  "$folder/bin/pip" install --quiet --no-compile "$@"
  echo "$*" >>"$folder/satisfied"
}

# need_group NAME: one of pyproject.toml's dependency groups, in .venv.
need_group() {
  need_python .venv 'pip>=25.1'
  alone .venv install_group "$1"
}

install_group() {
  local mark
  mark=".venv/$1-$(cksum <pyproject.toml | cut -d ' ' -f 1)"
  [[ -e $mark ]] || { .venv/bin/pip install --quiet --no-compile --group "$1" && touch "$mark"; }
}

need_compiler() {
  need_packages g++ cmake ninja-build python3-dev ca-certificates \
    libfmt-dev libprotozero-dev rapidjson-dev libcli11-dev libyaml-dev libxxhash-dev libgtest-dev opencl-c-headers
}

# configure FOLDER [CMAKE OPTION...]: everything, for this machine.
configure() {
  need_compiler
  need_group build
  cmake -B "$1" -G Ninja --log-level=WARNING -DSAMPAN_PYTHON=ON -DSAMPAN_TESTS=ON \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python" "${@:2}" >&2
}

# The tests' oracle: a Paddle for each of the two dialects, unless the caller has named their own.
need_paddles() {
  need_packages libgomp1
  [[ ${SAMPAN_PADDLE2:-} ]] || need_python .venv-paddle2 paddlepaddle==2.6.2 setuptools
  [[ ${SAMPAN_PADDLE3:-} ]] || need_python .venv-paddle3 paddlepaddle==3.3.1 setuptools
  export SAMPAN_PADDLE2=${SAMPAN_PADDLE2:-$PWD/.venv-paddle2/bin/python}
  export SAMPAN_PADDLE3=${SAMPAN_PADDLE3:-$PWD/.venv-paddle3/bin/python}
}
