schema: 1
name: spark
version: "1.0"
description: Spark on YARN, with SQL tables in HDFS
user: spark
notices:
  - Spark's history server is unauthenticated, so whoever can reach its port can read every job's SQL and settings.

software:
  name: spark
  default: 4.1.4
  versions:
    4.1.4: {maven: spark-4.1.4.lock}
  expect: [jars/spark-sql_*.jar, jars/spark-yarn_*.jar, jars/hadoop-client-api-*.jar]
  observe: {file: ["jars/spark-core_*.jar"], pattern: '^spark-core_[\d.]+-(.+)\.jar$'}

# Spark's launcher makes the command line of a job's driver, so this is only for the history server's host.
java:
  min: 17
  classpath: ["{{.Dirs.Conf}}", "{{.Software.Home}}/jars/*"]
  flags:
    - -XX:+ExitOnOutOfMemoryError
    - -Djava.net.preferIPv4Stack=true
    - --add-opens=java.base/java.lang=ALL-UNNAMED
    - --add-opens=java.base/java.nio=ALL-UNNAMED
    - --add-opens=java.base/java.util=ALL-UNNAMED
    - --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
  options: '{{.Config "spark-env/historyserver_java_options"}}'

uses:
  yarn: {}

config:
  spark-env:
    properties:
      historyserver_heap_mb: {type: int, min: 128, default: "{{.Host.MemoryMB | percent 4 | clamp 256 4096}}"}
      historyserver_java_options: {type: words}
      historyserver_http_port: {type: port, min: 1, default: 18080}
  spark-defaults:
    properties:
      content:
        type: content
        default_file: spark-defaults.conf
        description: spark-defaults.conf, after the lines that tie Spark to this cluster
  log4j2:
    open: true
    properties:
      rootLogger.level: {default: "${env:SPARK_LOG_LEVEL:-INFO}"}
      rootLogger.appenderRef.output.ref: {default: output}
      appender.output.type: {default: Console}
      appender.output.name: {default: output}
      appender.output.target: {default: SYSTEM_ERR}
      appender.output.layout.type: {default: PatternLayout}
      appender.output.layout.pattern: {default: "%d{ISO8601} %-5p %c{1}: %m%n%ex"}
      logger.native.name: {default: org.apache.hadoop.util.NativeCodeLoader}
      logger.native.level: {default: ERROR}
      logger.jetty.name: {default: org.sparkproject.jetty}
      logger.jetty.level: {default: WARN}
      logger.tables.name: {default: org.apache.iceberg.hadoop.HadoopTableOperations}
      logger.tables.level: {default: ERROR, description: "WARN prints a stack trace for each new table, which has no version yet"}

env:
  # Jobs write their event logs for the group hadoop, and HDFS counts yarn as a member.
  HADOOP_USER_NAME: yarn
  JAVA_HOME: "{{.JavaHome}}"
  SPARK_HOME: "{{.Software.Home}}"
  SPARK_CONF_DIR: "{{.Dirs.Conf}}"
  HADOOP_CONF_DIR: "{{.Dirs.Conf}}"
  SPARK_LOCAL_IP: "{{.Host.IP}}"
  SPARK_LOCAL_HOSTNAME: "{{.Host.IP}}"
  SPARK_PUBLIC_DNS: "{{.Host.Address}}"
  MALLOC_ARENA_MAX: 4

