//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/test/e2e/lab"
)

// The test's own address is in /r3 by the longer of two subnets. So are w5 and w6, by their names.
const hallFile = `
name: hall
hosts:
  - {name: m1, rack: /r1, labels: {role: master}}
  - {name: m2, rack: /r2, labels: {role: master}}
  - {name: m3, rack: /r3, labels: {role: master}}
  - {name: "w[1-2]", rack: /r1}
  - {name: "w[3-4]", rack: /r2}
  - "w[5-6]"
racks:
  /r1: [10.77.0.0/16]
  /r3: [10.77.0.0/29, "w[5-6].lab.test"]
services:
  zookeeper:
    components:
      server: {hosts: [m1]}
    config:
      zookeeper-env: {java_options: &small_jvm ` + smallJVM + `}
  hdfs:
    components:
      namenode: {count: 2, hosts: [m1, m2]}
      journalnode: {on: {role: master}}
      datanode: {hosts: ["w*"]}
    config:
      hdfs-env: {java_options: *small_jvm}
      hdfs-site:
        dfs.namenode.safemode.extension: 1000
        # On two cores, a DataNode would now and then be passed over as too busy.
        dfs.namenode.redundancy.considerLoad: false
  yarn:
    components:
      resourcemanager: {hosts: [m1]}
      historyserver: {hosts: [m2]}
      nodemanager: {hosts: [w1, w2, w3, w5]}
    config:
      yarn-env: {java_options: *small_jvm, task_mb: 512}
      yarn-site:
        yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS: *small_jvm
        yarn.nodemanager.resource.memory-mb: 1024
        yarn.nodemanager.health-checker.interval-ms: 1000
      capacity-scheduler:
        yarn.scheduler.capacity.node-locality-delay: 40
        yarn.scheduler.capacity.rack-locality-additional-delay: 40
      health-script:
        content: |
          #!/bin/sh
          if [ -e /srv/fan-failed ]; then echo "ERROR the fan has failed" && exit "$(cat /srv/fan-failed)"; fi
`

// hall is the cluster that the steps of TestRacks share.
type hall struct {
	*lab.Lab
	cluster *lab.Cluster
	// racks has the DataNodes' hosts.
	racks lab.Racks
}

// TestRacks holds what Howdah says of racks against what Hadoop does. Later steps rely on earlier ones.
func TestRacks(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join("m1", "m2", "m3", "w1", "w2", "w3", "w4", "w5", "w6")
	h := &hall{Lab: l, cluster: l.Cluster(hallFile), racks: lab.Racks{"w1": "/r1", "w2": "/r1", "w3": "/r2", "w4": "/r2", "w5": "/r3", "w6": "/r3"}}

	l.Step("every master has the declared racks", h.firstApply)
	l.Step("a block lies with its writer and twice in one other rack", h.placement)
	l.Step("explain gives the NameNode's order for a client in a subnet", h.readOrder)
	l.Step("containers fall from the node to the rack to elsewhere", h.locality)
	l.Step("an unhealthy node is shown with its rack", h.unhealthyNode)
	l.Step("what-if names the files that a cut-off rack takes along", h.whatIf)
	l.Step("a live move", h.liveMove)
	l.Step("a move that is taken back reopens its node", h.moveTakenBack)
	l.Step("a repair does not wait for hosts in maintenance", h.repairBesideMaintenance)
	l.Step("a damaged rack file leaves the last good one in use", h.damagedFile)
	l.Step("an audit finds a standby's wrong rack, and fixes it", h.wrongRack)
	l.Step("a NodeManager that is killed keeps its rack until a fix", h.killedNodeManager)
	l.Step("a new depth restarts the NameNodes", h.newDepth)
}

// wantRacks asks the daemons themselves.
func (h *hall) wantRacks() {
	for _, master := range []string{"m1", "m2"} {
		h.Equal("the racks on "+master, h.cluster.RacksOf(hadoop.NameNode{Address: h.Host(master).IP + ":9870"}.Topology(h.T.Context())), h.racks)
	}
	nodeManagers := maps.Clone(h.racks)
	maps.DeleteFunc(nodeManagers, func(host, _ string) bool { return host == "w4" || host == "w6" })
	h.Equal("the ResourceManager's racks", h.cluster.RacksOf(h.cluster.ResourceManager().Nodes(h.T.Context())), nodeManagers)
}

// foreign gives the flags that ask the cluster as if Howdah did not manage it.
func (h *hall) foreign(args ...string) []string {
	return append(args, "--namenode", "m1.lab.test:9870,http://m2.lab.test:9870/", "--resourcemanager", "m1.lab.test:8088")
}

