# Sourced by the scripts that build for other systems.
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# cross_build TOOLCHAIN TARGET...: into build/TOOLCHAIN. SAMPAN_PORT_FLAGS optimize all but the kernels.
cross_build() {
  need_packages cmake ninja-build ca-certificates
  cmake -B "build/$1" -G Ninja --log-level=WARNING --toolchain "$PWD/cmake/toolchains/$1.cmake" -DSAMPAN_TESTS=ON \
    -DCMAKE_BUILD_TYPE=Port -DCMAKE_CXX_FLAGS_PORT="${SAMPAN_PORT_FLAGS:--O2}" -DSAMPAN_DOWNLOADS="$PWD/build/downloads" >&2
  cmake --build "build/$1" --target "${@:2}" >&2
}

# check_command [OPTION...] -- COMMAND...: see tests/ports/check_command.py.
check_command() {
  need_group build
  .venv/bin/python tests/ports/check_command.py "$@"
}

# check_pages FILE...: each segment must be aligned for pages of 16 KB.
check_pages() {
  need_packages binutils
  local alignment
  for alignment in $(readelf --wide --program-headers "$@" | awk '$1 == "LOAD" { print $NF }'); do
    ((alignment >= 16384)) || { echo "$*: a segment is aligned to only $((alignment)) bytes" >&2 && return 1; }
  done
}
