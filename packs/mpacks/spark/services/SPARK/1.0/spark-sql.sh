#!/bin/bash
# Runs SQL statements in one Spark application.
set -eu

usage() {
  echo "usage: spark-sql [-e STATEMENTS | -f FILE] [--header] [OPTION OF spark-submit]..."
  echo "Without -e and -f, it reads statements from its input. Each ends with a semicolon."
}

refuse() {
  echo "spark-sql: $1" >&2
  usage >&2
  exit 2
}

options=(--name spark-sql) input=() header=false
while [ $# -gt 0 ]; do
  case $1 in
  -e | -f)
    [ $# -gt 1 ] || refuse "$1 needs a value"
    [ ${#input[@]} = 0 ] || refuse "give only one -e or -f"
    [ "$1" = -e ] || { [ -r "$2" ] && [ ! -d "$2" ]; } || refuse "cannot read $2"
    input=("$1" "$2")
    shift
    ;;
  --header) header=true ;;
  -h | --help) usage && exit ;;
  -v | --verbose | --version | --load-spark-defaults | -*=*) options+=("$1") ;;
  -*)
    [ $# -gt 1 ] || refuse "$1 needs a value"
    options+=("$1" "$2")
    shift
    ;;
  *) refuse "statements go after -e, and \"$1\" does not" ;;
  esac
  shift
done

export SPARK_LOG_LEVEL=${SPARK_LOG_LEVEL:-WARN}
# spark-internal stands for an application that is on the class path already.
exec bash "$(dirname "$0")/spark-submit" "${options[@]}" --deploy-mode client \
  --class dev.howdah.spark.SqlShell spark-internal "$header" ${input[@]+"${input[@]}"}
