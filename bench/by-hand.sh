#!/usr/bin/env bash
# Starts the demo's twelve daemons without Howdah, as a careful operator would script it:
# the same software, heaps and start order, with everything else in parallel.
# It is the baseline of `make bench`.
#
#   by-hand.sh start DIR HADOOP_HOME ZOOKEEPER_HOME NET   returns once all are healthy
#   by-hand.sh stop DIR
#
# NET is the first three parts of a loopback address, such as 127.9.9.
set -euo pipefail

action=$1 dir=$2
if [ "$action" = stop ]; then
  mapfile -t pids <"$dir/pids"
  kill -KILL "${pids[@]}" 2>/dev/null || true
  exit
fi

hadoop=$3 zookeeper=$4 net=$5
master=$net.10
rack_classes=$(cd "$(dirname "$0")/../packs/shared/java/classes" && pwd)
JAVA_HOME=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}
export JAVA_HOME HADOOP_COMMON_HOME=$hadoop HADOOP_MAPRED_HOME=$hadoop MALLOC_ARENA_MAX=4
flags=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true "-Djdk.net.hosts.file=$dir/hosts")
for package in java.io java.lang java.lang.reflect java.math java.net java.text java.util \
  java.util.concurrent java.util.zip sun.security.util sun.security.x509; do
  flags+=("--add-opens=java.base/$package=ALL-UNNAMED")
done

mkdir -p "$dir"
printf '%s\n' '127.0.0.1 localhost' "$master $master $(hostname)" >"$dir/hosts"
printf '%s\n' "$master /r1" "$net.11 /r1" "$net.12 /r1" "$net.13 /r2" "$net.14 /r2" >"$dir/racks.map"

# site FILE KEY=VALUE...
site() {
  local file=$1 pair
  shift
  {
    echo '<configuration>'
    for pair; do echo "<property><name>${pair%%=*}</name><value>${pair#*=}</value></property>"; done
    echo '</configuration>'
  } >"$file"
}

# configure NAME NUMBER MAPPING-CLASS
configure() {
  local home=$dir/$1 ip=$net.$2 conf=$dir/$1/conf
  mkdir -p "$conf"
  cp -r "$rack_classes/." "$conf"
  printf '%s\n' log4j.rootLogger=INFO,out log4j.appender.out=org.apache.log4j.ConsoleAppender \
    log4j.appender.out.layout=org.apache.log4j.PatternLayout \
    'log4j.appender.out.layout.ConversionPattern=%d %p %c: %m%n' >"$conf/log4j.properties"
  site "$conf/core-site.xml" fs.defaultFS=hdfs://byhand "hadoop.tmp.dir=$home/tmp" \
    "net.topology.node.switch.mapping.impl=dev.howdah.hadoop.$3" "howdah.racks.file=$dir/racks.map" \
    hadoop.prometheus.endpoint.enabled=true
  site "$conf/hdfs-site.xml" dfs.nameservices=byhand dfs.ha.namenodes.byhand=nn1 \
    "dfs.namenode.rpc-address.byhand.nn1=$master:8020" "dfs.namenode.http-address.byhand.nn1=$master:9870" \
    dfs.client.failover.proxy.provider.byhand=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider \
    "dfs.namenode.name.dir=file://$home/name" "dfs.datanode.data.dir=file://$home/data" \
    "dfs.datanode.hostname=$ip" "dfs.datanode.address=$ip:$((19855 + $2))" \
    "dfs.datanode.ipc.address=$ip:9867" "dfs.datanode.http.address=$ip:9864" \
    dfs.client.use.datanode.hostname=true dfs.datanode.use.datanode.hostname=true \
    dfs.namenode.datanode.registration.ip-hostname-check=false
  site "$conf/yarn-site.xml" "yarn.resourcemanager.hostname=$master" "yarn.nodemanager.hostname=$ip" \
    "yarn.nodemanager.address=$ip:8041" "yarn.nodemanager.local-dirs=$home/local" \
    "yarn.nodemanager.log-dirs=$home/logs" yarn.nodemanager.resource.memory-mb=1024 \
    yarn.nodemanager.aux-services=mapreduce_shuffle yarn.log-aggregation-enable=true \
    yarn.resourcemanager.recovery.enabled=true "yarn.resourcemanager.zk-address=$master:2181" \
    yarn.resourcemanager.store.class=org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore \
    yarn.nodemanager.vmem-check-enabled=false yarn.scheduler.minimum-allocation-mb=256 \
    yarn.nodemanager.env-whitelist=JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_MAPRED_HOME,HADOOP_CONF_DIR,PATH
  site "$conf/mapred-site.xml" mapreduce.shuffle.port=0 "mapreduce.jobhistory.address=$master:10020" \
    "mapreduce.jobhistory.admin.address=$master:10033" "mapreduce.jobhistory.webapp.address=$master:19888"
  site "$conf/capacity-scheduler.xml" yarn.scheduler.capacity.root.queues=default \
    yarn.scheduler.capacity.root.default.capacity=100 yarn.scheduler.capacity.maximum-am-resource-percent=0.5
}

