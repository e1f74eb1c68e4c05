#!/bin/sh
# Written by Howdah. Prepares the config that ZooKeeper may rewrite, and becomes its JVM.
#
#   start.sh DATA-DIR ID HOST:QUORUM-PORT:ELECTION-PORT CLIENT-IP:PORT JVM-COMMAND...
#
# Who belongs to the ensemble is part of its data. ZooKeeper keeps each version of that in
# zoo.cfg.dynamic.HEX, and one that is proposed but not yet committed in zoo.cfg.dynamic.next.
set -eu
umask 077

conf=$(dirname "$0") data=$1 id=$2 address=$3 client=$4
shift 4
dynamic=$data/zoo.cfg.dynamic

fail() {
  echo "cannot start: $*" >&2
  exit 1
}

# replace FILE TEXT leaves the old text or the new, whenever the power fails.
replace() {
  printf '%s\n' "$2" >"$1.tmp"
  sync "$1.tmp"
  mv "$1.tmp" "$1"
}

others_in() {
  sed -n "/^server\.$id=/d; /^server\./p" "$1"
}

# ZooKeeper writes a version, then the pointer to it, and then drops the proposal. Since it
# can die in between, the newest file counts and the pointer does not.
find_newest() {
  newest='' version=-1
  for file in "$dynamic".*; do
    case ${file##*.} in *[!0-9a-f]*) continue ;; esac
    if [ $((0x${file##*.})) -gt "$version" ]; then
      newest=$file version=$((0x${file##*.}))
    fi
  done
  if [ -e "$dynamic.next" ] && [ $((0x0$(sed -n 's/^version=//p' "$dynamic.next"))) -le "$version" ]; then
    rm "$dynamic.next"
  fi
}

# A server that is no member starts as an observer, which has no vote, from a list that has no
# version. The first member that answers gives it the real one.
seed_newcomer() {
  others=$(others_in "$conf/members")
  [ -n "$others" ] || fail "server $id is not a member of the ensemble in $data, and has no other server to join"
  newest=$data/newcomer.seed
  replace "$newest" "$others
server.$id=$address:observer"
}

# A member listens where its own line says, until the ensemble agrees to another. That cannot
# wait if the old address may be gone, and ZooKeeper cannot move its only member. The client
# address, which no other line has, shows zookeeper.join that the ensemble is yet to be told.
follow_address() {
  others=$(others_in "$newest")
  case $own in
    "$address:participant") return ;;
    *";"*) ;;
    "${address%:*:*}":*) if [ -n "$others" ] || [ -e "$dynamic.next" ]; then return; fi ;;
  esac
  replace "$newest" "$others
server.$id=$address:participant;$client"
}

super_digest() {
  sum=$(printf super: | cat - "$conf/super-password" | sha1sum)
  # shellcheck disable=SC2046,SC2059 # hex digits become octal escapes, and those become bytes
  printf "$(printf '\\%o' $(echo "${sum%% *}" | sed 's/../0x& /g'))" | base64
}

[ "$(cat "$data/myid")" = "$id" ] ||
  fail "$data holds the data of server $(cat "$data/myid"), and this is server $id; move it away to join as a new member"
[ -r "$conf/super-password" ] || fail "$conf/super-password cannot be read"

find_newest
own=''
[ -z "$newest" ] || own=$(sed -n "s/^server\.$id=//p" "$newest")
if [ -z "$own" ]; then
  seed_newcomer
else
  follow_address
  # Only a founder has version 0, until it first leads. No other server may vote with an empty database.
  [ "$version" -ne 0 ] || : >"$data/initialize"
fi

digest=$(super_digest)
replace "$data/zoo.cfg" "$(cat "$conf/zoo.cfg")
$(sed -n "s|^dataDir=\(.*\)|dynamicConfigFile=\1/${newest##*/}|p" "$conf/zoo.cfg")
DigestAuthenticationProvider.superDigest=super:$digest"
exec "$@" "$data/zoo.cfg"
