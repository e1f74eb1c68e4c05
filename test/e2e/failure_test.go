//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/test/e2e/lab"
)

func (b *bank) killedNameNode(*testing.T) {
	active := b.active("hdfs/namenode")
	b.client.through(func() {
		b.cluster.AwaitHealthy()["hdfs/namenode@"+active].Kill()
		b.client.goesOn()
		b.cluster.AwaitHealthy()
	})
	b.Equal("the same NameNode is active", b.active("hdfs/namenode") == active, false)
}

func (b *bank) killedResourceManager(*testing.T) {
	active := b.active("yarn/resourcemanager")
	victim, manager := b.cluster.AwaitHealthy()["yarn/resourcemanager@"+active], b.cluster.ResourceManager()
	b.cluster.Hadoop("hdfs", `hdfs dfs -mkdir /user/alice && hdfs dfs -chown alice /user/alice`)
	job := b.cluster.StartHadoop("alice", `HADOOP_LOGLEVEL=INFO yarn jar "$examples" pi 2 100`)
	job.Until("it was running", func() bool {
		jobs, _ := manager.Applications(b.T.Context())
		return slices.ContainsFunc(jobs, func(job hadoop.Application) bool { return job.State == "RUNNING" })
	})
	// Its agent would have it back in time to win the election again, and that is no failover.
	b.Host(active).KillAgent()
	victim.Kill()
	b.Await("the standby to take over", func() error {
		_, err := hadoop.ResourceManagerIn(b.T.Context(), b.cluster.Record("yarn"))
		return err
	})
	b.Host(active).StartAgent()
	job.Succeeds().Says("Estimated value of Pi")
	b.Equal("the same ResourceManager is active", b.active("yarn/resourcemanager") == active, false)

	id := regexp.MustCompile(`application_(\d+_\d+)`).FindStringSubmatch(job.Stderr())[1]
	b.Equal("the job's attempts", b.cluster.Hadoop("alice", `until yarn logs -applicationId "application_$1" -log_files syslog >/tmp/job.log 2>&1 &&
		grep -q AGGREGATED /tmp/job.log; do sleep 1; done; grep -o 'Container: container_[^ ]*' /tmp/job.log | sed 's/.*_\(..\)_.*/\1/' | sort -u`, id), "01")
	b.Await("the history server to have the job", func() error {
		return lab.Holds(b.Get("http://"+b.Host("m3").IP+":19888/ws/v1/history/mapreduce/jobs/job_"+id), "SUCCEEDED")
	})
}

// The rack is that of the active NameNode, and so holds a JournalNode, a ZooKeeper server and two DataNodes.
func (b *bank) rackCutOff(t *testing.T) {
	rack := map[string][]string{"m1": {"m1", "w1", "w2"}, "m2": {"m2", "w3", "w4"}}[b.active("hdfs/namenode")]
	b.client.through(func() {
		cut := time.Now()
		reconnect := b.CutOff(rack...)
		b.Await("the agents to be missed", func() error {
			var alerts client.List[client.Alert]
			b.JSON(&alerts, "alerts")
			if lost := slices.DeleteFunc(alerts.Items, func(alert client.Alert) bool { return alert.Name != "agent_lost" }); len(lost) < len(rack) {
				return fmt.Errorf("there are %+v", lost)
			}
			return nil
		})
		t.Logf("The lost agents showed after %.1f s.", time.Since(cut).Seconds())
		b.client.goesOn()
		b.awaitAlerts("agent_lost "+rack[0], "agent_lost "+rack[1], "agent_lost "+rack[2])
		reconnect()
		b.cluster.AwaitHealthy()
	})
	b.awaitAlerts()
}

func (b *bank) replacedMaster(*testing.T) {
	b.Host("m2").PowerOff()
	b.client.goesOn()
	b.awaitAlerts("agent_lost m2")
	// Its config lacks the new NameNode, which is about to lead for a while.
	b.client.stop()
	b.Howdah("hosts", "remove", "m2").Succeeds()
	b.Join("m4")
	b.cluster.Edit("name: m2", "name: m4")
	b.cluster.Edit("namenode: {count: 2, hosts: [m1, m2]}", "namenode: {hosts: [m1, m4]}")
	b.cluster.Edit("resourcemanager: {count: 2, hosts: [m1, m2]}", "resourcemanager: {hosts: [m1, m4]}")
	b.cluster.Apply("--confirm", "remove:bank/hdfs/namenode@m2,remove:bank/hdfs/journalnode@m2").Succeeds()
	b.Equal("the NameNode that is active again", b.active("hdfs/namenode"), "m1")
	b.Equal("the new server's ID", b.Host("m4").Sh(`cat "$1"/data/bank/zookeeper/server/myid`, lab.AgentDir), "4")
	b.awaitAlerts()

	// Only if the new JournalNode takes edits, and the new NameNode can lead, does HDFS outlast another master.
	b.Host("m1").PowerOff()
	b.awaitAlerts("agent_lost m1")
	b.client.verify()
	b.Host("m1").Reboot()
	b.cluster.AwaitHealthy()
}

func (b *bank) stopAndStart(*testing.T) {
	b.Howdah("stop", "bank", "--yes").Succeeds()
	b.Howdah("start", "bank").Succeeds()
	b.client.verify()
}

func (b *bank) removal(*testing.T) {
	var plan client.Plan
	var names []string
	b.cluster.Edit("  yarn:\n"+b.cluster.After("  yarn:\n"), "")
	b.JSON(&plan, "plan", "-f", b.cluster.File)
	for _, confirmation := range plan.Confirmations {
		names = append(names, confirmation.Name)
	}
	b.cluster.Apply("--confirm", strings.Join(names, ",")).Succeeds().Says("delete the znode yarn-znode")
}

func (b *bank) hdfsAlerts(*testing.T) {
	active := b.active("hdfs/namenode")
	b.cluster.Hadoop("hdfs", `hdfs dfsadmin -safemode enter`)
	b.awaitAlerts("safe_mode " + active)
	b.cluster.Hadoop("hdfs", `hdfs dfsadmin -safemode leave`)

	block := b.cluster.Hadoop("alice", `echo doomed | hdfs dfs -Ddfs.replication=1 -put - /tmp/doomed; hdfs fsck /tmp/doomed -files -blocks | grep -o 'blk_[0-9]*'`)
	for _, worker := range []string{"w1", "w2", "w3", "w5"} {
		b.Host(worker).Sh(`find "$1/data" -name "$2" -exec sh -c 'echo ruined >"$1"' sh {} \;`, lab.AgentDir, block)
	}
	b.cluster.Hadoop("alice", `! hdfs dfs -Ddfs.client.max.block.acquire.failures=0 -cat /tmp/doomed`)
	b.awaitAlerts("missing_blocks " + active)
	b.cluster.Hadoop("alice", `hdfs dfs -rm -skipTrash /tmp/doomed`)
	b.awaitAlerts()
}
