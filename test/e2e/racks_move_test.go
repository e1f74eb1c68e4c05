//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/e2e/lab"
)

// startTimes are the masters' own word.
func (h *hall) startTimes() (times []int64) {
	var answer struct {
		Beans       []struct{ NNStartedTimeInMillis int64 }
		ClusterInfo struct{ StartedOn int64 }
	}
	for _, master := range []string{"m1", "m2"} {
		h.Must(json.Unmarshal([]byte(h.Get("http://"+h.Host(master).IP+":9870/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo")), &answer))
		times = append(times, answer.Beans[0].NNStartedTimeInMillis)
	}
	h.Must(json.Unmarshal([]byte(h.Get("http://"+h.Host("m1").IP+":8088/ws/v1/cluster/info")), &answer))
	times = append(times, answer.ClusterInfo.StartedOn)
	h.Equal("a start time is missing", slices.Contains(times, 0), false)
	return times
}

func (h *hall) misReplicated() string {
	return h.cluster.Hadoop("hdfs", `hdfs fsck / | awk '/Mis-replicated blocks/ { print $3 }'`)
}

// holdJobOn starts a job whose application master is on a host, and suspends that.
func (h *hall) holdJobOn(host string, others ...string) (job *lab.Command, master lab.Process) {
	h.offer("0", others...)
	job = h.cluster.StartHadoop("hdfs", `yarn jar "$examples" pi -Dmapreduce.am.max-attempts=1 1 10`)
	job.Until("its application master ran", func() (found bool) {
		master, found = h.Host(host).Java("MRAppMaster")
		return found
	})
	master.Signal(syscall.SIGSTOP)
	h.offer("1024", others...)
	return job, master
}

func (h *hall) memory() int64 {
	var loss client.Loss
	h.JSON(&loss, "racks", "what-if", "--lose", "w1")
	return loss.Capacity[0].Total
}

func (h *hall) awaitAllMemory() {
	h.Await("every node to offer its memory", func() error { return lab.Holds(fmt.Sprint(h.memory()), "4096") })
}

// cancel ends a move that is draining a node.
func (h *hall) cancel(move *lab.Command) {
	h.Howdah("operations", "cancel", regexp.MustCompile(`op-\w+`).FindString(move.Stderr())).Wait()
	move.Exits(1)
	h.awaitAllMemory()
}

func (h *hall) liveMove(t *testing.T) {
	job, master := h.holdJobOn("w1", "w2", "w3", "w5")
	h.racks["w1"] = "/r2"
	gathered := int64(0)
	for file := range strings.SplitSeq(h.cluster.Hadoop("hdfs", `hdfs dfs -ls -R / | sed -n 's|^-[^/]*/|/|p'`), "\n") {
		for _, hosts := range h.holders(file) {
			if !slices.ContainsFunc(hosts, func(host string) bool { return h.racks[host] != "/r2" }) {
				gathered++
			}
		}
	}
	var plan client.Plan
	h.JSON(&plan, "racks", "move", "w1", "/r2", "--dry-run")
	h.Equal("the blocks and containers of the preview", []int64{plan.Effects[0].Figures["misplaced"], plan.Effects[1].Figures["containers"]}, []int64{gathered, 1})
	h.Equal("the move has something to repair", gathered > 0 && plan.Effects[0].Figures["bytes_to_copy"] > 1<<20, true)

	started := h.startTimes()
	restarted := h.cluster.Restarts(func() {
		move := h.Howdah("racks", "move", "w1", "/r2", "--yes").Says("waiting for 1 container")
		h.Equal("YARN's memory while w1 drains", h.memory(), int64(3072))
		h.cancel(move)

		move = h.Howdah("racks", "move", "w1", "/r2", "--yes").Says("waiting for 1 container")
		master.Signal(syscall.SIGCONT)
		t.Log(move.Succeeds().Stdout(), move.Stderr())
	})
	job.Succeeds()
	h.Equal("restarted", restarted, []string{"hdfs/datanode@w1", "yarn/nodemanager@w1"})
	h.Equal("the masters' start times", h.startTimes(), started)
	h.wantRacks()
	h.Equal("mis-replicated blocks", h.misReplicated(), "0")
	var loss client.Loss
	h.JSON(&loss, "racks", "what-if", "--lose", "/r2")
	h.Equal("the files that /r2 would take along, and the memory of all nodes", []int64{int64(loss.Files.Count), loss.Capacity[0].Total}, []int64{0, 4096})

	// The file does the same, and this one still has w1 where it was.
	h.racks["w1"] = "/r1"
	h.Equal("restarted", h.cluster.Restarts(func() { h.cluster.Apply().Succeeds().Says("move w1 from /r2 to /r1") }), restarted)
	h.wantRacks()
	h.Equal("mis-replicated blocks", h.misReplicated(), "0")
	h.Howdah("racks", "audit").Succeeds()
}

