package hadoop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"howdah.dev/howdah/internal/capability"
)

// roleTimeout keeps a master whose host is gone from holding up the search for the active one.
const roleTimeout = 10 * time.Second

// readBean takes a name such as NameNode,name=FSNamesystem, to which ::ATTRIBUTE can be added.
func readBean(ctx context.Context, address, name string, into any) error {
	verb := "qry"
	if strings.Contains(name, "::") {
		verb = "get"
	}
	var answer struct{ Beans []json.RawMessage }
	if err := fetch(ctx, http.MethodGet, origin(address)+"/jmx?"+url.Values{verb: {"Hadoop:service=" + name}}.Encode(), &answer); err != nil {
		return err
	}
	if len(answer.Beans) == 0 {
		return fmt.Errorf("%s has no %s yet", address, name)
	}
	return json.Unmarshal(answer.Beans[0], into)
}

var errNoActive = errors.New("none is active")

// findActive asks all the masters at once. It gives errNoActive only if each of them has answered.
func findActive(ctx context.Context, kind string, addresses []string, isActive func(context.Context, string) (bool, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, roleTimeout)
	defer cancel()
	type reply struct {
		address string
		active  bool
		err     error
	}
	replies := make(chan reply, len(addresses))
	for _, address := range addresses {
		go func() {
			active, err := isActive(ctx, address)
			replies <- reply{address, active, err}
		}()
	}
	why := errNoActive
	for range addresses {
		if r := <-replies; r.err != nil {
			why = r.err
		} else if r.active {
			return r.address, nil
		}
	}
	return "", fmt.Errorf("cannot find the active %s: %w", kind, why)
}

func activeNameNode(ctx context.Context, addresses []string, user string) (NameNode, error) {
	address, err := findActive(ctx, "NameNode", addresses, func(ctx context.Context, address string) (bool, error) {
		return NameNode{Address: address}.IsActive(ctx)
	})
	return NameNode{Address: address, User: user}, err
}

func activeIn(ctx context.Context, call capability.Call) (NameNode, error) {
	return activeNameNode(ctx, webAddresses(call.Of("namenode")), call.With["user"])
}

// IsActive is false for a standby.
func (n NameNode) IsActive(ctx context.Context) (bool, error) {
	var status struct{ State string }
	err := readBean(ctx, n.Address, "NameNode,name=NameNodeStatus", &status)
	return status.State == "active", err
}

// safeMode returns the NameNode's own account of why it takes no writes, or "".
func (n NameNode) safeMode(ctx context.Context) (string, error) {
	var info struct{ Safemode string }
	err := readBean(ctx, n.Address, "NameNode,name=NameNodeInfo::Safemode", &info)
	return strings.Join(strings.Fields(strings.TrimPrefix(info.Safemode, "Safe mode is ON.")), " "), err
}

// dataNode is what a NameNode knows of one.
type dataNode struct {
	// XferAddr is the IP that it connects from, and its data port.
	XferAddr, AdminState string
	// Location is its rack.
	Location string
	VolFails int
	// LastContact is in seconds, and the next three are in bytes.
	LastContact, Used, Remaining, Capacity int64
	// UnderReplicatedBlocks have yet to be copied before it can leave or rest.
	UnderReplicatedBlocks int
}

// dataNodes returns one of the lists LiveNodes, DeadNodes, DecomNodes and EnteringMaintenanceNodes, by the address that each reports.
// That includes its port where one of the members' does, as on nodes that several pods share.
func (n NameNode) dataNodes(ctx context.Context, list string, members ...capability.Member) (map[string]dataNode, error) {
	var info map[string]string
	if err := readBean(ctx, n.Address, "NameNode,name=NameNodeInfo::"+list, &info); err != nil {
		return nil, err
	}
	var listed map[string]dataNode
	if err := json.Unmarshal([]byte(info[list]), &listed); err != nil {
		return nil, fmt.Errorf("cannot read the %s of %s: %w", list, n.Address, err)
	}
	nodes, known := map[string]dataNode{}, map[string]bool{}
	for _, member := range members {
		known[addressOf(member)] = true
	}
	for endpoint, node := range listed {
		address := strings.ToLower(endpoint)
		if !known[address] {
			address, _, _ = net.SplitHostPort(address)
		}
		// One whose port or disks were replaced is listed twice for a while.
		if twin, listedTwice := nodes[address]; !listedTwice || node.LastContact < twin.LastContact {
			nodes[address] = node
		}
	}
	return nodes, nil
}

func addressOf(member capability.Member) string { return strings.ToLower(member.Address) }
