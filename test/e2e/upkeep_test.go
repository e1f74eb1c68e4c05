//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/e2e/lab"
)

// stateInHDFS returns a DataNode's "Decommission Status" in the NameNode's own report.
func (b *bank) stateInHDFS(host string) string {
	return b.cluster.Hadoop("hdfs", `hdfs dfsadmin -report | grep -A3 "^Name: $1:" | sed -n 's/^Decommission Status : //p' | sort -u`, b.Host(host).IP)
}

func (b *bank) maintenance(*testing.T) {
	b.planned(func() {
		// The active NameNode is among them, and must still hear of the DataNode.
		active := b.active("hdfs/namenode")
		b.Howdah("maintenance", "start", "bank", "w2", active, "--stop", "--yes").Succeeds()
		b.Howdah("maintenance", "end", "bank", active, "--yes").Succeeds()
		b.Equal("what HDFS says of w2", b.stateInHDFS("w2"), "In maintenance")
		b.Host("w2").Reboot()
		b.client.goesOn()
		b.awaitAlerts()
		_, runs := b.Host("w2").Java("DataNode")
		b.Equal("the DataNode was started", runs, false)
		b.Howdah("maintenance", "end", "bank", "w2", "--yes").Succeeds()
		b.Equal("what HDFS says of w2", b.stateInHDFS("w2"), "Normal")
	})
}

func (b *bank) decommission(*testing.T) {
	b.cluster.Edit("[w1, w2, w3, w4]", "[w1, w3]")
	b.cluster.Apply().Exits(1).Says("could not keep all replicas on the 2 DataNodes", "nothing has changed")

	b.Join("w5")
	b.cluster.Edit(`"w[3-4]"`, `"w[3-5]"`)
	b.planned(func() {
		b.cluster.Edit("[w1, w3]", "[w1, w2, w3, w4, w5]")
		b.cluster.Edit("[w1, w4]", "[w1, w4, w5]")
		b.Equal("restarted", b.cluster.Restarts(func() { b.cluster.Apply().Succeeds().Says("howdah command bank/hdfs BALANCE") }), []string{})
		b.Howdah("command", "bank/hdfs", "BALANCE").Succeeds().Says("The cluster is balanced")

		b.cluster.Edit("w3, w4, w5]", "w3, w5]")
		b.cluster.Edit("[w1, w4, w5]", "[w1, w5]")
		restarted := b.cluster.Restarts(func() {
			b.cluster.Apply().Succeeds().Says("hdfs/datanode: decommission", "yarn/nodemanager: decommission")
		})
		b.Equal("restarted or gone", restarted, []string{"hdfs/datanode@w4", "yarn/nodemanager@w4"})
	})
	b.Equal("what HDFS says of w4", b.stateInHDFS("w4"), "Decommissioned")
	b.Equal("what YARN says of w4", b.cluster.Hadoop("yarn", `yarn node -list -all | awk '/^ *w4/ { print $2 }'`), "DECOMMISSIONED")
	b.Equal("the lack of replicas", b.cluster.Hadoop("hdfs", `hdfs fsck /tmp/ledger | awk '/Under-replicated blocks/ { print $3 }'`), "0")

	data := lab.AgentDir + "/data/bank/hdfs/datanode/*"
	b.Equal("w4 has its blocks", b.Host("w4").Has(data), true)
	b.Howdah("purge", "bank/hdfs/datanode@w4", "--yes").Succeeds()
	b.Equal("w4 has its blocks", b.Host("w4").Has(data), false)
}

// wantVersions goes by the jars that the processes were started from.
func (b *bank) wantVersions(zooKeeper, hdfs, yarn string) {
	want := map[string]string{"zookeeper": zooKeeper, "hdfs": hdfs, "yarn": yarn}
	for name, instance := range b.cluster.Instances() {
		service, _, _ := strings.Cut(name, "/")
		b.Equal("the version of "+name, instance.InstalledVersion, want[service])
	}
}

func (b *bank) upgradeInHDFS() string {
	return b.cluster.Hadoop("hdfs", `hdfs dfsadmin -rollingUpgrade query | grep -o 'Proceed with rolling upgrade\|no rolling upgrade'`)
}

func (b *bank) rollback(*testing.T) {
	b.planned(func() {
		b.cluster.Edit("3.4.3} # of HDFS", "3.5.0} # of HDFS")
		b.cluster.Apply().Succeeds()
		b.wantVersions("3.8.6", "3.5.0", "3.4.3")
		b.Equal("what HDFS says", b.upgradeInHDFS(), "Proceed with rolling upgrade")

		b.cluster.Edit("3.5.0} # of HDFS", "3.4.3} # of HDFS")
		b.cluster.Apply().Succeeds().Says("take hdfs back from 3.5.0 to 3.4.3")
		b.wantVersions("3.8.6", "3.4.3", "3.4.3")
		b.Equal("what HDFS says", b.upgradeInHDFS(), "no rolling upgrade")
	})
}

func (b *bank) upgrade(*testing.T) {
	b.planned(func() {
		b.cluster.Edit("3.8.6", "3.9.6")
		b.cluster.Edit("3.4.3} # of HDFS", "3.5.0} # of HDFS")
		b.cluster.Edit("3.4.3} # of YARN", "3.5.0} # of YARN")
		b.cluster.Apply().Succeeds()
		b.wantVersions("3.9.6", "3.5.0", "3.5.0")
		b.Howdah("check", "bank").Succeeds()
		b.Howdah("upgrade", "finalize", "bank", "--yes").Succeeds()
	})
	b.Equal("what HDFS says", b.upgradeInHDFS(), "no rolling upgrade")
	b.cluster.Edit("3.5.0} # of HDFS", "3.4.3} # of HDFS")
	b.cluster.Plan().Exits(1).Says("only until it is finalised")
	b.cluster.Edit("3.4.3} # of HDFS", "3.5.0} # of HDFS")
}

func (b *bank) scrapeTargets(*testing.T) {
	var groups []client.TargetGroup
	b.Must(json.Unmarshal([]byte(b.GetFromServer("/api/howdah/v1/prometheus/targets")), &groups))
	instances := b.cluster.Instances()
	b.Equal("targets: NameNodes, JournalNodes, DataNodes, ResourceManagers, NodeManagers and the history server", len(groups), 2+3+4+2+2+1)
	for _, group := range groups {
		name := group.Labels["service"] + "/" + group.Labels["component"] + "@" + group.Labels["host"]
		b.Equal("the rack of "+name, group.Labels["rack"], instances[name].Rack)
		b.Await(name+" to serve metrics", func() error {
			return lab.Holds(b.Get("http://"+group.Targets[0]+group.Labels["__metrics_path__"]), "# TYPE jvm_metrics_mem_heap_used_m gauge")
		})
	}
}
