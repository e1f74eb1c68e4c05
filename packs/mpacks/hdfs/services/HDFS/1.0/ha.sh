#!/bin/sh
# Written by Howdah. The steps that two NameNodes need. Each is safe to repeat.
#
#   ha.sh format SEVERAL JVM-COMMAND...
#   ha.sh convert JVM-COMMAND...
#   ha.sh converted
#   ha.sh hand-over OWN-ID OTHER-ID
#   ha.sh control JVM-COMMAND...
set -eu

hdfs=$(dirname "$0")/bin/hdfs
# While this file is in the work directory, whatever the JournalNodes hold is a copy of this NameNode's edits.
converting=converting
step=$1
shift

case $step in
format)
  several=$1
  shift
  # A format that was cut short may have reached the JournalNodes, but has left no edits there.
  if [ "$several" = true ] && [ -n "${HOWDAH_AFRESH:-}" ]; then
    "$hdfs" dev.howdah.hadoop.Journals require-empty
    exec "$@" -format -force
  fi
  exec "$@" -format -nonInteractive
  ;;
convert)
  [ -e $converting ] || "$hdfs" dev.howdah.hadoop.Journals require-empty
  : >$converting
  "$@" -initializeSharedEdits -force
  echo "copied"
  ;;
converted)
  rm -f $converting
  ;;
hand-over)
  # The other's controller joins the election a moment after it has started.
  for try in 1 2 3 4 5; do
    "$hdfs" haadmin -failover "$1" "$2" && exit
    sleep $try
  done
  exit 1
  ;;
control)
  # The status 2 means that the election's znode is there already.
  "$@" -formatZK -nonInteractive >format-znode.log 2>&1 || [ $? = 2 ] || {
    cat format-znode.log
    exit 1
  }
  exec "$@"
  ;;
*) exit 2 ;;
esac
