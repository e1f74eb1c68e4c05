//go:build e2e

package e2e

import (
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

const analyticsFile = `
name: analytics
hosts:
  - {name: m1, rack: /r1, disks: [/srv/meta1, /srv/meta2]}
  - {name: w1, rack: /r1, disks: [/srv/disk1, /srv/disk2]}
  - {name: w2, rack: /r1, disks: [/srv/disk1]}
  - {name: "w[3-4]", rack: /r2, disks: [/srv/big]}
services:
  zookeeper:
    components:
      server: {count: 3}
    config:
      zookeeper-env: {java_options: &small_jvm ` + smallJVM + `}
  hdfs:
    components:
      namenode: {hosts: [m1]}
      datanode: {hosts: ["w*"]}
    config:
      hdfs-env: {java_options: *small_jvm}
  yarn:
    components:
      resourcemanager: {hosts: [m1]}
      historyserver: {hosts: [m1]}
      nodemanager: {hosts: ["w*"]}
    config:
      yarn-env: {java_options: *small_jvm}
      yarn-site: {yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS: *small_jvm}
`

var analyticsHosts = []string{"m1", "w1", "w2", "w3", "w4"}

// analytics is the cluster that the steps of TestCluster share.
type analytics struct {
	*lab.Lab
	cluster *lab.Cluster
}

// TestCluster follows one cluster through its life. Later steps rely on earlier ones.
func TestCluster(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join(analyticsHosts...)
	a := analytics{l, l.Cluster(analyticsFile)}

	l.Step("plan names a disk that is not mounted", a.missingDisk)
	l.Step("the first apply outlives the server and an agent", a.firstApply)
	l.Step("a second apply has nothing to do", a.secondApply)
	l.Step("ZooKeeper is one ensemble on two racks", a.ensemble)
	l.Step("services have their own users and the given disks", a.usersAndDisks)
	l.Step("the checks pass with rack-aware masters", a.checks)
	l.Step("a second user's job knows the racks", a.jobRacks)

	l.Step("losing the server restarts nothing", a.serverLoss)
	l.Step("losing every agent restarts nothing", a.agentLoss)
	l.Step("a killed DataNode comes back", a.dataNodeLoss)
	l.Step("a rebooted worker comes back", a.reboot)

	l.Step("a rack move restarts only that worker", a.rackMove)
	l.Step("a queue edit restarts nothing", a.queueEdit)
	l.Step("config values arrive as spelled", a.spelling)
	l.Step("data outlasts stop and start", a.stopAndStart)
	l.Step("a wiped NameNode is not formatted", a.wipedNameNode)
}
