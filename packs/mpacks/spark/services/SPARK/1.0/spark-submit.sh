#!/bin/bash
# Spark's jars come without its scripts. This asks Spark's launcher for the driver's command line, and runs it.
set -eu

java=$JAVA_HOME/bin/java

# Executors call the driver back, and the cluster may not know this machine by its name.
if [ -z "${SPARK_LOCAL_IP:-}${SPARK_LOCAL_HOSTNAME:-}" ]; then
  address=$("$java" -Xmx32m -cp "$SPARK_CONF_DIR" dev.howdah.spark.LocalAddress "$SPARK_HISTORY_URL")
  if [ -n "$address" ]; then
    export SPARK_LOCAL_IP=$address SPARK_LOCAL_HOSTNAME=$address
  fi
fi

export SPARK_SCALA_VERSION=2.13

# The launcher ends each word with a NUL. Its answer follows a line that holds only a NUL.
words=()
while IFS= read -r -d '' word; do
  words+=("$word")
done < <("$java" -Xmx128m -cp "$SPARK_HOME/jars/*" org.apache.spark.launcher.Main org.apache.spark.deploy.SparkSubmit "$@" </dev/null)
if [ ${#words[@]} -lt 2 ]; then
  exit 1 # it has said why
fi
exec "${words[1]#$'\n'}" "${words[@]:2}"
