#!/bin/sh
# Written by Howdah. Looks after the file system as a whole.
#
#   admin.sh begin-upgrade SEVERAL | checkpoint | balance
set -eu

hdfs=$(dirname "$0")/bin/hdfs

# in_safe_mode DFSADMIN-ARGUMENT... leaves a safe mode that it did not cause as it is.
in_safe_mode() {
  mode=$("$hdfs" dfsadmin -safemode get)
  case $mode in *"is ON"*)
    echo "error: HDFS is in safe mode; wait until it has left that, or run: hdfs dfsadmin -safemode leave" >&2
    exit 1
    ;;
  esac
  trap '"$hdfs" dfsadmin -safemode leave >/dev/null' EXIT
  trap 'exit 1' TERM
  "$hdfs" dfsadmin -safemode enter >/dev/null
  # Saving a large image outlasts the usual limit on a call.
  "$hdfs" dfsadmin -Dipc.client.rpc-timeout.ms=0 "$@"
}

can_proceed() {
  answer=$("$hdfs" dfsadmin -rollingUpgrade query) || exit
  case $answer in *"Proceed with rolling upgrade"*) return 0 ;; esac
  return 1
}

case $1 in
begin-upgrade)
  if [ "$2" = true ]; then
    "$hdfs" dfsadmin -rollingUpgrade prepare >/dev/null
    echo "waiting for the standby to save a rollback image"
    until can_proceed; do sleep 3; done
  elif ! can_proceed; then
    in_safe_mode -rollingUpgrade prepare >/dev/null
  fi
  echo "the rollback image is saved"
  ;;
checkpoint)
  in_safe_mode -saveNamespace
  ;;
balance)
  exec "$hdfs" balancer -threshold "${HOWDAH_ARG_THRESHOLD:-10}"
  ;;
*) exit 2 ;;
esac
