groups:
  - into: jars
    artifacts:
      - org.apache.spark:spark-sql_2.13:4.1.4
      - org.apache.spark:spark-yarn_2.13:4.1.4
    # A fifth of the whole, for stores that Spark uses only when told to.
    exclude: [org.rocksdb:rocksdbjni]

  # Iceberg keeps a table's definition beside its data in HDFS, so no metastore is needed.
  - into: jars
    artifacts:
      - org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0
    alone: true
