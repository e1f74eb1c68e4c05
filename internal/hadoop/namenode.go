package hadoop

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// NameNode is the web interface of a NameNode.
type NameNode struct {
	// Address is its host:port.
	Address string
	// User is whom WebHDFS calls act as.
	User string
}

// Node is a worker and the rack that its master has it in.
type Node struct {
	Address string `json:"id"`
	Rack    string `json:"rack"`
}

// NameNodeIn finds the active one of the NameNodes in HDFS's discovery record.
func NameNodeIn(ctx context.Context, record map[string]string, user string) (NameNode, error) {
	addresses, err := siteValues(record["hdfs-site.xml"], "dfs.namenode.http-address")
	if err != nil {
		return NameNode{}, err
	}
	return activeNameNode(ctx, addresses, user)
}

// Topology lists the DataNodes that the /topology page shows.
func (n NameNode) Topology(ctx context.Context) ([]Node, error) {
	var page string
	if err := fetch(ctx, http.MethodGet, origin(n.Address)+"/topology", &page); err != nil {
		return nil, err
	}
	var nodes []Node
	rack := ""
	for line := range strings.Lines(page) {
		switch words := strings.Fields(line); {
		case len(words) == 2 && words[0] == "Rack:":
			rack = words[1]
		case len(words) > 0 && rack != "":
			nodes = append(nodes, Node{Address: words[0], Rack: rack})
		}
	}
	return nodes, nil
}

// location is where one block of a file lies.
type location struct {
	Offset, Length       int64
	Hosts, TopologyPaths []string
}

// holders has each node's address as the name that it reports.
func (l location) holders() (nodes []Node) {
	for i := range min(len(l.Hosts), len(l.TopologyPaths)) {
		nodes = append(nodes, Node{Address: l.Hosts[i], Rack: path.Dir(l.TopologyPaths[i])})
	}
	return nodes
}

func (n NameNode) locations(ctx context.Context, file string) ([]location, error) {
	var answer struct {
		BlockLocations struct{ BlockLocation []location }
	}
	err := n.webHDFS(ctx, http.MethodGet, file, url.Values{"op": {"GETFILEBLOCKLOCATIONS"}}, &answer)
	return answer.BlockLocations.BlockLocation, err
}

// Replicas returns where each block of a file lies.
func (n NameNode) Replicas(ctx context.Context, file string) (blocks [][]Node, err error) {
	locations, err := n.locations(ctx, file)
	for _, block := range locations {
		blocks = append(blocks, block.holders())
	}
	return blocks, err
}

func (n NameNode) webHDFS(ctx context.Context, method, file string, query url.Values, into any) error {
	query.Set("user.name", n.User)
	target := url.URL{Path: "/webhdfs/v1" + file, RawQuery: query.Encode()}
	return fetch(ctx, method, origin(n.Address)+target.String(), into)
}
