#!/bin/sh
# For both dpkg and rpm. It enables and starts nothing.
set -e

case $1 in
configure | [0-9]*) ;;
*) exit 0 ;;
esac

getent group howdah >/dev/null || groupadd --system howdah
# Maven looks for its settings and repository in this home.
getent passwd howdah >/dev/null || useradd --system --gid howdah --comment "Howdah server" \
  --home-dir /var/lib/howdah-server --no-create-home --shell /usr/sbin/nologin howdah

if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  # Only what runs is restarted, and no service with it. Debian's wrapper obeys policy-rc.d.
  restarter=$(command -v deb-systemd-invoke || echo systemctl)
  "$restarter" try-restart howdah-server.service howdah-agent.service || true
fi
