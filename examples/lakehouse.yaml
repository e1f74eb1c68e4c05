# yaml-language-server: $schema=../schemas/cluster.schema.json
# SQL on YARN, with tables in HDFS:
#   howdah run lakehouse/spark -- spark-sql -e 'SHOW TABLES'
name: lakehouse

hosts:
  - {name: m1, rack: /r1}
  - {name: m2, rack: /r2}
  - {name: m3, rack: /r3}
  - {name: "w[01-02]", rack: /r1}
  - {name: "w[03-04]", rack: /r2}

services:
  zookeeper:
    components:
      server: {hosts: ["m*"]}

  hdfs:
    components:
      namenode: {hosts: [m1, m2]}
      journalnode: {hosts: ["m*"]}
      datanode: {hosts: ["w*"]}

  yarn:
    components:
      resourcemanager: {hosts: [m2, m3]}
      nodemanager: {hosts: ["w*"]}

  spark:
    components:
      historyserver: {hosts: [m3]}
    config:
      spark-defaults:
        # It replaces the pack's default text.
        content: |
          spark.executor.instances 4
          spark.executor.cores 2
          spark.executor.memory 2g
          spark.driver.memory 1g
          spark.history.fs.cleaner.enabled true
          spark.history.fs.cleaner.maxAge 30d
