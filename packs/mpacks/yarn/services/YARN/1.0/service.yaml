schema: 1
name: yarn
description: Hadoop's scheduler, with MapReduce
user: yarn
notices:
  - Hadoop itself is unauthenticated, so whoever can reach its ports can act as any user. Run it only on a network that you trust.

software:
  name: hadoop
  default: 3.5.0
  versions:
    3.4.3: {maven: hadoop-3.4.3.lock}
    3.5.0: {maven: hadoop-3.5.0.lock}
  expect: [share/hadoop/common/lib/*.jar, share/hadoop/mapreduce/*.jar]
  observe:
    # Where Apache's archive has the jar, and where the Maven lock puts it.
    file: ["share/hadoop/yarn/hadoop-yarn-common-[0-9]*.jar", "share/hadoop/common/lib/hadoop-yarn-common-[0-9]*.jar"]
    pattern: '^hadoop-yarn-common-(.+?)(-tests)?\.jar$'

java:
  min: 17
  classpath:
    - "{{.Dirs.Conf}}"
    - "{{.Software.Home}}/share/hadoop/common/lib/*"
    - "{{.Software.Home}}/share/hadoop/common/*"
    - "{{.Software.Home}}/share/hadoop/hdfs/lib/*"
    - "{{.Software.Home}}/share/hadoop/hdfs/*"
    - "{{.Software.Home}}/share/hadoop/mapreduce/*"
    - "{{.Software.Home}}/share/hadoop/yarn/lib/*"
    - "{{.Software.Home}}/share/hadoop/yarn/*"
    - "{{.Software.Home}}/share/hadoop/yarn/timelineservice/*"
  flags:
    - -XX:+ExitOnOutOfMemoryError
    - -Djava.net.preferIPv4Stack=true
    - "-Djava.library.path={{.Software.Home}}/lib/native"
    - "-Dhadoop.log.dir={{.Dirs.Log}}"
    - --add-opens=java.base/java.io=ALL-UNNAMED
    - --add-opens=java.base/java.lang=ALL-UNNAMED
    - --add-opens=java.base/java.lang.reflect=ALL-UNNAMED
    - --add-opens=java.base/java.math=ALL-UNNAMED
    - --add-opens=java.base/java.net=ALL-UNNAMED
    - --add-opens=java.base/java.text=ALL-UNNAMED
    - --add-opens=java.base/java.util=ALL-UNNAMED
    - --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
    - --add-opens=java.base/java.util.zip=ALL-UNNAMED
    - --add-opens=java.base/sun.security.util=ALL-UNNAMED
    - --add-opens=java.base/sun.security.x509=ALL-UNNAMED
  options: '{{.Config "yarn-env/java_options"}}'

uses:
  hdfs: {}
  zookeeper: {optional: true, auto: true, claim: znode}

config:
  yarn-env:
    properties:
      resourcemanager_heap_mb: {type: int, min: 64, default: "{{.Host.MemoryMB | percent 10 | clamp 256 8192}}"}
      nodemanager_heap_mb: {type: int, min: 64, default: "{{.Host.MemoryMB | percent 4 | clamp 192 2048}}"}
      historyserver_heap_mb: {type: int, min: 64, default: "{{.Host.MemoryMB | percent 4 | clamp 192 2048}}"}
      task_mb:
        type: int
        min: 256
        default: '{{.Least "nodemanager" "yarn-site/yarn.nodemanager.resource.memory-mb" | percent 25 | floor 256 | clamp 512 2048}}'
        description: The default container of a MapReduce task or application master
      drain_seconds: {type: int, default: 600, description: How long containers get to finish before their node moves to another rack}
      java_options: {type: words, description: More arguments for every JVM outside containers}
      resourcemanager_java_options: {type: words}
      nodemanager_java_options: {type: words}
      historyserver_java_options: {type: words}
      resourcemanager_rpc_port: {type: port, min: 1, default: 8032}
      resourcemanager_scheduler_port: {type: port, min: 1, default: 8030}
      resourcemanager_tracker_port: {type: port, min: 1, default: 8031}
      resourcemanager_admin_port: {type: port, min: 1, default: 8033}
      resourcemanager_http_port: {type: port, min: 1, default: 8088}
      nodemanager_rpc_port: {type: port, min: 1, default: 8041}
      nodemanager_localizer_port: {type: port, min: 1, default: 8040}
      nodemanager_http_port: {type: port, min: 1, default: 8042}
      historyserver_rpc_port: {type: port, min: 1, default: 10020}
      historyserver_admin_port: {type: port, min: 1, default: 10033}
      historyserver_http_port: {type: port, min: 1, default: 19888}
  yarn-site:
    open: true
    properties:
      yarn.nodemanager.resource.memory-mb:
        {type: int, min: 256, for: nodemanager, default: "{{.Host.MemoryMB | percent 60 | floor 256 | clamp 1024 16777216}}"}
      yarn.nodemanager.resource.cpu-vcores: {type: int, min: 1, for: nodemanager, default: "{{.Host.CPUs}}"}
      yarn.nodemanager.aux-services: {for: nodemanager, default: mapreduce_shuffle}
      # A JVM reserves far more address space than it uses.
      yarn.nodemanager.vmem-check-enabled: {type: bool, for: nodemanager, default: false}
      yarn.nodemanager.health-checker.script.path: {for: nodemanager, default: "{{.Dirs.Conf}}/health-script"}
      yarn.nodemanager.health-checker.interval-ms: {type: int, min: 1, for: nodemanager, default: 60000}
      yarn.nodemanager.health-checker.timeout-ms: {type: int, min: 1, for: nodemanager, default: 120000}
      yarn.nodemanager.env-whitelist:
        for: nodemanager
        default: JAVA_HOME,HADOOP_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_YARN_HOME,HADOOP_MAPRED_HOME,HADOOP_CONF_DIR,PATH,LANG,TZ
      yarn.scheduler.minimum-allocation-mb: {type: int, min: 1, for: resourcemanager, default: 256}
      # The scheduler lowers these to its largest node, so a larger worker needs no restart.
      yarn.scheduler.maximum-allocation-mb: {type: int, min: 1, for: resourcemanager, default: 16777216}
      yarn.scheduler.maximum-allocation-vcores: {type: int, min: 1, for: resourcemanager, default: 4096}
      # It waits this long before lowering them, which only recovered applications need.
      yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms:
        {type: int, for: resourcemanager, default: '{{if .Uses "zookeeper"}}10000{{else}}0{{end}}'}
      yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs:
        {type: int, min: -1, for: resourcemanager, default: 3600, description: How long a node that leaves waits for its applications}
      # Clients and NodeManagers would pause for half a minute in a failover.
      yarn.resourcemanager.connect.retry-interval.ms: {type: int, min: 1, default: 2000}
      yarn.log-aggregation-enable: {type: bool, default: true}
      yarn.log-aggregation.retain-seconds: {type: int, min: -1, for: historyserver, default: 2592000}
      yarn.nodemanager.remote-app-log-dir: {default: /app-logs, description: Howdah creates only the default}
    refuse:
      - &kerberos
        match: ["*kerberos*", "*keytab*", "*.principal", "*=kerberos"]
        reason: Howdah does not support Kerberos yet, and Hadoop runs unauthenticated
      - &filesystem
        match: [fs.defaultfs, fs.default.name]
        reason: YARN gets its file system from HDFS's record
      - match: [yarn.resourcemanager.ha.enabled, yarn.resourcemanager.ha.rm-ids, yarn.resourcemanager.ha.id]
        reason: for a second ResourceManager, give components.resourcemanager a count of 2
      - match: [yarn.http.policy=https_only]
        reason: Howdah checks YARN over HTTP
  mapred-site:
    open: true
    properties:
      mapreduce.framework.name: {default: yarn}
      mapreduce.shuffle.port: {type: port, for: nodemanager, default: 13562}
      mapreduce.jobhistory.intermediate-done-dir: {default: /mr-history/tmp, description: Howdah creates only the default}
      mapreduce.jobhistory.done-dir: {default: /mr-history/done, description: Howdah creates only the default}
      # Each user's files go in /tmp/USER, so that the first user cannot lock the others out.
      yarn.app.mapreduce.am.staging-dir: {default: /tmp}
      yarn.app.mapreduce.am.resource.mb: &container
        {type: int, min: 128, for: [resourcemanager, clients], default: '{{.Config "yarn-env/task_mb"}}'}
      mapreduce.map.memory.mb: *container
      mapreduce.reduce.memory.mb: *container
      yarn.app.mapreduce.am.command-opts:
        {for: [resourcemanager, clients], default: '-Xmx{{.Int "mapred-site/yarn.app.mapreduce.am.resource.mb" | percent 60}}m'}
    refuse: [*kerberos, *filesystem]
  capacity-scheduler:
    open: true
    properties:
      yarn.scheduler.capacity.root.queues: {default: default}
      yarn.scheduler.capacity.root.default.capacity: {default: 100}
      yarn.scheduler.capacity.maximum-am-resource-percent: {default: 0.5}
      yarn.scheduler.capacity.node-locality-delay: {type: int, min: -1, description: "Offers that are let pass before the data's rack will do: 40 unless given"}
      yarn.scheduler.capacity.rack-locality-additional-delay: {type: int, min: -1, description: Further offers before any rack will do}
      yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments: {type: int, min: 1}
  health-script:
    properties:
      content: {type: content, default_file: health-script, description: A program that each NodeManager runs to judge its host}
  log4j:
    open: true
    properties:
      howdah.log.level: {default: INFO, description: The daemons' level}
      log4j.rootLogger: {default: "${howdah.log.level},output"}
      log4j.appender.output: {default: org.apache.log4j.ConsoleAppender}
      log4j.appender.output.Target: {default: System.err}
      log4j.appender.output.layout: {default: org.apache.log4j.PatternLayout}
      log4j.appender.output.layout.ConversionPattern: {default: "%d{ISO8601} %-5p %c{1}: %m%n"}
      log4j.logger.org.apache.hadoop.util.NativeCodeLoader: {default: ERROR}
      log4j.logger.http.requests: {default: WARN, description: INFO logs every request and every health probe}

settings:
  resourcemanager:
    when: '{{not (.Several "resourcemanager")}}'
    each: resourcemanager
    hint: &placed choose the host under components, and the ports in yarn-env
    values:
      yarn.resourcemanager.hostname: "{{.Host.Address}}"
      yarn.resourcemanager.address: '{{.Endpoint "rpc"}}'
      yarn.resourcemanager.scheduler.address: '{{.Endpoint "scheduler"}}'
      yarn.resourcemanager.resource-tracker.address: '{{.Endpoint "tracker"}}'
      yarn.resourcemanager.admin.address: '{{.Endpoint "admin"}}'
      yarn.resourcemanager.webapp.address: '{{.Endpoint "http"}}'
  resourcemanagers:
    when: &several '{{.Several "resourcemanager"}}'
    each: resourcemanager
    hint: *placed
    values:
      yarn.resourcemanager.ha.enabled: "true"
      yarn.resourcemanager.cluster-id: "{{.Cluster}}"
      yarn.resourcemanager.ha.rm-ids: '{{range $i, $peer := .Peers "resourcemanager"}}{{if $i}},{{end}}rm{{$peer.ID}}{{end}}'
      "yarn.resourcemanager.hostname.rm{{.ID}}": "{{.Host.Address}}"
      "yarn.resourcemanager.address.rm{{.ID}}": '{{.Endpoint "rpc"}}'
      "yarn.resourcemanager.scheduler.address.rm{{.ID}}": '{{.Endpoint "scheduler"}}'
      "yarn.resourcemanager.resource-tracker.address.rm{{.ID}}": '{{.Endpoint "tracker"}}'
      "yarn.resourcemanager.admin.address.rm{{.ID}}": '{{.Endpoint "admin"}}'
      "yarn.resourcemanager.webapp.address.rm{{.ID}}": '{{.Endpoint "http"}}'
  resourcemanager-id:
    when: *several
    values:
      yarn.resourcemanager.ha.id: "rm{{.ID}}"
  recovery:
    when: '{{.Uses "zookeeper"}}'
    hint: YARN keeps its applications in the ZooKeeper that it uses
    values:
      yarn.resourcemanager.recovery.enabled: "true"
      yarn.resourcemanager.store.class: org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore
      # Releases differ in which of the two they read.
      hadoop.zk.address: &znode '{{.Record "zookeeper" "ZOOKEEPER"}}'
      yarn.resourcemanager.zk-address: *znode
  workers:
    hint: take the host out of components.nodemanager
    values:
      yarn.resourcemanager.nodes.exclude-path: "{{.Dirs.Conf}}/nodes.exclude"
  history:
    each: historyserver
    hint: *placed
    values:
      mapreduce.jobhistory.address: '{{.Endpoint "rpc"}}'
      mapreduce.jobhistory.admin.address: '{{.Endpoint "admin"}}'
      mapreduce.jobhistory.webapp.address: '{{.Endpoint "http"}}'
  log-server:
    each: historyserver
    hint: *placed
    values:
      yarn.log.server.url: 'http://{{.Endpoint "http"}}/jobhistory/logs'
  historyserver-address:
    hint: it follows from the agent's address
    values:
      mapreduce.jobhistory.bind-host: "{{.Host.IP}}"
  metrics:
    hint: every daemon serves /prom
    values:
      hadoop.prometheus.endpoint.enabled: "true"
  # Final, so that a job reads the rack file of the host it runs on, wherever it was submitted.
  racks:
    when: '{{not (.Inherited "hdfs/core-site.xml" "net.topology.script.file.name")}}'
    hint: for a topology script of your own, set net.topology.script.file.name in HDFS's core-site
    final: true
    values:
      net.topology.node.switch.mapping.impl: dev.howdah.hadoop.YarnRackMapping
      howdah.racks.file: "{{.Dirs.Conf}}/racks.map"
  resourcemanager-address:
    hint: it follows from the agent's address
    values:
      yarn.resourcemanager.bind-host: "{{.Host.IP}}"
  nodemanager-address:
    hint: the address is the agent's, and the ports are in yarn-env
    values:
      yarn.nodemanager.hostname: "{{.Host.Address}}"
      yarn.nodemanager.bind-host: "{{.Host.IP}}"
      yarn.nodemanager.address: '{{.Endpoint "rpc"}}'
      yarn.nodemanager.localizer.address: '{{.Endpoint "localizer"}}'
      yarn.nodemanager.webapp.address: '{{.Endpoint "http"}}'
  nodemanager-data:
    hint: choose where data lies with the host's disks or data_dirs
    values:
      yarn.nodemanager.local-dirs: '{{join "/local," .DataPaths}}/local'
      yarn.nodemanager.log-dirs: '{{join "/logs," .DataPaths}}/logs'

env:
  HADOOP_USER_NAME: yarn
  JAVA_HOME: "{{.JavaHome}}"
  HADOOP_CONF_DIR: "{{.Dirs.Conf}}"
  HADOOP_HOME: "{{.Software.Home}}"
  HADOOP_COMMON_HOME: "{{.Software.Home}}"
  HADOOP_HDFS_HOME: "{{.Software.Home}}"
  HADOOP_YARN_HOME: "{{.Software.Home}}"
  HADOOP_MAPRED_HOME: "{{.Software.Home}}"
  MALLOC_ARENA_MAX: 4

files:
  core-site.xml: {format: xml, inherit: hdfs/core-site.xml, settings: [racks, metrics]}
  hdfs-site.xml: {format: xml, inherit: hdfs/hdfs-site.xml}
  log4j.properties: {format: properties, config: log4j}
  racks.map: {text: "{{.Racks}}", shared: true, activation: none}
  dev/howdah/hadoop/RackMapping.class: {copy: RackMapping.class}
  dev/howdah/hadoop/YarnRackMapping.class: {copy: YarnRackMapping.class}
  bin/yarn: {template: tool.sh.tmpl, executable: true, activation: none}

components:
  resourcemanager:
    count: {min: 1, max: 2, default: 1}
    several_use: zookeeper
    after: zookeeper
    ports:
      rpc: {setting: yarn-env/resourcemanager_rpc_port}
      scheduler: {setting: yarn-env/resourcemanager_scheduler_port}
      tracker: {setting: yarn-env/resourcemanager_tracker_port}
      admin: {setting: yarn-env/resourcemanager_admin_port}
      http: {setting: yarn-env/resourcemanager_http_port, web: true, metrics: /prom}
    env:
      # It caches the answers of a topology script until it restarts.
      HOWDAH_RACK_MOVES: '{{if .Inherited "hdfs/core-site.xml" "net.topology.script.file.name"}}{{.RackMoves}}{{end}}'
    files:
      yarn-site.xml:
        format: xml
        config: yarn-site
        settings: [resourcemanager, resourcemanagers, log-server, resourcemanager-id, resourcemanager-address, recovery, workers]
      capacity-scheduler.xml: {format: xml, config: capacity-scheduler, activation: reload}
      nodes.exclude:
        text: |-
          {{range .Former "nodemanager"}}{{.CanonicalName}}
          {{end}}
        shared: true
        activation: reload
      # Only jobs that are submitted from this host read it.
      mapred-site.xml: {format: xml, config: mapred-site, settings: history, activation: none}
      check.sh: {copy: check.sh, executable: true, activation: none}
      reload.sh: {copy: reload.sh, executable: true, activation: none}
      find-script.sh: {copy: find-script.sh, executable: true, activation: none}
    validate: {command: ["{{.Dirs.Staged}}/find-script.sh", '{{.Inherited "hdfs/core-site.xml" "net.topology.script.file.name"}}']}
    process:
      class: org.apache.hadoop.yarn.server.resourcemanager.ResourceManager
      heap_mb: '{{.Config "yarn-env/resourcemanager_heap_mb"}}'
      options: '{{.Config "yarn-env/resourcemanager_java_options"}}'
    restart_cost: running applications survive only if YARN uses a ZooKeeper
    reload:
      command: ["{{.Dirs.Conf}}/reload.sh", '{{.Config "yarn-site/yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs"}}']
      timeout_seconds: 120
    health:
      - name: the ResourceManager has started
        http: &info 'http://{{.Bind "http"}}/ws/v1/cluster/info'
        expect: 'state\W+STARTED'
    role: {http: *info, match: 'haState\W+(\w+)', leaders: [active]}
    hooks:
      ready: {title: wait until one is active, capability: yarn.ready}
    alerts:
      down:
        when: down
        severity: warning
        summary: a ResourceManager is down
        hint: Read its log with `howdah logs`.
      no_active:
        when: no_leader
        severity: critical
        summary: no ResourceManager is active, so YARN starts nothing
        hint: A standby takes over only while ZooKeeper has its quorum.

  nodemanager:
    count: {min: 1}
    after: resourcemanager
    roll_by_rack: true
    ports:
      rpc: {setting: yarn-env/nodemanager_rpc_port}
      localizer: {setting: yarn-env/nodemanager_localizer_port}
      http: {setting: yarn-env/nodemanager_http_port, web: true, metrics: /prom}
      shuffle: {setting: mapred-site/mapreduce.shuffle.port, all_addresses: true}
    data: {every_disk: true, scratch: true}
    env:
      # The ResourceManager asks for a node's rack when it registers, so a move needs a restart.
      HOWDAH_RACK: '{{if not (.Inherited "hdfs/core-site.xml" "net.topology.script.file.name")}}{{.Host.Rack}}{{end}}'
    files:
      yarn-site.xml:
        {format: xml, config: yarn-site, settings: [resourcemanager, resourcemanagers, log-server, nodemanager-address, nodemanager-data]}
      mapred-site.xml: {format: xml, config: mapred-site, settings: history}
      health-script: {content: health-script/content, executable: true, activation: none}
    process:
      class: org.apache.hadoop.yarn.server.nodemanager.NodeManager
      heap_mb: '{{.Config "yarn-env/nodemanager_heap_mb"}}'
      options: '{{.Config "yarn-env/nodemanager_java_options"}}'
    restart_cost: the containers on that host are ended
    # Its health is its own, or a failover would raise an alert for every node. What the health
    # script says is about the host, and must not hold up changes.
    health:
      - name: the NodeManager finds its disks usable
        http: &node 'http://{{.Bind "http"}}/ws/v1/node/info'
        expect: '(?s)nodeHealthy\W+true|healthReport.*(ERROR|health script|Cannot run program)'
    setup:
      - capability: yarn.registered
        with:
          resourcemanagers: '{{.Endpoints "resourcemanager" "http" | join " "}}'
          node: '{{.Host.CanonicalName}}:{{.Port "rpc"}}'
    hooks:
      leave: {title: decommission, in: resourcemanager, capability: yarn.decommission}
      survey: {title: ask the ResourceManager about racks, in: resourcemanager, capability: yarn.survey}
      preview_move:
        title: ask which containers run there
        in: resourcemanager
        capability: yarn.preview-move
        with: &drain {user: yarn, seconds: '{{.Config "yarn-env/drain_seconds"}}'}
      drain: {title: let its containers finish, in: resourcemanager, capability: yarn.drain, with: *drain}
      confirm_move: {title: confirm the rack on the active ResourceManager, in: resourcemanager, capability: yarn.confirm-racks, with: {user: yarn}}
    alerts:
      down:
        when: down
        severity: warning
        summary: a NodeManager is down, or has no usable disk
        hint: Read its log with `howdah logs`. YARN gives up on a disk that is 90% full.
      unhealthy:
        http: *node
        match: '(?s)healthReport.*(?:ERROR|health script|Cannot run program)'
        severity: warning
        summary: a NodeManager's health script has taken it out of service
        hint: "`howdah nodes` shows what the script says. The node returns by itself once that passes."
      disk_used:
        when: disk_used
        above: "85"
        severity: warning
        summary: a disk of YARN is {value}% full
        hint: Free some space. YARN gives up on a disk that is 90% full.

  historyserver:
    count: {min: 1, max: 1, default: 1}
    after: hdfs
    ports:
      rpc: {setting: yarn-env/historyserver_rpc_port}
      admin: {setting: yarn-env/historyserver_admin_port}
      http: {setting: yarn-env/historyserver_http_port, web: true, metrics: /prom}
    files:
      yarn-site.xml: {format: xml, config: yarn-site, settings: [resourcemanager, resourcemanagers, log-server]}
      mapred-site.xml: {format: xml, config: mapred-site, settings: [history, historyserver-address]}
    process:
      class: org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer
      heap_mb: '{{.Config "yarn-env/historyserver_heap_mb"}}'
      options: '{{.Config "yarn-env/historyserver_java_options"}}'
    health:
      - {name: the history server takes calls, tcp: '{{.Bind "rpc"}}'}
    hooks:
      prepare:
        title: create its directories in HDFS
        capability: hdfs.directories
        with:
          site: '{{.Record "hdfs" "hdfs-site.xml"}}'
          user: hdfs
          # What users write there gets the group hadoop, through which the server reads it.
          directories: /app-logs:1777:yarn:hadoop /mr-history:755:yarn:hadoop /mr-history/tmp:1777:yarn:hadoop /mr-history/done:770:yarn:hadoop
    alerts:
      down:
        when: down
        severity: warning
        summary: the job history server is down, so clients cannot ask about jobs that have ended
        hint: Read its log with `howdah logs`. It needs HDFS.

record:
  # A job is submitted through the file system.
  core-site.xml: {format: xml, inherit: hdfs/core-site.xml}
  hdfs-site.xml: {format: xml, inherit: hdfs/hdfs-site.xml}
  yarn-site.xml: {format: xml, config: yarn-site, settings: [resourcemanager, resourcemanagers, log-server]}
  mapred-site.xml: {format: xml, config: mapred-site, settings: history}

client:
  programs:
    yarn: &tool {command: [sh, "{{.Dirs.Conf}}/bin/yarn"]}
    mapred: *tool
    hadoop: *tool
  env:
    HADOOP_HOME: "{{.Software.Home}}"
    HADOOP_CONF_DIR: "{{.Dirs.Conf}}"
  files:
    bin/yarn: {template: tool.sh.tmpl, executable: true}
    log4j.properties: {format: properties, config: log4j}

check:
  on: resourcemanager
  title: run a MapReduce job
  run: {command: ["{{.Dirs.Conf}}/check.sh"], timeout_seconds: 900}

ambari:
  components:
    historyserver: {service: MAPREDUCE2}
  lacks:
    YARN_CLIENT: "`howdah run` starts yarn on any machine"
    MAPREDUCE2_CLIENT: "`howdah run` starts mapred on any machine"
    APP_TIMELINE_SERVER: &timeline Howdah runs no timeline service; the history server has MapReduce's jobs
    TIMELINE_READER: *timeline
    YARN_REGISTRY_DNS: &registry Howdah does not run YARN's registry
  keys:
    - {match: [yarn-env/resourcemanager_heapsize], to: yarn-env/resourcemanager_heap_mb, take: megabytes}
    - {match: [yarn-env/nodemanager_heapsize], to: yarn-env/nodemanager_heap_mb, take: megabytes}
    - {match: [mapred-env/jobhistory_heapsize], to: yarn-env/historyserver_heap_mb, take: megabytes}
    - match: [yarn-env/content, yarn-env/yarn_*, mapred-env/*]
      omit: Howdah chooses the account, the directories and the command lines; yarn-env has java_options
    - {match: [yarn-site/yarn.resourcemanager.address*], to: yarn-env/resourcemanager_rpc_port, take: port}
    - {match: [yarn-site/yarn.resourcemanager.scheduler.address*], to: yarn-env/resourcemanager_scheduler_port, take: port}
    - {match: [yarn-site/yarn.resourcemanager.resource-tracker.address*], to: yarn-env/resourcemanager_tracker_port, take: port}
    - {match: [yarn-site/yarn.resourcemanager.admin.address*], to: yarn-env/resourcemanager_admin_port, take: port}
    - {match: [yarn-site/yarn.resourcemanager.webapp.address*], to: yarn-env/resourcemanager_http_port, take: port}
    - {match: [yarn-site/yarn.nodemanager.address], to: yarn-env/nodemanager_rpc_port, take: port}
    - {match: [yarn-site/yarn.nodemanager.localizer.address], to: yarn-env/nodemanager_localizer_port, take: port}
    - {match: [yarn-site/yarn.nodemanager.webapp.address], to: yarn-env/nodemanager_http_port, take: port}
    - {match: [mapred-site/mapreduce.jobhistory.address], to: yarn-env/historyserver_rpc_port, take: port}
    - {match: [mapred-site/mapreduce.jobhistory.admin.address], to: yarn-env/historyserver_admin_port, take: port}
    - {match: [mapred-site/mapreduce.jobhistory.webapp.address], to: yarn-env/historyserver_http_port, take: port}
    - {match: [yarn-site/yarn.nodemanager.local-dirs], data_of: nodemanager}
    - match: [yarn-site/yarn.resourcemanager.hostname.*, yarn-site/yarn.resourcemanager.ha.*]
      omit: Howdah sets up failover wherever there are two ResourceManagers
    - {match: [yarn-site/*https*, mapred-site/*https*], omit: Howdah runs YARN over HTTP}
    - match: [yarn-site/*timeline*, yarn-site/yarn.log.server.web-service.url, yarn-site/*system-metrics*publisher*, yarn-env/apptimelineserver_*, yarn-hbase-*/*]
      omit: *timeline
    - {match: [yarn-site/hadoop.registry.*], omit: *registry}
    - {match: [yarn-site/yarn.resourcemanager.nodes.include-path, yarn-site/manage.include.files], omit: Howdah decommissions NodeManagers itself}
    # These name directories and classes of Ambari's stacks, and daemons or jobs fail without them.
    - match:
        - yarn-site/*application.classpath
        - yarn-site/*=*hdp.version*
        - yarn-site/*=*usr?hdp*
        - yarn-site/*=*usr?bigtop*
        - yarn-site/*=*usr?lib?hadoop*
        - mapred-site/*application.classpath
        - mapred-site/*=*hdp.version*
        - mapred-site/*=*usr?hdp*
        - mapred-site/*=*usr?bigtop*
        - mapred-site/*=*usr?lib?hadoop*
        - mapred-site/mapreduce.application.framework.path
        - yarn-site/yarn.service.*
      omit: it points into another distribution of Hadoop
    - match: ["yarn-site/yarn.nodemanager.aux-services=*,*", yarn-site/yarn.nodemanager.aux-services.*]
      omit: the built-in software has only MapReduce's shuffle
    - match: [yarn-site/yarn.nodemanager.container-executor.class, yarn-site/yarn.nodemanager.linux-container-executor.*, container-executor/*]
      omit: containers run as the NodeManager's account
    - match: [yarn-site/yarn.nodemanager.recovery.*, mapred-site/mapreduce.jobhistory.recovery.*, "mapred-site/yarn.app.mapreduce.am.staging-dir=?user"]
      omit: it needs a directory that only Ambari creates
    - {match: ["yarn-site/*=org.apache.ranger.*", ranger-yarn-*/*], omit: Howdah does not install Ranger}
    - {match: [yarn-log4j/*], omit: the config type log4j takes single keys}
