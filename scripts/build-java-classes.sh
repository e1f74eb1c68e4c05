#!/bin/sh
# Compiles what the packs add to Hadoop and Spark. The classes are committed, so that neither users
# nor `go build` need a JDK; sources.sha256 lets a test notice when they are out of date.
set -eu

cd "$(dirname "$0")/../packs/shared/java"
jars=$(mktemp -d)
trap 'rm -r "$jars"' EXIT

# The oldest release that the packs offer has nothing that a newer one lacks.
for artifact in org.apache.hadoop:hadoop-common:3.4.3 org.apache.hadoop:hadoop-annotations:3.4.3 org.apache.hadoop:hadoop-hdfs:3.4.3 \
  org.apache.hadoop:hadoop-hdfs-client:3.4.3 org.apache.hadoop.thirdparty:hadoop-shaded-guava:1.5.0 org.slf4j:slf4j-api:1.7.36 \
  org.apache.spark:spark-sql-api_2.13:4.1.4 org.scala-lang:scala-library:2.13.17; do
  mvn -q -B org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -Dartifact=$artifact -DoutputDirectory="$jars"
done
# Java 8's format loads in every Hadoop 3.
javac --release 8 -proc:none -Xlint:all,-options,-classfile -Werror -cp "$jars/*" -d classes src/*.java
sha256sum src/*.java >sources.sha256
