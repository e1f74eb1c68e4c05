#!/bin/sh
# Writes a table to HDFS with SQL on YARN, reads it back, and compares the result.
set -eu

# Sums by group, because a table's own statistics would answer a count.
sums=$(bash "$(dirname "$0")/spark-sql" --name howdah-check --num-executors 1 -e "
  DROP TABLE IF EXISTS howdah_check;
  CREATE TABLE howdah_check AS SELECT id, id % 2 AS odd FROM range(1, 101);
  SELECT odd, sum(id) FROM howdah_check GROUP BY odd ORDER BY odd;
  DROP TABLE howdah_check")
sums=$(printf '%s\n' "$sums" | tr '\t\n' '= ')
if [ "$sums" != "0=2550 1=2500 " ]; then
  echo "The table gave the wrong sums: $sums"
  exit 1
fi
echo "A table of 100 rows was written to HDFS and read back."
