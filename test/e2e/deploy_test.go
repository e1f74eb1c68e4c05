//go:build e2e

package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

var firstRacks = lab.Racks{"w1": "/r1", "w2": "/r1", "w3": "/r2", "w4": "/r2"}

func (a analytics) missingDisk(*testing.T) {
	a.Host("m1").Mount("/srv/meta1", "/srv/meta2")
	a.Host("w1").Mount("/srv/disk1", "/srv/disk2")
	a.Host("w2").Mount("/srv/disk1")
	a.Host("w3").Mount("/srv/big")
	a.Host("w4").Sh("mkdir /srv/big")

	a.cluster.Plan().Exits(1).Says("Problem on w4: the disk /srv/big is not a mount point")
	a.cluster.Apply().Exits(1).Says("nothing has changed")
	a.Equal("something was written beneath the disk", a.Host("w4").Has("/srv/big/*"), false)

	a.Host("w4").Mount("/srv/big")
	a.cluster.Plan().Succeeds()
}

func (a analytics) firstApply(*testing.T) {
	m1 := a.Host("m1")
	apply := a.cluster.Apply()
	apply.Until("software began to arrive", func() bool { return m1.Has(lab.AgentDir + "/software/*") })
	a.KillServer()
	apply.Says("Waiting for the server")
	a.StartServer()

	var format lab.Process
	apply.Until("the NameNode was being formatted", func() (found bool) {
		format, found = m1.Java("-format")
		return found
	})
	// Frozen, the format is sure to be under way for both of the crashes that follow.
	format.Signal(syscall.SIGSTOP)
	m1.KillAgent()
	a.KillServer()
	a.StartServer()
	m1.StartAgent()
	format.Signal(syscall.SIGCONT)

	apply.Succeeds()
	a.Equal("formats", a.formats(), 1)
	clusterID := m1.ClusterIDs("/srv")
	a.Equal("cluster IDs on m1", len(clusterID), 1)
	for worker := range firstRacks {
		a.Equal("cluster IDs on "+worker, a.Host(worker).ClusterIDs("/srv"), clusterID)
	}
}

// formats counts the times that a format began, whatever became of it.
func (a analytics) formats() int {
	log := a.Host("m1").Sh("cat " + lab.AgentDir + "/logs/analytics/hdfs/namenode/namenode-format.log")
	return strings.Count(log, "Starting NameNode")
}

func (a analytics) secondApply(*testing.T) {
	restarted := a.cluster.Restarts(func() { a.cluster.Apply().Succeeds().Says("No changes") })
	a.Equal("restarted", restarted, []string{})
}

func (a analytics) ensemble(*testing.T) {
	var racks, modes []string
	for name, instance := range a.cluster.Instances() {
		if strings.HasPrefix(name, "zookeeper/") {
			racks = append(racks, instance.Rack)
			modes = append(modes, zooKeeperMode(a.Lab, a.Host(instance.Host).IP))
		}
	}
	slices.Sort(racks)
	slices.Sort(modes)
	a.Equal("racks", slices.Compact(racks), []string{"/r1", "/r2"})
	a.Equal("modes", modes, []string{"follower", "follower", "leader"})
}

func (a analytics) usersAndDisks(t *testing.T) {
	daemons := a.cluster.AwaitHealthy()
	a.Equal("daemons", len(daemons), 3+5+6)
	for name, daemon := range daemons {
		service, _, _ := strings.Cut(name, "/")
		_, host, _ := strings.Cut(name, "@")
		a.Equal("the user of "+name, a.Host(host).Sh(`id -nu "$1"`, strconv.Itoa(daemon.UID)), service)
	}
	for host, disks := range map[string][]string{"m1": {"meta1", "meta2"}, "w1": {"disk1", "disk2"}, "w2": {"disk1"}, "w4": {"big"}} {
		for _, disk := range disks {
			if len(a.Host(host).ClusterIDs("/srv/"+disk)) == 0 {
				t.Errorf("HDFS stores nothing in /srv/%s on %s", disk, host)
			}
		}
		a.Equal("HDFS storage in the agent's directory on "+host, a.Host(host).ClusterIDs(lab.AgentDir), []string{})
	}
}

func (a analytics) checks(*testing.T) {
	instances := a.cluster.Instances()
	for _, name := range []string{"hdfs/namenode@m1", "yarn/nodemanager@w1"} {
		a.Equal("the version that "+name+" was found to have", instances[name].InstalledVersion, "3.5.0")
	}
	a.cluster.HasRacks(firstRacks)
	a.Howdah("check", "analytics").Succeeds().Says("Wrote and read /howdah-check", "Wrote and read "+checkedFile, "completed successfully")
	a.Equal("the racks of the replicas", a.cluster.ReplicaRacks(checkedFile), []string{"/r1", "/r2"})
}

// A job's history has the rack of each task as its application master resolved it.
func (a analytics) jobRacks(t *testing.T) {
	history := a.cluster.Hadoop("alice", `
		yarn jar "$examples" wordcount -Dmapreduce.jobhistory.jhist.format=json "$1" /tmp/alice/counted
		export HADOOP_USER_NAME=hdfs
		hdfs dfs -cat '/mr-history/tmp/alice/*.jhist' || hdfs dfs -cat '/mr-history/done/*/*/*/*/*-alice-*.jhist'`, checkedFile)
	seen := lab.Racks{}
	for _, task := range regexp.MustCompile(`"hostname":"(\w+)[^"]*","port":\d+,"rackname":"([^"]*)"`).FindAllStringSubmatch(history, -1) {
		seen[task[1]] = task[2]
	}
	if len(seen) == 0 {
		t.Fatalf("the history has no task:\n%s", history)
	}
	want := maps.Clone(firstRacks)
	maps.DeleteFunc(want, func(host, _ string) bool { _, ran := seen[host]; return !ran })
	a.Equal("the racks of the job's tasks", seen, want)
}
