package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/hadoop"
)

// checkedFile is the file that HDFS's check leaves behind.
const checkedFile = "/user/hdfs/howdah-check.txt"

// verify asks the daemons themselves, at the addresses in their records, and prints
// their answers. It fails if those differ from the cluster file.
func (r run) verify(ctx context.Context) error {
	cluster, err := r.API.Cluster(ctx, clusterName)
	if err != nil {
		return err
	}
	return errors.Join(r.verifyHDFS(ctx, cluster), r.verifyYARN(ctx, cluster))
}

func (r run) verifyHDFS(ctx context.Context, cluster client.Cluster) error {
	record, err := r.API.Record(ctx, clusterName, "hdfs")
	if err != nil {
		return err
	}
	nameNode, err := hadoop.NameNodeIn(ctx, record, "hdfs")
	if err != nil {
		return err
	}
	nodes, err := nameNode.Topology(ctx)
	if err != nil {
		return err
	}
	r.out.Line("\nHDFS's DataNodes, from http://%s/topology", nameNode.Address)
	racks := r.printByRack(nodes)
	if err := sameRacks("the NameNode", racks, racksOf(cluster, "datanode")); err != nil {
		return err
	}
	blocks, err := nameNode.Replicas(ctx, checkedFile)
	if err != nil {
		return err
	}
	if len(blocks) != 1 {
		return fmt.Errorf("%s has %d blocks instead of one", checkedFile, len(blocks))
	}
	r.out.Line("\nThe replicas of %s", checkedFile)
	if spread := r.printByRack(blocks[0]); len(spread) < min(2, len(racks), len(blocks[0])) {
		return fmt.Errorf("the replicas of %s all lie on one rack", checkedFile)
	}
	return nil
}

func (r run) verifyYARN(ctx context.Context, cluster client.Cluster) error {
	record, err := r.API.Record(ctx, clusterName, "yarn")
	if err != nil {
		return err
	}
	manager, err := hadoop.ResourceManagerIn(ctx, record)
	if err != nil {
		return err
	}
	nodes, err := manager.Nodes(ctx)
	if err != nil {
		return err
	}
	r.out.Line("\nYARN's nodes, from http://%s/cluster/nodes", manager.Address)
	if err := sameRacks("the ResourceManager", r.printByRack(nodes), racksOf(cluster, "nodemanager")); err != nil {
		return err
	}
	jobs, err := manager.Applications(ctx)
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		return errors.New("the ResourceManager knows of no job")
	}
	job := slices.MaxFunc(jobs, func(a, b hadoop.Application) int { return cmp.Compare(a.StartedTime, b.StartedTime) })
	r.out.Line("\nYARN's last job\n  %s (%s): %s, %s", job.ID, job.Name, job.State, job.FinalStatus)
	if job.FinalStatus != "SUCCEEDED" {
		return fmt.Errorf("the job %s ended as %s", job.ID, job.FinalStatus)
	}
	return nil
}

// printByRack returns how many nodes each rack has.
func (r run) printByRack(nodes []hadoop.Node) map[string]int {
	byRack, counts := map[string][]string{}, map[string]int{}
	for _, node := range nodes {
		label := node.Address
		for i, name := range hostNames {
			if ip, _, _ := strings.Cut(node.Address, ":"); ip == r.site.hostAddress(i) {
				label = fmt.Sprintf("%s (%s)", name, node.Address)
			}
		}
		byRack[node.Rack] = append(byRack[node.Rack], label)
		counts[node.Rack]++
	}
	for _, rack := range slices.Sorted(maps.Keys(byRack)) {
		r.out.Line("  %s  %s", rack, strings.Join(slices.Sorted(slices.Values(byRack[rack])), ", "))
	}
	return counts
}

func racksOf(cluster client.Cluster, component string) map[string]int {
	counts := map[string]int{}
	for _, service := range cluster.Services {
		for _, instance := range service.Instances {
			if instance.Component == component {
				counts[instance.Rack]++
			}
		}
	}
	return counts
}

func sameRacks(master string, seen, wanted map[string]int) error {
	if !maps.Equal(seen, wanted) {
		return fmt.Errorf("%s counts the workers by rack as %v, but the cluster file has %v", master, seen, wanted)
	}
	return nil
}

func (r run) suggest(ctx context.Context) error {
	link, err := r.API.ConsoleLink(ctx, linkLife)
	if err != nil {
		return err
	}
	r.out.Line(`
The cluster is up. This link opens the console and logs you in, once; "howdah console" prints another:

  %s

Or, in another shell, try:

  . %s
  howdah status
  howdah discovery get demo/hdfs
  hdfs dfs -put -f /etc/services /tmp/ && hdfs fsck /tmp/services -files -blocks -racks
  yarn jar "$HADOOP_EXAMPLES" pi 2 100
  howdah plan -f %s    # after changing it

Every port that has a bind setting is on loopback. MapReduce has none for these, so they
listen on all addresses, at random ports: each NodeManager's shuffle and, while a job
runs, its application master's. Hadoop is unauthenticated, so whoever can reach it can
run jobs on this machine.

Ctrl-C stops everything.`, link, shellquote.Join(r.site.path(envFile)), shellquote.Join(r.site.clusterFile()))
	return nil
}