# jvm NAME HEAP-MB CLASS ARGUMENT...
jvm() {
  export HADOOP_CONF_DIR=$dir/$1/conf
  exec "$JAVA_HOME/bin/java" "-Xmx$2m" "${flags[@]}" \
    -cp "$HADOOP_CONF_DIR:$hadoop/share/hadoop/common/lib/*:$hadoop/share/hadoop/hdfs" \
    "org.apache.hadoop.$3" "${@:4}" >>"$dir/$1/log" 2>&1
}

daemon() {
  jvm "$@" &
  echo $! >>"$dir/pids"
}

# await COMMAND... tries it for about five minutes.
await() {
  local try
  for ((try = 0; try < 1200; try++)); do
    "$@" 2>/dev/null && return
    sleep 0.25
  done
  echo "gave up waiting for: $*" >&2
  return 1
}

listens() {
  : <>"/dev/tcp/$1/$2"
}

# page HOST PORT PATH PATTERN [COUNT] forks nothing until the port is open.
page() {
  listens "$1" "$2" || return
  [ "$(curl -sf --noproxy '*' "http://$1:$2$3" | grep -oE "$4" | wc -l)" -ge "${5:-1}" ]
}

zookeeper_serves() {
  { echo srvr >&3 && grep -q Mode: <&3; } 3<>"/dev/tcp/$master/2181"
}

start_zookeeper() {
  mkdir -p "$dir/zookeeper"
  printf '%s\n' "dataDir=$dir/zookeeper/data" clientPort=2181 "clientPortAddress=$master" \
    admin.enableServer=false >"$dir/zookeeper/zoo.cfg"
  "$JAVA_HOME/bin/java" -Xmx128m "${flags[@]}" -cp "$zookeeper/lib/*" \
    org.apache.zookeeper.server.quorum.QuorumPeerMain "$dir/zookeeper/zoo.cfg" >"$dir/zookeeper/log" 2>&1 &
  echo $! >>"$dir/pids"
  await zookeeper_serves
}

start_hdfs() {
  configure namenode 10 RackMapping
  (jvm namenode 307 hdfs.server.namenode.NameNode -format -nonInteractive)
  daemon namenode 307 hdfs.server.namenode.NameNode
  await page "$master" 9870 '/jmx?qry=Hadoop:service=NameNode,name=NameNodeStatus' '"active"'
  for n in 11 12 13 14; do
    configure "datanode$n" "$n" RackMapping
    daemon "datanode$n" 192 hdfs.server.datanode.DataNode
  done
  await page "$master" 9870 /topology "$net\.1[1-4]|127\.0\.0\.1:" 4
}

start_history() {
  configure historyserver 10 YarnRackMapping
  daemon historyserver 192 mapreduce.v2.hs.JobHistoryServer
  await listens "$master" 10020
}

start_yarn() {
  configure resourcemanager 10 YarnRackMapping
  daemon resourcemanager 256 yarn.server.resourcemanager.ResourceManager
  await page "$master" 8088 /ws/v1/cluster/info STARTED
  for n in 11 12 13 14; do
    configure "nodemanager$n" "$n" YarnRackMapping
    daemon "nodemanager$n" 192 yarn.server.nodemanager.NodeManager
  done
  await page "$master" 8088 '/ws/v1/cluster/nodes?states=RUNNING' '"rack"' 4
}

(start_hdfs; start_history) &
starters=($!)
(start_zookeeper; start_yarn) &
starters+=($!)
for starter in "${starters[@]}"; do wait "$starter"; done
