#!/bin/sh
# Hadoop would only log that it cannot run a topology script, and put every worker in /default-rack.
case $1 in
"") ;;
/*) if [ ! -f "$1" ] || [ ! -x "$1" ]; then echo "net.topology.script.file.name: $(id -un) cannot run $1 on this host" && exit 1; fi ;;
*) echo "net.topology.script.file.name must be the absolute path of a program, without arguments" && exit 1 ;;
esac
