#!/usr/bin/env bash
# Uses the library from outside the checkout in each way that it is shipped.
#
#   ./dev build all && ./dev exec tests/packaging/check.sh build [CHECK...]
#
# The checks are components, install, archive, fetch and pip. The last two see only what is committed.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
root=$(realpath "$here/../..")
build=$(realpath "${1:?usage: check.sh BUILD_FOLDER [CHECK...]}")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CCACHE_BASEDIR=$scratch

# shellcheck source=tests/packaging/quietly.sh
source "$here/quietly.sh"

# build_project SOURCE BUILD [SETTING...]
build_project() {
  quietly cmake -S "$1" -B "$2" -DCMAKE_CXX_SCAN_FOR_MODULES=OFF "${@:3}"
  quietly cmake --build "$2"
}

test_examples() {
  PARTINGEST_EXAMPLES=$scratch/$1 quietly python3 -B -m unittest discover -s "$here" -p '*_test.py'
}

# use_prefix FOLDER runs the main job with the command and with the library that are there.
use_prefix() {
  "$1/bin/partingest" demo | grep 'table: .* rows' >/dev/null
  rm -rf examples examples-build
  cp -r "$root/examples" examples
  build_project examples examples-build -Dpartingest_ROOT="$scratch/$1"
  test_examples examples-build
}

check_components() {
  quietly cmake --install "$build" --prefix prefix
  local package hidden=() components headers
  if grep -r -E '#include .(simdjson|nlohmann|sqlite3|libpq|arrow|parquet|aws|azure|google|grpcpp|fmt)[/.-]' prefix/include; then
    echo "a public header includes a private dependency" && return 1
  fi

  # The core is found, and links, with no adapter's dependency in sight.
  for package in AWSSDK Arrow Parquet PostgreSQL SQLite3 GTest gRPC; do
    hidden+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
  done
  build_project "$here/components" core -Dpartingest_ROOT="$scratch/prefix" -DCOMPONENTS=core \
    "${hidden[@]}"

  components=$(find prefix -name '*-targets.cmake' -printf '%f;' | sed 's/-targets.cmake//g')
  headers=$(find prefix/include -name '*.h' -printf '%P;')
  build_project "$here/components" all -Dpartingest_ROOT="$scratch/prefix" \
    -DCOMPONENTS="${components%;}" -DHEADERS="${headers%;}"
}

check_install() {
  quietly cmake --install "$build" --prefix prefix
  use_prefix prefix
}

# It replaces the installed tree, so nothing can lean on that, and the compiler cache still hits.
check_archive() {
  quietly cpack --config "$build/CPackConfig.cmake" -B "$scratch/archive"
  rm -rf prefix archive/_CPack_Packages
  mkdir prefix
  tar -x -f archive/partingest-*.tar.gz -C prefix --strip-components=1
  use_prefix prefix
}

check_fetch() {
  build_project "$here/fetch" fetch -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DPARTINGEST_WERROR=ON -DREPOSITORY="$root" -DCOMMIT="$(git -C "$root" rev-parse HEAD)"
  test_examples fetch/examples
}

cached_setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# With the settings of the build, and in a folder placed like it, so that the compiler cache hits.
check_pip() {
  local name value settings=(-Cbuild-dir=build "-Ccmake.define.PARTINGEST_ADAPTERS=local;sqlite")
  for name in CMAKE_CXX_FLAGS CMAKE_UNITY_BUILD_BATCH_SIZE PARTINGEST_WERROR; do
    value=$(cached_setting "$name")
    [[ -z $value ]] || settings+=("-Ccmake.define.$name=$value")
  done
  "$(cached_setting Python_EXECUTABLE)" -m venv --system-site-packages --without-pip venv
  TMPDIR=$scratch quietly venv/bin/python -m pip install --no-build-isolation --no-index \
    "${settings[@]}" "git+file://$root@$(git -C "$root" rev-parse HEAD)"
  env -i venv/bin/python -B "$here/main_job.py"
}

(($#)) || set -- components install archive fetch pip
for check; do
  start=$SECONDS
  "check_$check"
  echo "packaging: $check passed in $((SECONDS - start)) s"
done