components:
  historyserver:
    count: {min: 1, max: 1, default: 1}
    after: yarn
    ports:
      http: {setting: spark-env/historyserver_http_port, web: true}
    files:
      core-site.xml: &core_site {format: xml, inherit: yarn/core-site.xml}
      hdfs-site.xml: &hdfs_site {format: xml, inherit: yarn/hdfs-site.xml}
      # Only the check reads it.
      yarn-site.xml: {format: xml, inherit: yarn/yarn-site.xml, activation: none}
      spark-defaults.conf: &defaults {template: spark-defaults.conf.tmpl}
      log4j2.properties: &log4j2 {format: properties, config: log4j2}
      dev/howdah/spark/JarArchive.class: {copy: JarArchive.class, activation: none}
      dev/howdah/spark/SqlShell.class: {copy: SqlShell.class, activation: none}
      bin/spark-submit: {copy: spark-submit.sh, activation: none}
      bin/spark-sql: {copy: spark-sql.sh, activation: none}
      bin/check.sh: {copy: check.sh, activation: none}
    process:
      class: org.apache.spark.deploy.history.HistoryServer
      heap_mb: '{{.Config "spark-env/historyserver_heap_mb"}}'
      # These win over spark-defaults.conf. Spark would take the next port if this one were in use.
      options: '-Dspark.history.ui.port={{.Port "http"}} -Dspark.port.maxRetries=0'
    health:
      - {name: the history server answers, http: 'http://{{.Bind "http"}}/api/v1/version', expect: '"spark"'}
    setup:
      - run:
          class: dev.howdah.spark.JarArchive
          heap_mb: 128
          args: ["{{.Software.Home}}/jars", "hdfs:///spark/jars/spark-{{.Software.Version}}.zip"]
          timeout_seconds: 900
    hooks:
      prepare:
        title: create its directories in HDFS
        capability: hdfs.directories
        with:
          site: '{{.Record "yarn" "hdfs-site.xml"}}'
          user: hdfs
          directories: >-
            /spark:755:yarn:hadoop /spark/jars:755:yarn:hadoop /spark/events:1777:yarn:hadoop
            /spark/staging:1777:yarn:hadoop /spark/session-tables:1777:yarn:hadoop
            /spark/warehouse:1777:yarn:hadoop /spark/warehouse/default:1777:yarn:hadoop
    alerts:
      down:
        when: down
        severity: warning
        summary: Spark's history server is down, so jobs that have ended cannot be looked at
        hint: Read its log with `howdah logs`. It needs HDFS. Jobs run without it.

record:
  core-site.xml: *core_site
  hdfs-site.xml: *hdfs_site
  yarn-site.xml: {format: xml, inherit: yarn/yarn-site.xml}
  spark-defaults.conf: *defaults
  log4j2.properties: *log4j2
  SPARK_HISTORY_URL:
    text: 'http://{{(.First "historyserver").Endpoint "http"}}/'

client:
  programs:
    spark-submit: {command: [bash, "{{.Dirs.Conf}}/bin/spark-submit"]}
    spark-sql: {command: [bash, "{{.Dirs.Conf}}/bin/spark-sql"]}
  env:
    JAVA_HOME: "{{.JavaHome}}"
    SPARK_HOME: "{{.Software.Home}}"
    SPARK_CONF_DIR: "{{.Dirs.Conf}}"
    HADOOP_CONF_DIR: "{{.Dirs.Conf}}"
  files:
    dev/howdah/spark/LocalAddress.class: {copy: LocalAddress.class}
    dev/howdah/spark/SqlShell.class: {copy: SqlShell.class}
    bin/spark-submit: {copy: spark-submit.sh}
    bin/spark-sql: {copy: spark-sql.sh}

check:
  on: historyserver
  title: write and read a table on YARN
  run: {command: [sh, "{{.Dirs.Conf}}/bin/check.sh"], timeout_seconds: 900}

ambari:
  components:
    historyserver: {name: SPARK_JOBHISTORYSERVER}
  lacks:
    SPARK_CLIENT: "`howdah run` starts spark-submit and spark-sql on any machine"
    SPARK_THRIFTSERVER: Howdah does not run the Thrift server
  keys:
    - {match: [spark-env/spark_daemon_memory], to: spark-env/historyserver_heap_mb, take: megabytes}
    - {match: [spark-defaults/spark.history.ui.port], to: spark-env/historyserver_http_port, take: port}
