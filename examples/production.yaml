# yaml-language-server: $schema=../schemas/cluster.schema.json
name: analytics

hosts:
  - {name: m1, rack: /dc1/r1, labels: {role: master}, disks: [/data/1, /data/2]}
  - {name: m2, rack: /dc1/r2, labels: {role: master}, disks: [/data/1, /data/2]}
  - {name: m3, rack: /dc1/r3, labels: {role: master}, disks: [/data/1, /data/2]}
  - name: "w[01-08]"
    rack: /dc1/r1
    labels: {role: worker}
    disks: &four_disks [/data/1, /data/2, /data/3, /data/4]
  - name: "w[09-16]"
    rack: /dc1/r2
    labels: {role: worker}
    disks: *four_disks
  - name: "w[17-24]"
    rack: /dc1/r3
    labels: {role: worker, storage: dense}
    disks: [/data/1, /data/2, /data/3, /data/4, /data/5, /data/6, /data/7, /data/8]

services:
  zookeeper:
    components:
      server: {count: 3, on: {role: master}}

  hdfs:
    # YARN runs from the same installation.
    software:
      version: 3.5.0
      archive: https://archive.apache.org/dist/hadoop/common/hadoop-3.5.0/hadoop-3.5.0.tar.gz
      # A placeholder, which no download matches. Replace the zeros with the digits in
      # the file that Apache publishes beside the archive, hadoop-3.5.0.tar.gz.sha512.
      checksum: sha512:00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
    components:
      namenode: {hosts: [m1, m2]}
      journalnode: {on: {role: master}}
      datanode: {on: {role: worker}}
    config:
      hdfs-env:
        namenode_heap_mb: 8192
      hdfs-site:
        dfs.blocksize: 256m
        dfs.namenode.handler.count: 64
    groups:
      - name: dense
        on: {storage: dense}
        config:
          hdfs-site:
            dfs.datanode.failed.volumes.tolerated: 1

  yarn:
    components:
      resourcemanager: {hosts: [m2, m3]}
      historyserver: {hosts: [m3]}
      nodemanager: {on: {role: worker}}
    config:
      capacity-scheduler:
        yarn.scheduler.capacity.root.queues: default,etl
        yarn.scheduler.capacity.root.default.capacity: 40
        yarn.scheduler.capacity.root.etl.capacity: 60
