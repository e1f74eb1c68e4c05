#!/bin/sh
# For both dpkg and rpm. Not even a purge deletes data in /var/lib, or the users who own it.
set -e

if [ "$1" = purge ]; then
  rm -f /etc/systemd/system/multi-user.target.wants/howdah-agent.service \
    /etc/systemd/system/multi-user.target.wants/howdah-server.service
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
