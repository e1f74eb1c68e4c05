//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/e2e/lab"
)

const bankFile = `
name: bank
hosts:
  - {name: m1, rack: /r1, labels: {role: master}}
  - {name: m2, rack: /r2, labels: {role: master}}
  - {name: m3, rack: /r3, labels: {role: master}}
  - {name: "w[1-2]", rack: /r1}
  - {name: "w[3-4]", rack: /r2}
services:
  zookeeper:
    software: {version: 3.8.6}
    components:
      server: {count: 3, on: {role: master}}
    config:
      zookeeper-env: {java_options: &small_jvm ` + smallJVM + `}
  hdfs:
    software: {version: 3.4.3} # of HDFS
    components:
      namenode: {hosts: [m1]}
      journalnode: {on: {role: master}}
      datanode: {hosts: [w1, w2, w3, w4]}
    config:
      hdfs-env: {java_options: *small_jvm}
      # These shorten waits that have nothing to do with a failover.
      hdfs-site:
        dfs.namenode.safemode.extension: 1000
        dfs.namenode.reconstruction.pending.timeout-sec: 10
        dfs.namenode.decommission.interval: 3s
        dfs.namenode.replication.work.multiplier.per.iteration: 100
        dfs.namenode.replication.max-streams: 100
        dfs.namenode.replication.max-streams-hard-limit: 200
  yarn:
    software: {version: 3.4.3} # of YARN
    components:
      resourcemanager: {hosts: [m1]}
      historyserver: {hosts: [m3]}
      nodemanager: {hosts: [w1, w4]}
    config:
      yarn-env: {java_options: *small_jvm}
      yarn-site: {yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS: *small_jvm}
`

// longestGap is the most that planned work may leave HDFS without an active NameNode.
const longestGap = 15 * time.Second

// bank is the cluster that the steps of TestYears share.
type bank struct {
	*lab.Lab
	cluster *lab.Cluster
	client  *ledger
}

// TestYears does to one cluster what years would, while a client writes and reads. Later steps rely on earlier ones.
func TestYears(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join("m1", "m2", "m3", "w1", "w2", "w3", "w4")
	b := &bank{Lab: l, cluster: l.Cluster(bankFile)}

	l.Step("a running cluster gets second masters", b.secondMasters)
	l.Step("a file with one replica holds up a restart", b.singleReplica)
	l.Step("a rolling restart", b.rollingRestart)
	l.Step("the active NameNode is killed", b.killedNameNode)
	l.Step("a job outlives the active ResourceManager", b.killedResourceManager)
	l.Step("a rack is cut off", b.rackCutOff)
	l.Step("the server is killed in a rolling restart", b.killedServer)
	l.Step("a host is in maintenance", b.maintenance)
	l.Step("a worker is added and another decommissioned", b.decommission)
	l.Step("an upgrade is taken back", b.rollback)
	l.Step("an upgrade is finalised", b.upgrade)
	l.Step("Prometheus is told of every daemon", b.scrapeTargets)
	l.Step("a master that is dead for good is replaced", b.replacedMaster)
	l.Step("safe mode and missing blocks raise alerts", b.hdfsAlerts)
	l.Step("everything stops and starts", b.stopAndStart)
	l.Step("YARN is removed with its znode", b.removal)
}

// planned is ledger.through for work that must not cause an outage.
func (b *bank) planned(work func()) {
	if gap := b.client.through(work); gap > longestGap {
		b.T.Errorf("no NameNode was active for %s", gap)
	}
}

// active returns the host of a component's leader, once it has exactly one and all are healthy.
func (b *bank) active(component string) (host string) {
	b.Await("one "+component+" to lead", func() error {
		var leaders []string
		for name, instance := range b.cluster.Instances() {
			if strings.HasPrefix(name, component+"@") && instance.State != client.StateHealthy {
				return fmt.Errorf("%s is %s", name, instance.State)
			} else if strings.HasPrefix(name, component+"@") && instance.Leader {
				leaders = append(leaders, instance.Host)
			}
		}
		if len(leaders) != 1 {
			return fmt.Errorf("the leaders are %v", leaders)
		}
		host = leaders[0]
		return nil
	})
	return host
}

// awaitAlerts takes all that should fire, as in "agent_lost w1".
func (b *bank) awaitAlerts(want ...string) {
	b.Await(fmt.Sprint("the alerts ", want), func() error {
		var alerts client.List[client.Alert]
		var got []string
		b.JSON(&alerts, "alerts", "bank")
		for _, alert := range alerts.Items {
			got = append(got, strings.TrimSpace(alert.Name+" "+alert.Host))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("there are %+v", alerts.Items)
		}
		return nil
	})
}

