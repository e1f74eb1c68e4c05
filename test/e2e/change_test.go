//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

var racksAfterMove = lab.Racks{"w1": "/r1", "w2": "/r2", "w3": "/r2", "w4": "/r2"}

func (a analytics) rackMove(*testing.T) {
	a.cluster.Edit("{name: w2, rack: /r1", "{name: w2, rack: /r2")
	restarted := a.cluster.Restarts(func() { a.cluster.Apply().Succeeds() })
	a.Equal("restarted", restarted, []string{"hdfs/datanode@w2", "yarn/nodemanager@w2"})
	a.cluster.HasRacks(racksAfterMove)
}

func (a analytics) queueEdit(*testing.T) {
	a.cluster.Edit("      yarn-env:", `      capacity-scheduler:
        yarn.scheduler.capacity.root.queues: default,reports
        yarn.scheduler.capacity.root.default.capacity: 70
        yarn.scheduler.capacity.root.reports.capacity: 30
      yarn-env:`)
	a.Equal("instances restarted", len(a.cluster.Restarts(func() { a.cluster.Apply().Succeeds() })), 0)
	a.Equal("the queue's share", a.cluster.Hadoop("alice", `yarn queue -status reports | grep -m1 -o 'Capacity : [0-9]*'`), "Capacity : 30")
}

func (a analytics) spelling(*testing.T) {
	const awkward = `<a href="x">Tom & Jerry's ]]> &amp; é</a>`
	a.cluster.Edit("      hdfs-env:", `      hdfs-site:
        lab.mode: 0755
        lab.awkward: `+awkward+`
      hdfs-env:`)
	a.cluster.Apply().Succeeds()
	nameNode := a.cluster.NameNode().Address
	a.Equal("lab.mode", a.cluster.LiveSetting(nameNode, "lab.mode"), "0755")
	a.Equal("lab.awkward", a.cluster.LiveSetting(nameNode, "lab.awkward"), awkward)
	a.cluster.HasRacks(racksAfterMove)
}

const (
	keptFile    = "/tmp/kept.txt"
	keptContent = "Worth keeping."
)

func (a analytics) stopAndStart(t *testing.T) {
	a.cluster.Hadoop("alice", `echo "$2" | hdfs dfs -put - "$1"`, keptFile, keptContent)
	a.Howdah("stop", "analytics", "--yes").Succeeds()
	for _, name := range analyticsHosts {
		if left, found := a.Host(name).Java(""); found {
			t.Errorf("%s still runs %s", name, left)
		}
	}
	a.Howdah("start", "analytics").Succeeds()
	a.Howdah("check", "analytics/yarn").Succeeds()
	a.Equal("the file", a.cluster.Hadoop("alice", `hdfs dfs -cat "$1"`, keptFile), keptContent)
}

func (a analytics) wipedNameNode(*testing.T) {
	const name = "hdfs/namenode@m1"
	m1, nameNode := a.Host("m1"), a.cluster.AwaitHealthy()[name]
	isRefused := func(state string) {
		a.Await("status to call the NameNode "+state+" for want of data", func() error {
			if instance := a.cluster.Instances()[name]; instance.State != state || !strings.Contains(instance.Detail, "/srv/meta1") {
				return fmt.Errorf("it says %+v", instance)
			}
			return nil
		})
		a.cluster.Apply().Exits(2).Says("--confirm format:analytics/" + name)
	}

	m1.Sh(`for disk in /srv/meta?; do mv "$disk/howdah/analytics/hdfs" "$disk/backup"; done`)
	isRefused("unhealthy")
	a.Equal("the NameNode's process", a.cluster.Instances()[name].PID, nameNode.ID)

	nameNode.Kill()
	isRefused("crashed")
	a.Howdah("start", "analytics/hdfs").Exits(1)
	a.Equal("the NameNode has directories again", m1.Has("/srv/meta?/howdah/analytics/hdfs"), false)

	m1.Sh(`for disk in /srv/meta?; do mv "$disk/backup" "$disk/howdah/analytics/hdfs"; done`)
	a.cluster.Apply().Succeeds()
	a.Equal("formats", a.formats(), 1)
	a.Equal("the file", a.cluster.Hadoop("alice", `hdfs dfs -cat "$1"`, keptFile), keptContent)
}
