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
	ID, Rack, State, HealthReport string
	NumContainers                 int
	TotalResource, UsedResource   resources
}

// resources has memory in MiB.
type resources struct{ Memory, VCores int64 }

func (n nodeManager) name() string {
	name, _, _ := net.SplitHostPort(n.ID)
	return strings.ToLower(name)
}

func (n nodeManager) closed() bool { return n.State == "RUNNING" && n.TotalResource.Memory == 0 }

// connected is false for the record of one that has gone.
func (n nodeManager) connected() bool {
	return slices.Contains([]string{"NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONING"}, n.State)
}

func awaitResourceManager(ctx context.Context, call capability.Call) (capability.Answer, error) {
	return capability.Answer{}, await(ctx, call.Report, masterPatience, func() (string, error) {
		_, err := activeResourceManager(ctx, webAddresses(call.Of("resourcemanager")))
		return "", err
	})
}

// awaitRegistration waits until the active one of the "resourcemanagers" has "node" as a member, healthy or not.
func awaitRegistration(ctx context.Context, with map[string]string) error {
	return await(ctx, nil, masterPatience, func() (string, error) {
		manager, err := activeResourceManager(ctx, strings.Fields(with["resourcemanagers"]))
		var answer struct{ Node nodeManager }
		if err == nil {
			err = fetch(ctx, http.MethodGet, origin(manager.Address)+"/ws/v1/cluster/nodes/"+url.PathEscape(with["node"]), &answer)
		}
		if err == nil && answer.Node.State != "RUNNING" && answer.Node.State != "UNHEALTHY" {
			err = fmt.Errorf("the ResourceManager has it as %s %s", answer.Node.State, answer.Node.HealthReport)
		}
		return "", err
	})
}

// decommissionNodeManagers returns once the ResourceManager, which has been told that the group is leaving, has let it go.
func decommissionNodeManagers(ctx context.Context, call capability.Call) (capability.Answer, error) {
	return capability.Answer{}, await(ctx, call.Report, masterPatience, func() (string, error) {
		f, err := listNodes(ctx, call)
		var waiting []string
		for _, member := range call.Group(0) {
			// One that is down has nothing left to finish.
			if node := f.byHost[member.Host]; member.Healthy && node.State == "DECOMMISSIONING" {
				waiting = append(waiting, fmt.Sprintf("%s waits for its applications, with %s", member.Host, plural(node.NumContainers, "container")))
			}
		}
		return strings.Join(waiting, ", "), err
	})
}
