schema: 1
name: zookeeper
description: Coordination for distributed programs
user: zookeeper
notices:
  - ZooKeeper does not authenticate its clients. Run it only on a network that you trust.

software:
  name: zookeeper
  default: 3.9.6
  versions:
    3.8.6: {maven: zookeeper-3.8.6.lock}
    3.9.6: {maven: zookeeper-3.9.6.lock}
  expect: ["lib/zookeeper-[0-9]*.jar"]
  observe: {file: "lib/zookeeper-[0-9]*.jar", pattern: '^zookeeper-(.+?)(-tests)?\.jar$'}

java:
  min: 11
  classpath: ["{{.Dirs.Conf}}", "{{.Software.Home}}/lib/*"]
  flags: ["-XX:+ExitOnOutOfMemoryError"]
  options: '{{.Config "zookeeper-env/java_options"}}'

config:
  zookeeper-env:
    properties:
      heap_mb: {type: int, min: 32, default: "{{.Host.MemoryMB | percent 4 | clamp 128 4096}}", description: The server's heap}
      java_options: {type: words, description: More arguments for every JVM}
      server_java_options: {type: words, description: More arguments for the server's JVM}
      logback_xml: {description: 'More elements for logback.xml, such as <logger name="ROOT" level="WARN"/>'}
      client_tls_pem: {description: "The path of a PKCS #8 key and its certificates. With it, the client port takes TLS beside plain text"}
      client_tls_ca: {description: The path of the CA's certificate for client_tls_pem}
      quorum_tls_pem: {description: "The same for the traffic between servers. Stop them all to turn it on or off"}
      quorum_tls_ca: {description: The path of the CA's certificate for quorum_tls_pem}
      quorum_port:
        type: port
        min: 1
        default: 2888
        description: Where followers reach the leader
        warn_on_change: &moves_port each server moves after its restart, so add servers in another apply
      election_port: {type: port, min: 1, default: 3888, description: Where servers elect a leader, warn_on_change: *moves_port}
      super_password: {type: secret, description: 'That of the digest user "super", who alone can change the members and whom no ACL binds'}
  zoo.cfg:
    open: true
    properties:
      clientPort: {type: port, min: 1, default: 2181}
      tickTime: {type: int, min: 1, default: 2000}
      initLimit: {type: int, min: 1, default: 10}
      syncLimit: {type: int, min: 1, default: 5}
      maxClientCnxns: {type: int, default: 200}
      autopurge.snapRetainCount: {type: int, min: 3, default: 10}
      autopurge.purgeInterval: {type: int, default: 1}
      admin.enableServer: {type: bool, default: false}
      4lw.commands.whitelist: {default: "srvr,ruok,mntr"}
    refuse:
      - match: ["*kerberos*", "*keytab*", "quorum.auth.*", "authprovider.*=*saslauthenticationprovider"]
        reason: Howdah does not support Kerberos yet
      - match: ["server.*", "group.*", "weight.*", dynamicconfigfile, peertype, oraclepath]
        reason: the ensemble's members come from components.server
      - match: [skipacl, "digestauthenticationprovider.*"]
        reason: only zookeeper-env/super_password may let a client change the ensemble's members
      - match: [datalogdir]
        reason: the transaction log stays with the snapshots, on the host's first disk
  security.properties:
    open: true

settings:
  client-tls:
    when: '{{ne (.Config "zookeeper-env/client_tls_pem") ""}}'
    hint: it follows from zookeeper-env/client_tls_pem
    values:
      serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory
      client.portUnification: "true"
      ssl.clientAuth: none
      ssl.keyStore.type: PEM
      ssl.keyStore.location: '{{.Config "zookeeper-env/client_tls_pem"}}'
      ssl.trustStore.type: PEM
      ssl.trustStore.location: '{{.Config "zookeeper-env/client_tls_ca"}}'
  quorum-tls:
    when: '{{ne (.Config "zookeeper-env/quorum_tls_pem") ""}}'
    hint: it follows from zookeeper-env/quorum_tls_pem
    values:
      sslQuorum: "true"
      ssl.quorum.keyStore.type: PEM
      ssl.quorum.keyStore.location: '{{.Config "zookeeper-env/quorum_tls_pem"}}'
      ssl.quorum.trustStore.type: PEM
      ssl.quorum.trustStore.location: '{{.Config "zookeeper-env/quorum_tls_ca"}}'
  server:
    hint: it follows from the host's address and its disks or data_dirs
    values:
      dataDir: "{{index .DataPaths 0}}"
      clientPortAddress: "{{.Host.IP}}"
  ensemble:
    hint: servers could not join and leave safely otherwise
    values:
      reconfigEnabled: "true"
      standaloneEnabled: "false"
      # A server whose database is empty then has no vote until it has copied the leader's.
      db.autocreate: "false"

components:
  server:
    count: {min: 1, default: [3, 1], quorum: true}
    ports:
      client: {setting: zoo.cfg/clientPort}
      quorum: {setting: zookeeper-env/quorum_port, internal: true}
      election: {setting: zookeeper-env/election_port, internal: true}
    data: {}
    files:
      zoo.cfg: {format: properties, config: zoo.cfg, settings: [server, ensemble, client-tls, quorum-tls]}
      security.properties: {format: properties, config: security.properties}
      loggers.xml: {text: '<included>{{.Config "zookeeper-env/logback_xml"}}</included>'}
      members:
        text: |-
          # Written by Howdah. Only a server that is not yet a member reads this, to find those that are.
          {{range .Peers "server"}}server.{{.ID}}={{.Endpoint "quorum"}}:{{.Port "election"}}
          {{end}}
        shared: true
        activation: none
      super-password: {text: '{{.Config "zookeeper-env/super_password"}}'}
      logback.xml: {copy: logback.xml}
      init.sh: {copy: init.sh, activation: none}
      start.sh: {copy: start.sh}
      check.sh: {template: check.sh.tmpl, executable: true, activation: none}
    init:
      verb: format
      once: true
      run:
        command:
          - sh
          - "{{.Dirs.Conf}}/init.sh"
          - &data "{{index .DataPaths 0}}"
          - "{{.ID}}"
          - &address '{{.Endpoint "quorum"}}:{{.Port "election"}}'
      join: {command: [sh, "{{.Dirs.Conf}}/init.sh", *data, "{{.ID}}"]}
      evidence: [myid]
    process:
      launcher: [sh, "{{.Dirs.Conf}}/start.sh", *data, "{{.ID}}", *address, &client '{{.Bind "client"}}']
      class: org.apache.zookeeper.server.quorum.QuorumPeerMain
      heap_mb: '{{.Config "zookeeper-env/heap_mb"}}'
      options: '-Djava.security.properties={{quote .Dirs.Conf}}/security.properties {{.Config "zookeeper-env/server_java_options"}}'
    health:
      # ZooKeeper answers srvr whatever 4lw.commands.whitelist says.
      - {name: it serves clients, tcp: *client, send: srvr, expect: "Mode: (leader|follower)"}
    role: {tcp: *client, send: srvr, match: 'Mode: (\S+)', leaders: [leader]}
    hooks:
      join:
        title: join the ensemble
        capability: zookeeper.join
        with: {server: *client, password: &password '{{.Config "zookeeper-env/super_password"}}', id: "{{.ID}}", address: *address}
      leave:
        title: leave the ensemble
        capability: zookeeper.leave
        with: {server: *client, password: *password}
    alerts:
      down:
        when: down
        severity: warning
        summary: a ZooKeeper server does not serve clients
        hint: Read its log with `howdah logs`. A server also stops serving while most of the others are down.
      quorum_at_risk:
        when: quorum_at_risk
        severity: critical
        summary: ZooKeeper has lost its quorum, or would with one more server
        hint: Bring back the servers that are down, or replace their hosts.
      no_leader:
        when: no_leader
        severity: critical
        summary: ZooKeeper has no leader, and serves nobody
        hint: Most of its servers must run, and reach each other's quorum and election ports.
      disk_used:
        when: disk_used
        above: "85"
        severity: warning
        summary: ZooKeeper's disk is {value}% full
        hint: Free some space, or lower zoo.cfg/autopurge.snapRetainCount. A server stops when it cannot write its log.

record:
  ZOOKEEPER:
    text: '{{.Endpoints "server" "client" | join ","}}/'
  ZOOKEEPER_HOSTS:
    text: '{{.Addresses "server" | join ","}}'
  ZOOKEEPER_PORT:
    text: '{{(.First "server").Port "client"}}'
  ZOOKEEPER_CHROOT:
    text: /

client:
  programs:
    zkCli:
      class: org.apache.zookeeper.ZooKeeperMain
      options: -Dhowdah.log.level=ERROR
      args: [-server, '{{.Own "ZOOKEEPER"}}']
  files:
    logback.xml: {copy: logback.xml}

check:
  on: server
  title: write and read a znode
  run: {command: ["{{.Dirs.Conf}}/check.sh"], timeout_seconds: 120}

ambari:
  components:
    server: {name: ZOOKEEPER_SERVER}
  lacks:
    ZOOKEEPER_CLIENT: "`howdah run` starts zkCli on any machine"
  keys:
    - {match: [zookeeper-env/zk_server_heapsize], to: zookeeper-env/heap_mb, take: megabytes}
    - {match: [zoo.cfg/datadir], data_of: server}
    - match: [zookeeper-env/content, zookeeper-env/zk_*]
      omit: Howdah chooses the account, the directories and the command line; zookeeper-env has java_options
    - {match: [zookeeper-env/super_password], omit: it is generated}
    - {match: [zookeeper-log4j/*], omit: zookeeper-env/logback_xml adds loggers}
    - {match: ["zoo.cfg/admin.serverport", "zoo.cfg/admin.enableserver=true"], omit: ZooKeeper's admin server stays off}
