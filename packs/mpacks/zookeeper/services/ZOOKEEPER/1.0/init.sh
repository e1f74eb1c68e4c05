#!/bin/sh
# Written by Howdah. Gives an empty data directory its server's ID.
#
#   init.sh DATA-DIR ID [HOST:QUORUM-PORT:ELECTION-PORT]
#
# With an address, the server founds an ensemble of which it is the only member.
set -eu

data=$1 id=$2
if [ $# -gt 2 ]; then
  printf '%s\n' "server.$id=$3:participant" >"$data/zoo.cfg.dynamic.0"
  sync "$data/zoo.cfg.dynamic.0" "$data"
fi
echo "$id" >"$data/myid.tmp"
sync "$data/myid.tmp"
mv "$data/myid.tmp" "$data/myid"
sync "$data"
