groups:
  - into: lib
    artifacts:
      - org.apache.zookeeper:zookeeper:3.8.6
      # ZooKeeper's pom leaves these to whoever runs it. The versions are the pom's.
      - ch.qos.logback:logback-classic:1.3.15
      - commons-cli:commons-cli:1.5.0
      - io.dropwizard.metrics:metrics-core:4.1.12.1
      - org.xerial.snappy:snappy-java:1.1.10.5
