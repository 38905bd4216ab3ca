#!/usr/bin/env bash
# Uses what `./dev package` made, as a machine that never built it would. It needs root and
# debootstrap.
#
#   ./dev package && ./dev serve tests/packaging/dist.sh [bundle] [conda]
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$scratch"' EXIT
cd "$scratch"

# shellcheck source=tests/packaging/quietly.sh
source "$root/tests/packaging/quietly.sh"

# expect PATTERN PROGRAM... whatever the program's exit status.
expect() {
  "${@:2}" >"$scratch/said" 2>&1 || true
  grep -q -E "$1" "$scratch/said" || { echo "expected $1 in:" && cat "$scratch/said" && return 1; }
}

adapters() { find "$root/adapters" -mindepth 1 -maxdepth 1 ! -name common ! -name lake -printf '%f\n'; }

# MinIO, with a certificate that nothing trusts yet, and one file in the bucket "vendor".
start_minio_with_tls() {
  mkdir -p certs data/vendor
  quietly openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 \
    -addext subjectAltName=IP:127.0.0.1 -keyout certs/private.key -out certs/public.crt
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  endpoint=https://127.0.0.1:$port
  minio server --quiet --address "127.0.0.1:$port" --certs-dir certs data >minio.log 2>&1 &
  server=$!
  python3 - "$endpoint" <<'EOF'
import sys
import boto3, botocore.config
retries = botocore.config.Config(retries={"max_attempts": 10})
s3 = boto3.client("s3", endpoint_url=sys.argv[1], verify="certs/public.crt", config=retries)
s3.put_object(Bucket="vendor", Key="2026-08-03/a.csv", Body=b"id,at\n\xe4,2026-08-03 10:00\n")
EOF
}

# With none of this shell's environment but the test's credentials.
in_bare_root() {
  local name kept=()
  for name in "${!AWS_@}"; do kept+=("$name=${!name}"); done
  env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "${kept[@]}" chroot "$scratch/bare" "$@"
}

check_bundle() {
  local mirror place="/opt/any where" sink
  # shellcheck disable=SC2016 # These are apt's own variables.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  PATH=/usr/sbin:/usr/bin:/sbin:/bin quietly debootstrap --variant=minbase \
    --include=ca-certificates,tzdata bookworm bare "$mirror"
  mkdir "bare$place"
  tar -x -f "$root"/dist/partingest-*-linux-x86_64.tar.gz -C "bare$place" --strip-components=1
  # The loader finds $ORIGIN through /proc, which a chroot lacks.
  mkdir -p bare/proc/self
  ln -s "$place/bin/partingest" bare/proc/self/exe
  local command=$place/bin/partingest

  for adapter in $(adapters); do
    expect "\"$adapter\"" in_bare_root "$command" --version --json
  done
  expect 'table: .* rows' in_bare_root "$command" demo
  expect 'Apache License' cat "bare$place"/share/licenses/libarrow/LICENSE*
  expect '^backfill$' in_bare_root bash -c ". '$place/share/bash-completion/completions/partingest'
    COMP_WORDS=(partingest back) COMP_CWORD=1; _partingest; echo \"\${COMPREPLY[@]}\""

  start_minio_with_tls
  for sink in sqlite:warehouse.db delta:lake; do
    cat >"bare/tmp/${sink%:*}.json" <<EOF
{"name": "${sink%:*}", "sink": {"url": "$sink"},
 "source": {"url": "s3://vendor/", "layout": "{YYYY}-{MM}-{DD}/", "timezone": "Asia/Kathmandu",
            "options": {"endpoint": "$endpoint"}},
 "records": {"id": "id", "time": "at", "csv": {"encoding": "cp1251"}}}
EOF
  done
  expect 'certificate is not trusted' in_bare_root "$command" run /tmp/sqlite.json
  cp certs/public.crt bare/usr/local/share/ca-certificates/test.crt
  quietly in_bare_root update-ca-certificates
  for sink in sqlite delta; do
    expect '"records_read": ?1[,}]' in_bare_root "$command" run "/tmp/$sink.json" --json
  done
  expect "'д', '2026-08-03T04:15:00" python3 -c 'import sqlite3
print(*sqlite3.connect("bare/tmp/warehouse.db").execute("SELECT _id, _time FROM sqlite"))'
}

check_conda() {
  local conda
  conda=$(type -P micromamba || type -P mamba || type -P conda)
  quietly "$conda" create --yes --prefix "$scratch/fresh" --override-channels \
    --channel "file://$root/dist/conda" --channel conda-forge partingest
  local clean=(env -i "PATH=$scratch/fresh/bin:/usr/bin:/bin" AWS_EC2_METADATA_DISABLED=true)
  if ldd fresh/bin/partingest | grep ' => ' | grep -v -E "=> ($scratch|/lib|/usr/lib)"; then
    echo "the command loads libraries from outside its environment" && return 1
  fi
  expect 'table: .* rows' "${clean[@]}" partingest demo
  mkdir -p exports/2026-08-03
  echo '{"id": 1}' >exports/2026-08-03/a.json
  "${clean[@]}" partingest init exports >pipeline.json 2>/dev/null
  expect '^1$' "${clean[@]}" python -c 'import partingest
print(partingest.Pipeline("pipeline.json").run().records_read)'

  # With the system's CMake and compiler, which know nothing of the environment.
  cp -r "$root/examples" examples
  clean=(env -i PATH=/usr/bin:/bin)
  quietly "${clean[@]}" cmake -S examples -B built -DCMAKE_PREFIX_PATH="$scratch/fresh" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$scratch/fresh/lib" -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON
  quietly "${clean[@]}" cmake --build built --target quickstart
  quietly env -u CMAKE_PREFIX_PATH cmake -S "$root/tests/packaging/components" -B components \
    -DCMAKE_PREFIX_PATH="$scratch/fresh" -DCOMPONENTS="$(adapters | paste -s -d ';')"
}

(($#)) || set -- bundle conda
for check; do
  start=$SECONDS
  "check_$check"
  echo "dist: $check passed in $((SECONDS - start)) s"
done
