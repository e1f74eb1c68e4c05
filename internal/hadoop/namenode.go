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
	if err := fetch(ctx, http.MethodGet, "http://"+n.Address+"/topology", &page); err != nil {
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

// Replicas returns where each block of a file lies. A node's address is the name that it reports.
func (n NameNode) Replicas(ctx context.Context, file string) ([][]Node, error) {
	var answer struct {
		BlockLocations struct {
			BlockLocation []struct{ Hosts, TopologyPaths []string }
		}
	}
	if err := n.webHDFS(ctx, http.MethodGet, file, url.Values{"op": {"GETFILEBLOCKLOCATIONS"}}, &answer); err != nil {
		return nil, err
	}
	var blocks [][]Node
	for _, block := range answer.BlockLocations.BlockLocation {
		var replicas []Node
		for i := range min(len(block.Hosts), len(block.TopologyPaths)) {
			replicas = append(replicas, Node{Address: block.Hosts[i], Rack: path.Dir(block.TopologyPaths[i])})
		}
		blocks = append(blocks, replicas)
	}
	return blocks, nil
}

func (n NameNode) webHDFS(ctx context.Context, method, file string, query url.Values, into any) error {
	query.Set("user.name", n.User)
	target := url.URL{Scheme: "http", Host: n.Address, Path: "/webhdfs/v1" + file, RawQuery: query.Encode()}
	return fetch(ctx, method, target.String(), into)
}