func (b *bank) secondMasters(*testing.T) {
	b.cluster.Apply().Succeeds()
	b.cluster.Hadoop("alice", `echo "$2" | hdfs dfs -put - "$1"`, keptFile, keptContent)
	before := b.cluster.Record("hdfs")["core-site.xml"]

	b.cluster.Edit("namenode: {hosts: [m1]}", "namenode: {count: 2, hosts: [m1, m2]}")
	b.cluster.Edit("resourcemanager: {hosts: [m1]}", "resourcemanager: {count: 2, hosts: [m1, m2]}")
	restarted := b.cluster.Restarts(func() { b.cluster.Apply().Succeeds().Says("hdfs/namenode stops for a moment on m1") })
	b.Equal("restarted", restarted, []string{"hdfs/namenode@m1", "yarn/historyserver@m3", "yarn/nodemanager@w1", "yarn/nodemanager@w4", "yarn/resourcemanager@m1"})
	b.Equal("the clients' core-site.xml", b.cluster.Record("hdfs")["core-site.xml"], before)
	b.Equal("the file", b.cluster.Hadoop("alice", `hdfs dfs -cat "$1"`, keptFile), keptContent)
	b.Equal("the second NameNode's cluster ID", b.Host("m2").ClusterIDs(lab.AgentDir), b.Host("w1").ClusterIDs(lab.AgentDir))
	b.Equal("the second NameNode was formatted", b.Host("m2").Has(lab.AgentDir+"/logs/bank/hdfs/namenode/*format*"), false)
	b.Equal("the two services share a znode", b.cluster.Record("hdfs-znode")["ZOOKEEPER"] == b.cluster.Record("yarn-znode")["ZOOKEEPER"], false)
	b.cluster.Plan().Succeeds().Says("No changes")
	b.awaitAlerts()
	b.client = startLedger(b.Lab, b.cluster)
}

func (b *bank) singleReplica(*testing.T) {
	b.cluster.Hadoop("alice", `echo alone | hdfs dfs -Ddfs.replication=1 -put - /tmp/lonely`)
	b.Howdah("restart", "bank", "--rolling", "--yes").Exits(1).Says("1 file of replication 1", "/tmp/lonely", "--allow-unavailable")
	b.Howdah("restart", "bank", "--rolling", "--allow-unavailable", "--dry-run").Succeeds().Says("hands over first", "(rack /r2)")
	b.cluster.Hadoop("alice", `hdfs dfs -rm -skipTrash /tmp/lonely`)
}

func (b *bank) rollingRestart(*testing.T) {
	active := b.active("hdfs/namenode")
	b.planned(func() {
		restarted := b.cluster.Restarts(func() { b.Howdah("restart", "bank", "--rolling", "--yes").Succeeds() })
		b.Equal("restarted", restarted, slices.Sorted(maps.Keys(b.cluster.Instances())))
	})
	b.Equal("the same NameNode is active", b.active("hdfs/namenode") == active, false)
	for _, host := range []string{"m1", "m2", "m3"} {
		b.Equal("the unfinished segments on "+host, b.Host(host).Sh(`ls "$1"/data/bank/hdfs/journalnode/bank/current | grep -c 'inprogress_[0-9]*$'`, lab.AgentDir), "1")
	}
}

func (b *bank) killedServer(*testing.T) {
	starts := func() (all []int) {
		for _, name := range slices.Sorted(maps.Keys(b.cluster.Instances())) {
			if key, host, _ := strings.Cut(name, "@"); strings.HasPrefix(key, "hdfs/") {
				all = append(all, strings.Count(b.Host(host).AgentLog(), "msg=started instance=bank/"+name))
			}
		}
		return all
	}
	want, active := starts(), b.active("hdfs/namenode")
	former := b.cluster.AwaitHealthy()["hdfs/namenode@"+active]
	b.planned(func() {
		restart := b.Howdah("restart", "bank/hdfs", "--rolling", "--yes")
		restart.Until("the NameNode that was active had stopped", func() bool {
			now, _ := b.Host(active).Java(".NameNode")
			return now.ID != former.ID
		})
		b.KillServer()
		restart.Says("Waiting for the server")
		b.client.goesOn()
		b.StartServer()
		restart.Succeeds()
	})
	for i := range want {
		want[i]++
	}
	b.Equal("how often each daemon of HDFS has started", starts(), want)
}
