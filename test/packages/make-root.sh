#!/bin/sh
# Makes a Debian system with systemd, Java and Maven for the tests to boot, unless this very
# script has made it already. It needs root.
#
#   make-root.sh DIRECTORY
set -eu
if cmp -s "$0" "$1.done"; then exit; fi

echo "Making a Debian system in $1" >&2
rm -rf --one-file-system "$1" "$1.done"
mkdir -p "$(dirname "$1")"
unshare --mount mmdebstrap --quiet --mode=root --variant=apt \
  --include=systemd,systemd-sysv,dbus,passwd,procps,iproute2,bash-completion,zsh,fish,rpm,openjdk-17-jre-headless,maven \
  bookworm "$1" "${DEBIAN_MIRROR:-http://deb.debian.org/debian}"
cp "$0" "$1.done"
