//go:build e2e

package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/hadoop"

	"howdah.dev/howdah/test/steps"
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
	c.lab.Equal("the NameNode's racks", c.racks(c.NameNode().Topology(c.lab.T.Context())), want)
	c.lab.Equal("the ResourceManager's racks", c.racks(c.ResourceManager().Nodes(c.lab.T.Context())), want)
}

// ReplicaRacks returns the sorted racks that hold a file of one block.
func (c *Cluster) ReplicaRacks(file string) []string {
	c.lab.T.Helper()
	blocks, err := c.NameNode().Replicas(c.lab.T.Context(), file)
	c.lab.Must(err)
	c.lab.Equal("blocks of "+file, len(blocks), 1)
	return slices.Compact(slices.Sorted(maps.Values(c.racks(blocks[0], nil))))
}

func (c *Cluster) racks(nodes []hadoop.Node, err error) Racks {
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
	request, err := http.NewRequestWithContext(c.lab.T.Context(), http.MethodGet, "http://"+address+"/conf?name="+key, nil)
	c.lab.Must(err)
	request.Header.Set("Accept", "application/json")
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: steps.Patience}
	response, err := direct.Do(request)
	c.lab.Must(err)
	defer func() { _ = response.Body.Close() }() // it has been read
	c.lab.Equal("the answer to "+request.URL.String(), response.StatusCode, http.StatusOK)
	var answer struct{ Property struct{ Value string } }
	c.lab.Must(json.NewDecoder(response.Body).Decode(&answer))
	return answer.Property.Value
}

// Hadoop runs a script on the ResourceManager's host as one of Hadoop's users, and returns its
// output. The script has the commands hdfs and yarn, and the examples jar in $examples.
func (c *Cluster) Hadoop(user, script string, args ...string) string {
	c.lab.T.Helper()
	tools := AgentDir + "/clusters/" + c.Name + "/yarn/resourcemanager/conf/bin"
	// The two are one script, and only YARN's copy is open to this account.
	preamble := fmt.Sprintf(`hdfs() { yarn "$@"; }
		export PATH=%s:$PATH HADOOP_USER_NAME=%s
		examples=$(echo %s/software/hadoop-*/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar)
		`, tools, user, AgentDir)
	host := c.lab.Host(c.lab.hostAt(c.ResourceManager().Address))
	return strings.TrimSpace(host.StartAs("yarn", shell(preamble+script, args)...).Succeeds().Stdout())
}

// ClusterIDs returns the distinct IDs in the HDFS storage directories below a path.
func (h *Host) ClusterIDs(below string) []string {
	h.lab.T.Helper()
	return strings.Fields(h.Sh(`find "$1" -name VERSION -exec sed -n 's/^clusterID=//p' {} + | sort -u`, below))
}
