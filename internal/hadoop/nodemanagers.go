package hadoop

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/capability"
)

// nodeManager is what a ResourceManager knows of one.
type nodeManager struct {
	ID, State, HealthReport string
	NumContainers           int
}

func awaitResourceManager(ctx context.Context, call capability.Call) (capability.Answer, error) {
	return capability.Answer{}, await(ctx, call.Report, masterPatience, func() (string, error) {
		_, err := activeResourceManager(ctx, webAddresses(call.Of("resourcemanager")))
		return "", err
	})
}

// awaitRegistration waits until the active one of the "resourcemanagers" has "node" running.
func awaitRegistration(ctx context.Context, with map[string]string) error {
	return await(ctx, nil, masterPatience, func() (string, error) {
		manager, err := activeResourceManager(ctx, strings.Fields(with["resourcemanagers"]))
		var answer struct{ Node nodeManager }
		if err == nil {
			err = fetch(ctx, http.MethodGet, "http://"+manager.Address+"/ws/v1/cluster/nodes/"+url.PathEscape(with["node"]), &answer)
		}
		if err == nil && answer.Node.State != "RUNNING" {
			err = fmt.Errorf("the ResourceManager has it as %s %s", answer.Node.State, answer.Node.HealthReport)
		}
		return "", err
	})
}

// decommissionNodeManagers returns once the ResourceManager, which has been told that the group is leaving, has let it go.
func decommissionNodeManagers(ctx context.Context, call capability.Call) (capability.Answer, error) {
	return capability.Answer{}, await(ctx, call.Report, masterPatience, func() (string, error) {
		manager, err := activeResourceManager(ctx, webAddresses(call.Of("resourcemanager")))
		var answer struct{ Nodes struct{ Node []nodeManager } }
		if err == nil {
			err = fetch(ctx, http.MethodGet, "http://"+manager.Address+"/ws/v1/cluster/nodes?states=DECOMMISSIONING", &answer)
		}
		var waiting []string
		for _, node := range answer.Nodes.Node {
			// One that is down has nothing left to finish.
			if index := slices.IndexFunc(call.Group(0), func(member capability.Member) bool { return member.Healthy && node.is(ctx, member) }); index >= 0 {
				waiting = append(waiting, fmt.Sprintf("%s waits for its applications, with %s", call.Group(0)[index].Host, plural(node.NumContainers, "container")))
			}
		}
		slices.Sort(waiting)
		return strings.Join(waiting, ", "), err
	})
}

// is allows for a node that goes by another of its host's names.
func (n nodeManager) is(ctx context.Context, member capability.Member) bool {
	name, _, _ := net.SplitHostPort(n.ID)
	if strings.EqualFold(name, member.Address) {
		return true
	}
	ip, _, _ := net.SplitHostPort(member.Ports["rpc"])
	ips, _ := net.DefaultResolver.LookupHost(ctx, name) // a name without an address is nobody's
	return slices.Contains(ips, ip)
}
