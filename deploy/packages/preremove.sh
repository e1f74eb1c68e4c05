#!/bin/sh
# For both dpkg and rpm, which also call it in an upgrade. Services keep running.
set -e

case $1 in
remove | 0) ;;
*) exit 0 ;;
esac

if [ -d /run/systemd/system ]; then
  systemctl stop howdah-agent.service howdah-shutdown.service howdah-server.service || true
fi
# As is each one's custom, rpm forgets now what was enabled, and dpkg at a purge.
if [ "$1" = 0 ] && command -v systemctl >/dev/null; then
  systemctl --no-reload disable howdah-agent.service howdah-server.service || true
fi
