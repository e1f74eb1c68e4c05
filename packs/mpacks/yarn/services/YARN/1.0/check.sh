#!/bin/sh
# Counts words with a real MapReduce job on YARN, and compares the result.
set -eu

yarn=$(dirname "$0")/bin/yarn
dir=/tmp/yarn/howdah-check
run=$dir/$(date +%s)-$$

set -- "$HADOOP_MAPRED_HOME"/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar
if [ ! -f "$1" ]; then
  echo "There is no $1 to run."
  exit 1
fi

echo "rack host rack" | "$yarn" dfs -put - "$run/input"
trap '"$yarn" dfs -rm -r -f -skipTrash "$dir" >/dev/null' EXIT
if ! log=$(HADOOP_LOGLEVEL=INFO "$yarn" jar "$1" wordcount "$run/input" "$run/output" 2>&1); then
  printf '%s\n' "$log"
  exit 1
fi
counts=$("$yarn" dfs -cat "$run/output/part-*" | sort | tr '\t\n' '= ')
if [ "$counts" != "host=1 rack=2 " ]; then
  echo "The job counted wrongly: $counts"
  exit 1
fi
printf '%s\n' "$log" | grep -o 'Job job_.* completed successfully'
