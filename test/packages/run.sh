#!/bin/sh
# Runs bin/packages.test, which `make e2e-packages` builds, in network, mount and PID
# namespaces and a control group of its own. Arguments go to the tests.
set -eu
cd "$(dirname "$0")/../.."
PATH=$PATH:/usr/sbin:/sbin

if [ "$(id -u)" != 0 ]; then
  if sudo -v 2>/dev/null; then exec sudo env PATH="$PATH" DEBIAN_MIRROR="${DEBIAN_MIRROR:-}" test/packages/run.sh "$@"; fi
  echo "Booting a system needs root. As root, run: $PWD/test/packages/run.sh $*" >&2
  exit 1
fi
cache=${XDG_CACHE_HOME:-$HOME/.cache}/howdah

if [ $$ = 1 ]; then
  # What systemd-nspawn leaves in /run is not the machine's business.
  mount -t tmpfs -o mode=755 lab /run
  # No exec: as PID 1, this shell reaps every orphan while it waits.
  bin/packages.test -test.v -test.timeout 30m -dist "$PWD/bin/packages" -root "$cache/bookworm" -maven "$cache/maven" "$@"
  exit
fi

umask 022
test/packages/make-root.sh "$cache/bookworm"
MAVEN_OPTS="${MAVEN_OPTS:-} -Dmaven.repo.local=$cache/maven" bin/packages.test -fetch

# A systemd takes over the control group in which it is started, in each hierarchy that it uses.
groups=
for hierarchy in $(findmnt -rno TARGET -t cgroup2) $(findmnt -rno TARGET -t cgroup -O name=systemd); do
  groups="$groups $hierarchy/howdah-packages-$$"
done
# shellcheck disable=SC2086 # one word for each group
trap 'find $groups -depth -type d -delete' EXIT
trap 'exit 1' INT TERM
# shellcheck disable=SC2016 # the inner shell expands these
GROUPS_TO_JOIN=$groups sh -ec 'for group in $GROUPS_TO_JOIN; do mkdir "$group"; echo $$ >"$group/cgroup.procs"; done; exec "$@"' sh \
  setpriv --pdeathsig KILL unshare --net --mount --pid --fork --kill-child --mount-proc test/packages/run.sh "$@"