// put writes a file of so many blocks from a host that runs part of HDFS. Options are for `hdfs dfs`.
func (h *hall) put(host, file string, blocks int, options ...string) {
	const script = `file=$1 blocks=$2 && shift 2
		yes | head -c "$((blocks << 20))" | ` + lab.AgentDir + `/clusters/hall/hdfs/datanode/conf/bin/hdfs dfs -Ddfs.blocksize=1m "$@" -put - "$file"`
	h.Host(host).StartAs("hdfs", append([]string{"sh", "-euc", script, "sh", file, fmt.Sprint(blocks)}, options...)...).Succeeds()
}

// holders returns the hosts of each block's replicas, in the order that the NameNode gives to the test.
func (h *hall) holders(file string) (blocks [][]string) {
	replicas, err := h.cluster.NameNode().Replicas(h.T.Context(), file)
	h.Must(err)
	for _, nodes := range replicas {
		var hosts []string
		for _, node := range nodes {
			hosts = append(hosts, strings.TrimSuffix(node.Address, ".lab.test"))
		}
		blocks = append(blocks, hosts)
	}
	return blocks
}

func (h *hall) firstApply(t *testing.T) {
	h.cluster.Apply().Succeeds()
	h.cluster.AwaitHealthy()
	h.wantRacks()
	t.Log(h.Howdah("racks", "audit").Succeeds().Says("hdfs/namenode@m1", "hdfs/namenode@m2", "yarn/resourcemanager@m1").Stdout())
	t.Log(h.Howdah(h.foreign("racks", "audit")...).Succeeds().Says("w5.lab.test").Stdout())
}

const spreadFile = "/tmp/spread"

func (h *hall) placement(*testing.T) {
	h.put("w1", spreadFile, 30)
	h.Await("every replica to be reported", func() error {
		if blocks := h.holders(spreadFile); len(slices.Concat(blocks...)) != 90 {
			return fmt.Errorf("there are %v", blocks)
		}
		return nil
	})
	otherRacks := map[string]bool{}
	for _, hosts := range h.holders(spreadFile) {
		slices.Sort(hosts)
		h.Equal(fmt.Sprint("the writer is among ", hosts), hosts[0], "w1")
		h.Equal(fmt.Sprint("the others of ", hosts, " share another rack"), h.racks[hosts[1]] == h.racks[hosts[2]] && h.racks[hosts[1]] != "/r1", true)
		otherRacks[h.racks[hosts[1]]] = true
	}
	h.Equal("the other racks that were used", len(otherRacks), 2)
}

func (h *hall) readOrder(t *testing.T) {
	var file client.FilePlacement
	h.JSON(&file, "racks", "explain", spreadFile, "--from", lab.Address)
	h.Equal("the reader's rack", file.ReaderRack, "/r3")
	preferences := 0
	for i, hosts := range h.holders(spreadFile) {
		choices := map[string]int{}
		for _, replica := range file.Blocks[i].Replicas {
			choices[replica.Host] = replica.Choice
		}
		order := []int{choices[hosts[0]], choices[hosts[1]], choices[hosts[2]]}
		h.Equal(fmt.Sprintf("the NameNode's order %v fits %v", hosts, choices), order[0] == 1 && slices.IsSorted(order), true)
		preferences += order[2] - 1
	}
	h.Equal("some block has a nearer and a farther replica", preferences > 0, true)
	t.Log(h.Howdah("racks", "explain", spreadFile, "--from", "w1", "--limit", "3").Succeeds().Says("w1 (local), then w").Stdout())
	h.Howdah("racks", "explain", "/tmp/absent").Exits(2).Says("does not exist")
	h.Howdah("racks", "explain", "/tmp").Exits(2).Says("is a directory")
}

// offer sets the memory that NodeManagers have for containers.
func (h *hall) offer(megabytes string, hosts ...string) {
	h.cluster.Hadoop("yarn", `memory=$1 && shift; for host; do yarn rmadmin -updateNodeResource "$host.lab.test:8041" "$memory" 2; done`, append([]string{megabytes}, hosts...)...)
}

