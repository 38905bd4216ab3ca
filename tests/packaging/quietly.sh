# shellcheck shell=bash

# Shows a command's output only if it fails. The caller has made the folder $scratch.
quietly() {
  "$@" >"${scratch:?}/log" 2>&1 || { cat "$scratch/log" && return 1; }
}
