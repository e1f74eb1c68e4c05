groups:
  - into: share/hadoop/common/lib
    artifacts:
      - org.apache.hadoop:hadoop-common:3.4.3
      - org.apache.hadoop:hadoop-hdfs:3.4.3
      - org.apache.hadoop:hadoop-hdfs-client:3.4.3
      - org.apache.hadoop:hadoop-yarn-client:3.4.3
      - org.apache.hadoop:hadoop-yarn-server-resourcemanager:3.4.3
      - org.apache.hadoop:hadoop-yarn-server-nodemanager:3.4.3
      - org.apache.hadoop:hadoop-yarn-server-timelineservice:3.4.3
      - org.apache.hadoop:hadoop-mapreduce-client-shuffle:3.4.3
      - org.apache.hadoop:hadoop-mapreduce-client-app:3.4.3
      - org.apache.hadoop:hadoop-mapreduce-client-jobclient:3.4.3
      - org.apache.hadoop:hadoop-mapreduce-client-hs:3.4.3

  # HDFS daemons do not start without their web pages, which only the tests jar holds.
  - into: share/hadoop/hdfs/webapps
    artifacts:
      - org.apache.hadoop:hadoop-hdfs:3.4.3:tests
    alone: true
    unpack: webapps/

  # Not every repository serves newer examples.
  - into: share/hadoop/mapreduce
    artifacts:
      - org.apache.hadoop:hadoop-mapreduce-examples:3.4.2
    alone: true
