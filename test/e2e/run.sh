#!/bin/sh
# Runs bin/e2e.test, which `make e2e` builds, in a lab: network, mount and PID namespaces
# of its own, so that nothing leaves the lab and nothing outlives it. Arguments go to the
# tests. The logs of those that fail are kept below bin/e2e/_artifacts.
set -eu
cd "$(dirname "$0")/../.."
PATH=$PATH:/usr/sbin:/sbin
kept=$PWD/bin/e2e

# prepare fetches the software as whoever runs it, since the lab reaches no repository.
prepare() {
  mkdir -p "$kept"
  bin/e2e.test -fetch-into "$kept/software"
  test/e2e/fetch-packages.sh "$kept/packages"
  if [ "$(id -u)" = 0 ]; then
    enter "$@"
  elif sudo -v 2>/dev/null; then
    exec sudo env PATH="$PATH" JAVA_HOME="${JAVA_HOME:-}" test/e2e/run.sh --enter "$@"
  else
    echo "The lab needs root. As root, run: $PWD/test/e2e/run.sh --enter $*" >&2
    exit 1
  fi
}

# enter ties the lab's life to this shell's, because unshare itself ignores SIGTERM.
enter() {
  setpriv --pdeathsig KILL unshare --net --mount --pid --fork --kill-child --mount-proc test/e2e/run.sh --inside "$@"
}

inside() {
  if [ $$ != 1 ]; then
    echo "Only this script itself may pass --inside." >&2
    exit 2
  fi
  umask 022
  mount -t tmpfs -o mode=755,size=100% lab /run
  mkdir -p /run/lab/bin /run/lab/software /run/lab/packages /run/lab/tmp
  install -m 755 bin/howdah /run/lab/bin/howdah
  mount --bind -o ro "$kept/software" /run/lab/software
  mount --bind -o ro "$kept/packages" /run/lab/packages
  echo "127.0.0.1 localhost" >/run/lab/hosts
  mount --bind /run/lab/hosts /etc/hosts

  ip link set lo up
  ip link add lab type bridge
  # A bridge without an address of its own takes a new one as hosts come and go.
  ip link set lab address 02:00:0a:4d:00:01 up
  ip address add 10.77.0.1/24 dev lab

  # No exec: as PID 1, this shell reaps every orphan while it waits.
  rm -rf "$kept/_artifacts"
  status=0
  TMPDIR=/run/lab/tmp bin/e2e.test -test.v -test.timeout 90m -test.artifacts -test.outputdir "$kept" "$@" || status=$?
  if [ -d "$kept/_artifacts" ]; then chown -R --reference="$kept" "$kept/_artifacts"; fi
  exit $status
}

case ${1:-} in
--enter) shift && enter "$@" ;;
--inside) shift && inside "$@" ;;
*) prepare "$@" ;;
esac
