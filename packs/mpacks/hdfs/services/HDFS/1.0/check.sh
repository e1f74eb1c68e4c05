#!/bin/sh
# Writes a file to HDFS and reads it back. The file stays, so that its replicas can be looked at.
set -eu

hdfs=$(dirname "$0")/bin/hdfs
file=/user/hdfs/howdah-check.txt
content="Written by Howdah's check at $(date -u +%Y-%m-%dT%H:%M:%SZ)."

echo "$content" | "$hdfs" dfs -put -f - "$file"
if [ "$("$hdfs" dfs -cat "$file")" != "$content" ]; then
  echo "$file does not hold what was written."
  exit 1
fi
echo "Wrote and read $file."