func (h *hall) locality(t *testing.T) {
	h.put("w1", "/tmp/input", 1, "-Ddfs.replication=1")
	counts := func() client.Locality {
		var queues client.List[client.Locality]
		h.JSON(&queues, "racks", "locality")
		return queues.Items[0]
	}
	// The application master asks for no place, and so is off-switch.
	run := func(counter string, want client.Locality) {
		before := counts()
		said := h.cluster.Hadoop("hdfs", `HADOOP_LOGLEVEL=INFO yarn jar "$examples" wordcount -Dmapreduce.job.reduces=0 /tmp/input "/tmp/$1" 2>&1 && hdfs dfs -rm -r -skipTrash "/tmp/$1"`, counter[:4])
		after := counts()
		h.Equal("the job's containers", client.Locality{NodeLocal: after.NodeLocal - before.NodeLocal, RackLocal: after.RackLocal - before.RackLocal, OffSwitch: after.OffSwitch - before.OffSwitch}, want)
		h.Must(lab.Holds(said, counter+" map tasks=1"))
	}
	run("Data-local", client.Locality{NodeLocal: 1, OffSwitch: 1})

	// YARN caps both delays at the number of nodes, which would leave the rack no head start.
	h.cluster.Edit("node-locality-delay: 40", "node-locality-delay: 0")
	h.Equal("restarted", h.cluster.Restarts(func() { h.cluster.Apply().Succeeds() }), []string{})
	h.offer("0", "w1")
	run("Rack-local", client.Locality{RackLocal: 1, OffSwitch: 1})
	h.offer("0", "w2")
	run("Other local", client.Locality{OffSwitch: 2})
	h.offer("1024", "w1", "w2")
	t.Log(h.Howdah("racks", "locality").Succeeds().Stdout())
	h.cluster.Hadoop("hdfs", `hdfs dfs -rm -skipTrash /tmp/input`)
}

func (h *hall) unhealthyNode(*testing.T) {
	awaitRow := func(want string) {
		h.Await("nodes to say "+want, func() error {
			return lab.Holds(strings.Join(strings.Fields(h.Howdah("nodes").Succeeds().Stdout()), " "), want)
		})
	}
	h.Host("w3").Sh(`echo 0 >/srv/fan-failed`)
	awaitRow("/r2 w3 LIVE UNHEALTHY ERROR the fan has failed /r2 w4 LIVE -")
	h.Await("an alert with the rack", func() error {
		var alerts client.List[client.Alert]
		h.JSON(&alerts, "alerts")
		if len(alerts.Items) != 1 || alerts.Items[0].Name != "unhealthy" || alerts.Items[0].Rack != "/r2" {
			return fmt.Errorf("there are %+v", alerts.Items)
		}
		return nil
	})
	h.cluster.Plan().Succeeds().Says("No changes")
	// Whatever a script prints, Hadoop takes its failure for health.
	h.Host("w3").Sh(`echo 1 >/srv/fan-failed`)
	awaitRow("/r2 w3 LIVE RUNNING /r2 w4")
}

func (h *hall) whatIf(t *testing.T) {
	h.cluster.Hadoop("hdfs", `hdfs dfs -mkdir /loss /loss/coded && hdfs ec -enablePolicy -policy XOR-2-1-1024k && hdfs ec -setPolicy -path /loss/coded -policy XOR-2-1-1024k`)
	h.put("w5", "/loss/alone in r3", 1, "-Ddfs.replication=1")
	h.put("w1", "/loss/alone in r1", 1, "-Ddfs.replication=1")
	h.put("w6", "/loss/twice", 3, "-Ddfs.replication=2")
	h.put("w6", "/loss/scattered", 12, "-Ddfs.replication=1")
	h.put("w5", "/loss/coded/parts", 2)

	var loss, foreign client.Loss
	h.JSON(&loss, "racks", "what-if", "--lose", "/r3")
	t.Log(h.Howdah("racks", "what-if", "--lose", "/r3", "--lose", "m2").Succeeds().Says("LOSES ITS QUORUM").Stdout())
	h.Equal("the memory", loss.Capacity[0], client.Capacity{Resource: "memory_mb", Total: 4096, Left: 3072})
	h.Equal("something falls", slices.ContainsFunc(loss.Components, func(c client.ComponentLoss) bool { return c.Falls }), false)
	h.Sh(`howdah racks export -o "$HOME/hall.map"`)
	h.JSON(&foreign, h.foreign("racks", "what-if", "--lose", "/r3", "--file", h.Sh(`echo "$HOME/hall.map"`))...)
	h.Equal("the files and capacity, asked from outside", []any{foreign.Files, foreign.Capacity}, []any{loss.Files, loss.Capacity})

	reconnect := h.CutOff("m3", "w5", "w6")
	unreadable := h.cluster.Hadoop("hdfs", `copy=$(mktemp -d)
		hdfs dfs -Ddfs.client.socket-timeout=4000 -Ddfs.client.max.block.acquire.failures=1 -Ddfs.client.retry.window.base=1 -get -t 8 '/*' "$copy" >&2 || true
		hdfs dfs -ls -R / | sed -n 's|^-[^/]*/|/|p' | while read -r file; do [ -f "$copy$file" ] || echo "$file"; done`)
	reconnect()
	h.Equal("the files that could not be read", strings.Split(unreadable, "\n"), loss.Files.Names)
	h.Equal("a file of replication 1 is among them", slices.Contains(loss.Files.Names, "/loss/alone in r3"), true)
	h.cluster.AwaitHealthy()
	h.cluster.Hadoop("hdfs", `hdfs dfs -rm -r -skipTrash /loss`)
}