// A move that is cut short after its drain leaves a node without resources, and one that is taken back restarts nothing.
func (h *hall) moveTakenBack(*testing.T) {
	job, master := h.holdJobOn("w2", "w1", "w3", "w5")
	move := h.Howdah("racks", "move", "w2", "/r2", "--yes").Says("waiting for 1 container")
	h.cancel(move)
	h.offer("0", "w2")
	h.Howdah("nodes").Succeeds().Says("It offers no resources")
	process := h.cluster.Instances()["yarn/nodemanager@w2"].PID
	h.Howdah("racks", "move", "w2", "/r1", "--yes").Succeeds()
	h.Equal("the NodeManager's process", h.cluster.AwaitHealthy()["yarn/nodemanager@w2"].ID, process)
	h.awaitAllMemory()
	master.Signal(syscall.SIGCONT)
	job.Succeeds()
	h.wantRacks()
}

func (h *hall) repairBesideMaintenance(*testing.T) {
	h.put("w5", "/tmp/pairs", 4, "-Ddfs.replication=2")
	h.Howdah("maintenance", "start", "hall", "w5", "w6", "--stop", "--yes").Succeeds()
	h.Howdah("racks", "audit", "--fix", "--yes").Succeeds().Says("have a replica in maintenance")
	h.Howdah("maintenance", "end", "hall", "w5", "w6", "--yes").Succeeds()
	h.Equal("mis-replicated blocks", h.misReplicated(), "0")
	h.wantRacks()
}

// withRackFile has a DataNode register while m2 has an edited rack file.
func (h *hall) withRackFile(edit, host string) {
	const file = lab.AgentDir + "/clusters/hall/hdfs/namenode/conf/racks.map"
	h.Host("m2").Sh(`cp -p "$1" /srv/racks.map && sed -i "$2" "$1"`, file, edit)
	h.Howdah("restart", "hall/hdfs/datanode", "--host", host, "--rolling", "--yes").Succeeds()
	h.Await("both NameNodes to hear from "+host, func() error {
		if page := h.Get("http://" + h.Host(host).IP + ":9864/jmx?get=Hadoop:service=DataNode,name=DataNodeInfo::BPServiceActorInfo"); strings.Count(page, "RUNNING") != 2 {
			return fmt.Errorf("it says %s", page)
		}
		return nil
	})
	h.Host("m2").Sh(`cp -p /srv/racks.map "$1"`, file)
}

func (h *hall) damagedFile(*testing.T) {
	h.withRackFile(`s/ .*//`, "w4")
	h.wantRacks()
}

func (h *hall) wrongRack(t *testing.T) {
	h.withRackFile(`s|/r3|/r1|`, "w6")
	t.Log(h.Howdah("racks", "audit").Exits(1).Says("w6 is in /r3, but the namenode on m2 has it in /r1").Stdout())
	h.Howdah("alerts").Succeeds().Says("CRITICAL rack_disagreement")
	h.Howdah(h.foreign("racks", "audit")...).Exits(1).Says("rack_disagreement", "w6.lab.test")
	h.Equal("restarted", h.cluster.Restarts(func() { h.Howdah("racks", "audit", "--fix", "--yes").Succeeds() }), []string{"hdfs/datanode@w6"})
	h.wantRacks()
	h.Howdah("racks", "audit").Succeeds()
	h.Howdah("alerts").Succeeds().Says("no alerts")
}

func (h *hall) killedNodeManager(*testing.T) {
	const file, name = lab.AgentDir + "/clusters/hall/yarn/resourcemanager/conf/racks.map", "yarn/nodemanager@w5"
	h.Host("m1").Sh(`cp -p "$1" /srv/racks.map && sed -i 's|/r3|/r1|' "$1"`, file)
	h.Howdah("restart", "hall/yarn/nodemanager", "--host", "w5", "--rolling", "--yes").Succeeds()
	h.Host("m1").Sh(`cp -p /srv/racks.map "$1"`, file)
	h.cluster.AwaitHealthy()[name].Kill()
	h.Await("it to reconnect", func() error {
		return lab.Holds(h.Howdah("logs", "hall/yarn/resourcemanager").Succeeds().Stdout(), "Reconnect from the node at: w5")
	})
	h.Howdah("nodes").Succeeds().Says("yarn has it in /r1")
	h.Equal("restarted", h.cluster.Restarts(func() { h.Howdah("racks", "audit", "--fix", "--yes").Succeeds() }), []string{name})
	h.wantRacks()
}

func (h *hall) newDepth(*testing.T) {
	h.Howdah("racks", "move", "w1", "/dc1/r1", "--yes").Exits(2).Says("all racks at one depth")
	deeper := h.Sh(`howdah racks export | sed 's| /| /dc1/|' >"$HOME/deeper" && echo "$HOME/deeper"`)
	restarted := h.cluster.Restarts(func() { h.Howdah("racks", "import", deeper, "--replace", "--yes").Succeeds() })
	masters := slices.DeleteFunc(restarted, func(name string) bool { return strings.Contains(name, "@w") })
	h.Equal("the masters that restarted", masters, []string{"hdfs/namenode@m1", "hdfs/namenode@m2"})
	for host, rack := range h.racks {
		h.racks[host] = "/dc1" + rack
	}
	h.wantRacks()
	h.Equal("the file's size", h.cluster.Hadoop("hdfs", `hdfs dfs -cat "$1" | wc -c`, spreadFile), fmt.Sprint(30<<20))
}
