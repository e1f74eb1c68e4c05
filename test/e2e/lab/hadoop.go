//go:build e2e

package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/hadoop"
)

// Racks holds the rack of each host, by the host's name.
type Racks map[string]string

// NameNode returns the active one of those in the cluster's record.
func (c *Cluster) NameNode() hadoop.NameNode {
	c.lab.T.Helper()
	nameNode, err := hadoop.NameNodeIn(c.lab.T.Context(), c.Record("hdfs"), "hdfs")
	c.lab.Must(err)
	return nameNode
}

// ResourceManager returns the active one of those in the cluster's record.
func (c *Cluster) ResourceManager() hadoop.ResourceManager {
	c.lab.T.Helper()
	manager, err := hadoop.ResourceManagerIn(c.lab.T.Context(), c.Record("yarn"))
	c.lab.Must(err)
	return manager
}

// HasRacks ends the test unless HDFS and YARN both have exactly these workers and racks.
func (c *Cluster) HasRacks(want Racks) {
	c.lab.T.Helper()
	c.lab.Equal("the NameNode's racks", c.RacksOf(c.NameNode().Topology(c.lab.T.Context())), want)
	// A NodeManager that an agent has brought back by itself is healthy a moment before it registers.
	c.lab.Await("the ResourceManager to have these racks", func() error {
		if got := c.RacksOf(c.ResourceManager().Nodes(c.lab.T.Context())); !maps.Equal(got, want) {
			return fmt.Errorf("it has %v, and not %v", got, want)
		}
		return nil
	})
}

// ReplicaRacks returns the sorted racks that hold a file of one block.
func (c *Cluster) ReplicaRacks(file string) []string {
	c.lab.T.Helper()
	blocks, err := c.NameNode().Replicas(c.lab.T.Context(), file)
	c.lab.Must(err)
	c.lab.Equal("blocks of "+file, len(blocks), 1)
	return slices.Compact(slices.Sorted(maps.Values(c.RacksOf(blocks[0], nil))))
}

// RacksOf names the hosts in a master's answer.
func (c *Cluster) RacksOf(nodes []hadoop.Node, err error) Racks {
	c.lab.T.Helper()
	c.lab.Must(err)
	racks := Racks{}
	for _, node := range nodes {
		racks[c.lab.hostAt(node.Address)] = node.Rack
	}
	c.lab.Equal(fmt.Sprintf("hosts among %v", nodes), len(racks), len(nodes))
	return racks
}

// LiveSetting returns a value from the /conf page of the daemon at a web address.
func (c *Cluster) LiveSetting(address, key string) string {
	c.lab.T.Helper()
	var answer struct{ Property struct{ Value string } }
	c.lab.Must(json.Unmarshal([]byte(c.lab.Get("http://"+address+"/conf?name="+key)), &answer))
	return answer.Property.Value
}

// Hadoop runs a script on the ResourceManager's host as one of Hadoop's users, and returns its
// output. The script has the commands hdfs and yarn, and the examples jar in $examples.
func (c *Cluster) Hadoop(user, script string, args ...string) string {
	c.lab.T.Helper()
	return strings.TrimSpace(c.StartHadoop(user, script, args...).Succeeds().Stdout())
}

// StartHadoop is Hadoop without the wait.
func (c *Cluster) StartHadoop(user, script string, args ...string) *Command {
	c.lab.T.Helper()
	tools := AgentDir + "/clusters/" + c.Name + "/yarn/resourcemanager/conf/bin"
	// The two are one script, and only YARN's copy is open to this account.
	preamble := fmt.Sprintf(`hdfs() { yarn "$@"; }
		export PATH=%s:$PATH HADOOP_USER_NAME=%s
		examples=$(echo %s/software/hadoop-*/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar | cut -d' ' -f1)
		`, tools, user, AgentDir)
	host := c.lab.Host(c.lab.hostAt(c.ResourceManager().Address))
	return host.StartAs("yarn", shell(preamble+script, args)...)
}

// ClusterIDs returns the distinct IDs in the HDFS storage directories below a path.
func (h *Host) ClusterIDs(below string) []string {
	h.lab.T.Helper()
	return strings.Fields(h.Sh(`find "$1" -name VERSION -exec sed -n 's/^clusterID=//p' {} + | sort -u`, below))
}
