schema: 1
name: hdfs
description: Hadoop's distributed file system
user: hdfs
notices:
  - Hadoop itself is unauthenticated, so whoever can reach its ports can act as any user. Run it only on a network that you trust.

software:
  name: hadoop
  default: 3.5.0
  versions:
    3.4.3: {maven: hadoop-3.4.3.lock}
    3.5.0: {maven: hadoop-3.5.0.lock}
  expect: [share/hadoop/common/lib/*.jar, share/hadoop/hdfs/webapps/hdfs]
  observe:
    # Where Apache's archive has the jar, and where the Maven lock puts it.
    file: ["share/hadoop/hdfs/hadoop-hdfs-[0-9]*.jar", "share/hadoop/common/lib/hadoop-hdfs-[0-9]*.jar"]
    pattern: '^hadoop-hdfs-(.+?)(-tests)?\.jar$'

java:
  min: 17
  classpath:
    - "{{.Dirs.Conf}}"
    - "{{.Software.Home}}/share/hadoop/common/lib/*"
    - "{{.Software.Home}}/share/hadoop/common/*"
    - "{{.Software.Home}}/share/hadoop/hdfs"
    - "{{.Software.Home}}/share/hadoop/hdfs/lib/*"
    - "{{.Software.Home}}/share/hadoop/hdfs/*"
  flags:
    - -XX:+ExitOnOutOfMemoryError
    - -Djava.net.preferIPv4Stack=true
    - "-Djava.security.properties={{.Dirs.Conf}}/security.properties"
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
  options: '{{.Config "hdfs-env/java_options"}}'

uses:
  zookeeper: {optional: true, auto: true, claim: znode}

config:
  hdfs-env:
    properties:
      namenode_heap_mb: {type: int, min: 64, default: "{{.Host.MemoryMB | percent 15 | clamp 256 31744}}"}
      datanode_heap_mb: {type: int, min: 64, default: "{{.Host.MemoryMB | percent 5 | clamp 192 4096}}"}
      journalnode_heap_mb: {type: int, min: 64, default: "{{.Host.MemoryMB | percent 2 | clamp 128 1024}}"}
      zkfc_heap_mb: {type: int, min: 32, default: "{{.Host.MemoryMB | percent 1 | clamp 96 512}}"}
      java_options: {type: words, description: More arguments for every JVM}
      namenode_java_options: {type: words}
      datanode_java_options: {type: words}
      journalnode_java_options: {type: words}
      zkfc_java_options: {type: words}
      namenode_rpc_port:
        type: port
        min: 1
        default: 8020
        warn_on_change: two NameNodes cannot change it in turns; stop HDFS, apply, run RESET_ELECTION, and start HDFS
      namenode_http_port: {type: port, min: 1, default: 9870}
      datanode_data_port: {type: port, min: 1, default: 9866}
      datanode_ipc_port: {type: port, min: 1, default: 9867}
      datanode_http_port: {type: port, min: 1, default: 9864}
      journalnode_rpc_port:
        type: port
        min: 1
        default: 8485
        warn_on_change: the NameNodes lose their JournalNodes if these change it in turns; stop HDFS before you apply
      journalnode_http_port: {type: port, min: 1, default: 8480}
      zkfc_rpc_port: {type: port, min: 1, default: 8019}
      final_slash: {type: bool, default: false, description: "Ends fs.defaultFS in a slash, as records on Kubernetes do"}
  core-site:
    open: true
    properties:
      fs.trash.interval: {type: int, default: 1440, description: Minutes for which deleted files can be recovered}
      # These need not be accounts on any host, and looking them up there logs errors.
      hadoop.user.group.static.mapping.overrides: {default: "dr.who=;hdfs=hadoop;yarn=hadoop"}
      # Before it takes over, a controller waits this long, twice, for a NameNode whose host is gone.
      ipc.client.connect.timeout: {type: int, min: 1, default: '{{if eq .Component "zkfc"}}3000{{else}}20000{{end}}'}
      net.topology.script.file.name: {description: "A topology script of your own, which must lie at this path on every master and NodeManager"}
      net.topology.script.number.args: {type: int, min: 1}
    refuse:
      - &kerberos
        match: ["*kerberos*", "*keytab*", "*=kerberos"]
        reason: Howdah does not support Kerberos yet, and Hadoop runs unauthenticated
      - match: [fs.default.name]
        reason: the file system is named after the cluster
      - match: ["net.topology.table.*"]
        reason: Hadoop would ignore it; `howdah racks import` takes the table in
  hdfs-site:
    open: true
    not_for_clients: ["dfs.namenode.*", "dfs.datanode.*"]
    properties:
      dfs.replication: {type: int, min: 1, default: '{{len (.Peers "datanode") | clamp 1 3}}'}
      dfs.blocksize: {type: size}
      dfs.permissions.enabled: {type: bool}
      dfs.namenode.name.dir.restore: {type: bool, for: namenode}
      dfs.namenode.handler.count: {type: int, min: 1, for: namenode}
      dfs.namenode.safemode.extension: {type: int, for: namenode}
      # Hadoop would turn away a DataNode whose IP has no name. Racks do not depend on one.
      dfs.namenode.datanode.registration.ip-hostname-check: {type: bool, for: namenode, default: false}
      # A NameNode that starts on an old image would have newer blocks deleted. This leaves time to notice.
      dfs.namenode.startup.delay.block.deletion.sec: {type: int, for: namenode, default: 3600}
      # These keep clients away from a rack that is cut off, ten minutes before its DataNodes count as dead.
      dfs.namenode.avoid.read.stale.datanode: {type: bool, for: namenode, default: true}
      dfs.namenode.avoid.write.stale.datanode: {type: bool, for: namenode, default: true}
      # A copy that was sent to a restarting DataNode is lost, and the next rack's turn waits until it is sent again.
      dfs.namenode.reconstruction.pending.timeout-sec: {type: int, min: 1, for: namenode, default: 60}
      dfs.ha.tail-edits.period: {for: namenode, default: 10s, description: How often the standby reads the edits that are complete}
      dfs.journalnode.sync.interval: {type: int, min: 1, for: journalnode, default: 10000, description: How often it fetches the edits that it has missed}
      # No fencing is needed for safety, as JournalNodes take edits from only one NameNode.
      dfs.ha.fencing.methods: {for: [namenode, zkfc], default: shell(true)}
      dfs.datanode.socket.write.timeout: {type: int, description: Clients read it too}
      dfs.datanode.du.reserved: {type: size, for: datanode}
      dfs.datanode.failed.volumes.tolerated: {type: int, min: -1, for: datanode}
      dfs.datanode.max.transfer.threads: {type: int, min: 1, for: datanode}
    refuse:
      - *kerberos
      - match: ["dfs.namenode.rpc-address*", "dfs.namenode.http-address*"]
        reason: choose the host under components, and the port in hdfs-env
      - match: ["dfs.namenode.name.dir.*", "dfs.namenode.edits.dir*", dfs.name.dir, dfs.name.edits.dir, dfs.data.dir]
        reason: choose where data lies with the host's disks or data_dirs
      - match: ["dfs.namenode.shared.edits.dir*", "dfs.ha.automatic-failover.enabled*"]
        reason: for a second NameNode, give components.namenode a count of 2
      - match: [dfs.http.policy=https_only, dfs.webhdfs.enabled=false]
        reason: Howdah checks and prepares HDFS over HTTP
  hadoop-policy:
    open: true
  security.properties:
    open: true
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
      log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit: {default: WARN, description: INFO logs every call}

settings:
  filesystem:
    hint: the file system is named after the cluster
    values:
      fs.defaultFS: 'hdfs://{{.Cluster}}{{if eq (.Config "hdfs-env/final_slash") "true"}}/{{end}}'
  # The nameservice is logical even with one NameNode, so that a second never changes fs.defaultFS.
  nameservice:
    hint: the file system is named after the cluster
    values:
      dfs.nameservices: "{{.Cluster}}"
      "dfs.ha.namenodes.{{.Cluster}}": '{{range $i, $node := .Peers "namenode"}}{{if $i}},{{end}}{{$node.Called "nn"}}{{end}}'
      "dfs.client.failover.proxy.provider.{{.Cluster}}": org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider
  namenodes:
    each: namenode
    values:
      'dfs.namenode.rpc-address.{{.Cluster}}.{{.Called "nn"}}': '{{.Endpoint "rpc"}}'
      'dfs.namenode.http-address.{{.Cluster}}.{{.Called "nn"}}': '{{.Endpoint "http"}}'
  journals:
    when: &several '{{.Several "namenode"}}'
    values:
      dfs.namenode.shared.edits.dir: 'qjournal://{{.Endpoints "journalnode" "rpc" | join ";"}}/{{.Cluster}}'
  failover:
    when: *several
    each: zkfc
    hint: the port is in hdfs-env
    values:
      dfs.ha.automatic-failover.enabled: "true"
      'dfs.ha.zkfc.port.{{.Cluster}}.{{.Called "nn"}}': '{{.Port "rpc"}}'
  election:
    hint: name the ZooKeeper under uses
    values:
      ha.zookeeper.quorum: '{{.Record "zookeeper" "ZOOKEEPER"}}'
  workers:
    hint: Howdah decommissions DataNodes and puts them in maintenance; dfs.hosts and dfs.hosts.exclude work as usual
    values:
      dfs.namenode.hosts.provider.classname: dev.howdah.hadoop.WorkerStates
      howdah.workers.file: "{{.Dirs.Conf}}/workers"
  metrics:
    hint: every daemon serves /prom
    values:
      hadoop.prometheus.endpoint.enabled: "true"
  racks:
    when: '{{not (.Config "core-site/net.topology.script.file.name")}}'
    hint: give each host its rack under hosts, or set net.topology.script.file.name
    values:
      net.topology.node.switch.mapping.impl: dev.howdah.hadoop.RackMapping
      howdah.racks.file: "{{.Dirs.Conf}}/racks.map"
  scratch:
    hint: each daemon has a scratch directory below the agent's
    values:
      hadoop.tmp.dir: "{{.Dirs.Work}}"
  namenode-address:
    hint: it follows from the agent's address
    values:
      dfs.nameservice.id: "{{.Cluster}}"
      dfs.ha.namenode.id: &called '{{.Called "nn"}}'
      dfs.namenode.rpc-bind-host: "{{.Host.IP}}"
      dfs.namenode.http-bind-host: "{{.Host.IP}}"
  namenode-data:
    hint: choose where data lies with the host's disks or data_dirs
    values:
      dfs.namenode.name.dir: '{{join "," .DataURIs}}'
  datanode-address:
    hint: the address is the agent's, and the ports are in hdfs-env
    values:
      dfs.datanode.hostname: "{{.Host.Address}}"
      dfs.datanode.address: '{{.Bind "data"}}'
      dfs.datanode.ipc.address: '{{.Bind "ipc"}}'
      dfs.datanode.http.address: '{{.Bind "http"}}'
  datanode-data:
    hint: choose where data lies with the host's disks or data_dirs
    values:
      dfs.datanode.data.dir: '{{join "," .DataPaths}}'
  journalnode:
    hint: it follows from the agent's address, the ports in hdfs-env, and the host's disks or data_dirs
    values:
      dfs.journalnode.rpc-address: '{{.Bind "rpc"}}'
      dfs.journalnode.http-address: '{{.Endpoint "http"}}'
      dfs.journalnode.http-bind-host: "{{.Host.IP}}"
      dfs.journalnode.edits.dir: "{{index .DataPaths 0}}"

env:
  # The superuser is hdfs, whichever account runs the daemons.
  HADOOP_USER_NAME: hdfs
  HADOOP_HOME: "{{.Software.Home}}"
  MALLOC_ARENA_MAX: 4

files:
  log4j.properties: {format: properties, config: log4j}
  hadoop-policy.xml: {format: xml, config: hadoop-policy}
  security.properties: {format: properties, config: security.properties}
  bin/hdfs: {template: tool.sh.tmpl, executable: true, activation: none}

components:
  namenode:
    count: {min: 1, max: 2, default: 1}
    several_use: zookeeper
    after: journalnode
    ports:
      rpc: {setting: hdfs-env/namenode_rpc_port}
      http: {setting: hdfs-env/namenode_http_port, web: true, metrics: /prom}
    data: {every_disk: true}
    env:
      # Hadoop's tree takes nodes of one depth only, so a new depth needs a restart.
      HOWDAH_RACK_DEPTH: "{{.Racks.Depth}}"
      # So does any move, where Hadoop caches the answers of a script.
      HOWDAH_RACK_MOVES: '{{if .Config "core-site/net.topology.script.file.name"}}{{.RackMoves}}{{end}}'
    files:
      core-site.xml: {format: xml, config: core-site, settings: [filesystem, scratch, metrics, racks]}
      hdfs-site.xml:
        {format: xml, config: hdfs-site, settings: [nameservice, namenodes, journals, failover, workers, namenode-address, namenode-data]}
      racks.map: {text: "{{.Racks}}", shared: true, activation: none}
      workers:
        text: |-
          {{range .Former "datanode"}}{{.Address}} leaving
          {{end}}{{range .Peers "datanode"}}{{if .Maintenance}}{{.Host.Address}} resting
          {{end}}{{end}}
        shared: true
        activation: reload
      dev/howdah/hadoop/RackMapping.class: {copy: RackMapping.class}
      dev/howdah/hadoop/WorkerStates.class: {copy: WorkerStates.class}
      dev/howdah/hadoop/Journals.class: &journals {copy: Journals.class, activation: none}
      check.sh: {copy: check.sh, executable: true, activation: none}
      ha.sh: &ha {copy: ha.sh, executable: true, activation: none}
      admin.sh: {copy: admin.sh, executable: true, activation: none}
      find-script.sh: {copy: find-script.sh, executable: true, activation: none}
    validate: {command: ["{{.Dirs.Staged}}/find-script.sh", '{{.Config "core-site/net.topology.script.file.name"}}']}
    init:
      verb: format
      once: true
      run:
        launcher: [&ha_script "{{.Dirs.Conf}}/ha.sh", format, *several]
        class: &namenode org.apache.hadoop.hdfs.server.namenode.NameNode
        heap_mb: &heap '{{.Config "hdfs-env/namenode_heap_mb"}}'
      # That check fails on JournalNodes that have crashed since the last checkpoint. A real gap keeps the NameNode from starting.
      join: {class: *namenode, heap_mb: *heap, args: [-bootstrapStandby, -nonInteractive, -skipSharedEditsCheck], timeout_seconds: 3600}
      evidence: [current/VERSION, current/fsimage_*.md5]
    process:
      class: *namenode
      heap_mb: *heap
      options: '{{.Config "hdfs-env/namenode_java_options"}}'
      # Replaying a long edit log takes a while.
      timeout_seconds: 1800
    upgrade_args: [-rollingUpgrade, started]
    stop_seconds: 60
    reload: {command: [&hdfs "{{.Dirs.Conf}}/bin/hdfs", dfsadmin, -fs, 'hdfs://{{.Bind "rpc"}}', -refreshNodes]}
    health:
      - name: the NameNode has loaded the file system
        http: &state 'http://{{.Bind "http"}}/jmx?qry=Hadoop:service=NameNode,name=NameNodeStatus'
        expect: '"State"\s*:\s*"(active|standby)"'
    role: {http: *state, match: '"State"\s*:\s*"(\w+)"', leaders: [active]}
    setup:
      - run: {command: [*ha_script, converted]}
    hooks:
      convert:
        title: copy its edits to the JournalNodes
        run: {launcher: [*ha_script, convert], class: *namenode, heap_mb: *heap, timeout_seconds: 3600}
      handover:
        title: fail over to the standby
        run: {command: [*ha_script, hand-over, *called, '{{$own := .ID}}{{range .Peers "namenode"}}{{if ne .ID $own}}{{.Called "nn"}}{{end}}{{end}}']}
      may_stop: {title: ask whether the other can take over, in: zkfc, capability: hdfs.may-stop-namenode}
      ready:
        title: wait until HDFS takes writes
        capability: hdfs.ready
        with: {user: hdfs, directories: "/tmp:1777 /user:755 /user/hdfs:755"}
      begin_upgrade:
        title: prepare the rolling upgrade
        run: {command: [&admin "{{.Dirs.Conf}}/admin.sh", begin-upgrade, *several], timeout_seconds: 7200}
      finalize_upgrade:
        title: finalize the rolling upgrade
        run: {command: [*hdfs, dfsadmin, -rollingUpgrade, finalize]}
    alerts:
      down:
        when: down
        severity: warning
        summary: a NameNode is down
        hint: Read its log with `howdah logs`. Until it is back, HDFS survives no further failure of a NameNode.
      no_active:
        when: no_leader
        severity: critical
        summary: no NameNode is active, so HDFS serves nobody
        hint: A standby takes over only with its zkfc, ZooKeeper and most JournalNodes up.
      missing_blocks:
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=NameNode,name=FSNamesystem::MissingBlocks'
        match: '"MissingBlocks"\s*:\s*(\d+)'
        leader_only: true
        severity: critical
        summary: "blocks without a replica that can be read: {value}"
        hint: Bring back the DataNodes that are down. `hdfs fsck / -list-corruptfileblocks` names the files.
      safe_mode:
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=NameNode,name=FSNamesystemState::FSState'
        match: '"FSState"\s*:\s*"safeMode"'
        leader_only: true
        outage: true
        severity: critical
        summary: HDFS is in safe mode, and takes no writes
        hint: The NameNode's page says why. After a start it waits for the DataNodes to report their blocks.
      capacity:
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=NameNode,name=NameNodeInfo::PercentUsed'
        match: '"PercentUsed"\s*:\s*(\d+)\.\d*\s'
        above: "80"
        leader_only: true
        severity: warning
        summary: HDFS is {value}% full
        hint: Delete files and empty the trash, or add DataNodes.
      no_checkpoint:
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=NameNode,name=FSNamesystem::TransactionsSinceLastCheckpoint'
        match: '"TransactionsSinceLastCheckpoint"\s*:\s*(\d+)'
        above: "5000000"
        leader_only: true
        severity: warning
        summary: the NameNode would have to replay {value} edits at its next start
        hint: A standby makes checkpoints by itself. Without one, run the command CHECKPOINT.
      disk_used: &disk
        when: disk_used
        above: "90"
        severity: warning
        summary: a disk of HDFS is {value}% full
        hint: Free some space. If other DataNodes have room, the command BALANCE moves blocks there.

  journalnode:
    count: {min: 3, default: 3, quorum: true, with_several: namenode}
    ports:
      rpc: {setting: hdfs-env/journalnode_rpc_port}
      http: {setting: hdfs-env/journalnode_http_port, web: true, metrics: /prom}
    data: {}
    files:
      core-site.xml: {format: xml, config: core-site, settings: [filesystem, scratch, metrics]}
      hdfs-site.xml: {format: xml, config: hdfs-site, settings: journalnode, include: peers.xml}
      # Restarting for a new peer would cost the majority while the old one is gone.
      peers.xml: {format: xml, settings: [nameservice, namenodes, journals], shared: true, activation: none}
      dev/howdah/hadoop/Journals.class: *journals
    process:
      class: org.apache.hadoop.hdfs.qjournal.server.JournalNode
      heap_mb: '{{.Config "hdfs-env/journalnode_heap_mb"}}'
      options: '{{.Config "hdfs-env/journalnode_java_options"}}'
    health:
      - {name: the JournalNode answers, tcp: '{{.Bind "rpc"}}'}
    setup:
      - run: {command: [*hdfs, dev.howdah.hadoop.Journals, rejoin, '{{.Bind "rpc"}}', "{{index .DataPaths 0}}"]}
    hooks:
      may_stop: {title: ask whether the others have every edit, in: namenode, capability: hdfs.may-stop-journalnode, with: {journal: "{{.Cluster}}"}}
    alerts:
      down:
        when: down
        severity: warning
        summary: a JournalNode is down
        hint: Read its log with `howdah logs`.
      quorum_at_risk:
        when: quorum_at_risk
        severity: critical
        summary: the JournalNodes have lost their quorum, or would with one more, and the active NameNode stops without it
        hint: Bring back those that are down, or replace their hosts.
      unformatted:
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=JournalNode,name=JournalNodeInfo::JournalsStatus'
        match: 'Formatted\W+false'
        severity: critical
        summary: a JournalNode has lost its data, and takes no edits
        hint: Check its disk. Then restart it with `howdah restart`. If no NameNode is active, stop HDFS first, and copy in another JournalNode's data.
      disk_used: *disk

  zkfc:
    beside: namenode
    count: {with_several: namenode}
    after: zookeeper
    ports:
      rpc: {setting: hdfs-env/zkfc_rpc_port}
    files:
      core-site.xml: {format: xml, config: core-site, settings: [filesystem, scratch, election]}
      hdfs-site.xml: {format: xml, config: hdfs-site, settings: [nameservice, namenodes, failover, namenode-address]}
      ha.sh: *ha
    process:
      launcher: [*ha_script, control]
      class: &zkfc org.apache.hadoop.hdfs.tools.DFSZKFailoverController
      heap_mb: '{{.Config "hdfs-env/zkfc_heap_mb"}}'
      options: '{{.Config "hdfs-env/zkfc_java_options"}}'
    health:
      - {name: the failover controller answers, tcp: '{{.Bind "rpc"}}'}
    alerts:
      down:
        when: down
        severity: warning
        summary: a failover controller is down, so its NameNode cannot become active
        hint: Read its log with `howdah logs`. It needs ZooKeeper.

  datanode:
    count: {min: 1}
    after: namenode
    roll_by_rack: true
    after_growth: BALANCE
    ports:
      data: {setting: hdfs-env/datanode_data_port}
      ipc: {setting: hdfs-env/datanode_ipc_port}
      http: {setting: hdfs-env/datanode_http_port, web: true, metrics: /prom}
    data: {every_disk: true}
    env:
      # The NameNode asks for a DataNode's rack when it registers, so a move needs a restart.
      HOWDAH_RACK: '{{if not (.Config "core-site/net.topology.script.file.name")}}{{.Host.Rack}}{{end}}'
    files:
      core-site.xml: {format: xml, config: core-site, settings: [filesystem, scratch, metrics]}
      hdfs-site.xml: {format: xml, config: hdfs-site, settings: [datanode-address, datanode-data], include: namenodes.xml}
      namenodes.xml: {format: xml, settings: [nameservice, namenodes], shared: true, activation: reload}
    process:
      class: org.apache.hadoop.hdfs.server.datanode.DataNode
      heap_mb: '{{.Config "hdfs-env/datanode_heap_mb"}}'
      options: '{{.Config "hdfs-env/datanode_java_options"}}'
      timeout_seconds: 600
    reload: {command: [*hdfs, dfsadmin, -refreshNamenodes, '{{.Bind "ipc"}}']}
    health:
      # Asked any sooner, the second question fills the log with stack traces.
      - name: the DataNode has reached the NameNode
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=DataNode,name=DataNodeInfo::ClusterId'
        expect: '"ClusterId"\s*:\s*"'
      - name: the DataNode has registered with the NameNode
        http: 'http://{{.Bind "http"}}/jmx?get=Hadoop:service=DataNode,name=DataNodeInfo::BPServiceActorInfo'
        expect: 'ActorState\W+RUNNING'
    hooks:
      may_stop: {title: ask whether every block keeps a replica, in: namenode, capability: hdfs.may-stop-datanodes, with: {user: hdfs}}
      may_leave:
        title: ask whether the others can take its blocks
        in: namenode
        capability: hdfs.may-decommission
        with: {user: hdfs, replication: '{{.Config "hdfs-site/dfs.replication"}}'}
      leave: {title: decommission, in: namenode, capability: hdfs.decommission, with: {user: hdfs}}
      rest: {title: enter HDFS's maintenance state, in: namenode, capability: hdfs.enter-maintenance}
      survey: {title: ask the NameNodes about racks, in: namenode, capability: hdfs.survey, with: {user: hdfs}}
      preview_move: {title: ask which blocks would be on too few racks, in: namenode, capability: hdfs.preview-move, with: {user: hdfs}}
      confirm_move: {title: confirm the rack on every NameNode, in: namenode, capability: hdfs.confirm-racks}
      repair: {title: repair the placement of blocks, in: namenode, capability: hdfs.repair-placement, with: {user: hdfs}}
    alerts:
      down:
        when: down
        severity: warning
        summary: a DataNode is down
        hint: Read its log with `howdah logs`. After about ten minutes, HDFS copies its blocks elsewhere.
      disk_used: *disk

commands:
  BALANCE:
    on: namenode
    anywhere: true
    title: spread the blocks evenly over the DataNodes
    parameters:
      threshold: {description: "By how many percentage points a DataNode's use may differ from the average: 10 unless given"}
    run: {command: [*admin, balance], timeout_seconds: 1209600}
  CHECKPOINT:
    on: namenode
    anywhere: true
    title: save the file system's image, during which HDFS takes no writes
    run: {command: [*admin, checkpoint], timeout_seconds: 3600}
  RESET_ELECTION:
    on: zkfc
    anywhere: true
    title: have ZooKeeper forget which NameNode was last active
    confirm: A NameNode that still runs as the active one is not told to stand down. Stop HDFS first.
    run: {class: *zkfc, args: [-formatZK, -force]}

record:
  core-site.xml: {format: xml, config: core-site, settings: filesystem}
  hdfs-site.xml: {format: xml, config: hdfs-site, settings: [nameservice, namenodes, failover]}

client:
  programs:
    hdfs: &tool {command: [sh, "{{.Dirs.Conf}}/bin/hdfs"]}
    hadoop: *tool
  env:
    HADOOP_HOME: "{{.Software.Home}}"
    HADOOP_CONF_DIR: "{{.Dirs.Conf}}"
  files:
    bin/hdfs: {template: tool.sh.tmpl, executable: true}
    log4j.properties: {format: properties, config: log4j}

check:
  on: namenode
  title: write and read a file
  run: {command: ["{{.Dirs.Conf}}/check.sh"], timeout_seconds: 600}

ambari:
  lacks:
    SECONDARY_NAMENODE: a second NameNode makes checkpoints, and without one the command CHECKPOINT does
    HDFS_CLIENT: "`howdah run` starts hdfs on any machine"
    NFS_GATEWAY: Howdah does not run the NFS gateway
    ROUTER: Howdah does not federate NameNodes
  keys:
    - {match: [hadoop-env/namenode_heapsize], to: hdfs-env/namenode_heap_mb, take: megabytes}
    - {match: [hadoop-env/dtnode_heapsize], to: hdfs-env/datanode_heap_mb, take: megabytes}
    - {match: [hadoop-env/hadoop_heapsize], to: hdfs-env/journalnode_heap_mb, take: megabytes}
    - {match: [hadoop-env/*], omit: "Howdah chooses the account, the directories and the command lines; hdfs-env has java_options"}
    - {match: [hdfs-site/dfs.namenode.rpc-address*], to: hdfs-env/namenode_rpc_port, take: port}
    - {match: [hdfs-site/dfs.namenode.http-address*], to: hdfs-env/namenode_http_port, take: port}
    - {match: [hdfs-site/dfs.datanode.address], to: hdfs-env/datanode_data_port, take: port}
    - {match: [hdfs-site/dfs.datanode.ipc.address], to: hdfs-env/datanode_ipc_port, take: port}
    - {match: [hdfs-site/dfs.datanode.http.address], to: hdfs-env/datanode_http_port, take: port}
    - {match: [hdfs-site/dfs.journalnode.rpc-address], to: hdfs-env/journalnode_rpc_port, take: port}
    - {match: [hdfs-site/dfs.journalnode.http-address], to: hdfs-env/journalnode_http_port, take: port}
    - {match: [hdfs-site/dfs.ha.zkfc.port*], to: hdfs-env/zkfc_rpc_port, take: port}
    - {match: [hdfs-site/dfs.namenode.name.dir], data_of: namenode}
    - {match: [hdfs-site/dfs.datanode.data.dir], data_of: datanode}
    - {match: [hdfs-site/dfs.journalnode.edits.dir], data_of: journalnode}
    - match: [hdfs-site/dfs.internal.nameservices, hdfs-site/dfs.ha.namenodes.*, hdfs-site/dfs.client.failover.proxy.provider.*]
      omit: the file system is named after the cluster
    - match: [hdfs-site/dfs.namenode.shared.edits.dir*, hdfs-site/dfs.ha.automatic-failover.enabled*, core-site/ha.zookeeper.parent-znode]
      omit: Howdah sets up failover wherever there are two NameNodes
    - {match: [hdfs-site/dfs.namenode.servicerpc-address*, hdfs-site/dfs.namenode.lifeline.*], omit: a NameNode has one RPC port}
    - {match: [hdfs-site/dfs.*https*, ssl-client/*, ssl-server/*], omit: Howdah runs HDFS over HTTP}
    - {match: [hdfs-site/dfs.*secondary*, hdfs-site/dfs.namenode.checkpoint.*dir], omit: there is no secondary NameNode}
    - {match: [hdfs-site/nfs.*], omit: Howdah does not run the NFS gateway}
    # These name files that only Ambari writes, and the daemons fail without them.
    - {match: [hdfs-site/dfs.hosts, hdfs-site/dfs.hosts.exclude, hdfs-site/manage.include.files], omit: Howdah decommissions DataNodes itself}
    - {match: ["core-site/net.topology.script.file.name=*topology_script.py"], omit: Howdah tells Hadoop each host's rack itself}
    - match: [hdfs-site/dfs.client.read.shortcircuit*, hdfs-site/dfs.domain.socket.path]
      omit: short-circuit reads need Hadoop's native library, which the built-in software lacks
    - {match: ["hdfs-site/*=org.apache.ranger.*", ranger-hdfs-*/*], omit: Howdah does not install Ranger}
    - {match: ["core-site/io.compression.codec*=*com.hadoop.compression*"], omit: Hadoop's own software has no LZO}
    - {match: [hdfs-log4j/*], omit: the config type log4j takes single keys}
    - {match: [hadoop-metrics2.properties/*], omit: every daemon serves /prom}
