package hadoop

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
)

func drainTime(call capability.Call) time.Duration {
	return time.Duration(number(call.With["seconds"])) * time.Second
}

func (f fleetOfNodes) containersOn(members []capability.Member) (containers int) {
	for _, member := range members {
		if node := f.byHost[member.Host]; node.connected() {
			containers += node.NumContainers
		}
	}
	return containers
}

// previewContainers takes the same "seconds" as drainNodeManagers.
func previewContainers(ctx context.Context, call capability.Call) (capability.Answer, error) {
	f, err := listNodes(ctx, call)
	if err != nil {
		return capability.Answer{}, err
	}
	if caches, err := cachesRacks(ctx, f.manager.Address); caches || err != nil {
		return capability.Answer{Note: "the ResourceManager restarts, and the NodeManagers need not"}, err
	}
	containers := f.containersOn(call.Group(0))
	answer := capability.Answer{Figures: map[string]int64{"containers": int64(containers)}, Note: "no container runs there now"}
	if containers > 0 {
		answer.Note = fmt.Sprintf("it has %s there; those that have not finished after %s are ended", plural(containers, "container"), drainTime(call))
	}
	return answer, nil
}

// drainNodeManagers gives the group's containers some "seconds" to finish, and has the scheduler place no more there.
// It does that by taking the nodes' resources away, which they bring back when they register again.
func drainNodeManagers(ctx context.Context, call capability.Call) (answer capability.Answer, err error) {
	began, group := time.Now(), call.Group(0)
	taken := map[string]resources{}
	var manager ResourceManager
	err = await(ctx, call.Report, masterPatience, func() (string, error) {
		f, err := listNodes(ctx, call)
		if err != nil {
			return "", err
		}
		manager = f.manager
		// With no node left to offer anything, the ResourceManager would turn new applications away.
		if f.capacityWithout(call.Groups[0])[0].Left > 0 {
			if closed, err := f.closeNodes(ctx, call, taken); closed || err != nil {
				return "closing it to new containers", err
			}
		}
		switch containers := f.containersOn(group); {
		case containers == 0:
			answer.Note = "no container runs there"
		case time.Since(began) >= drainTime(call):
			answer.Note = fmt.Sprintf("%s did not finish within %s", plural(containers, "container"), drainTime(call))
		default:
			return "waiting for " + plural(containers, "container"), nil
		}
		return "", nil
	})
	if err != nil {
		giveBack, cancel := context.WithTimeout(context.WithoutCancel(ctx), roleTimeout)
		defer cancel()
		for id, had := range taken {
			_ = manager.setResources(giveBack, call.With["user"], id, had) // or else the next apply does
		}
	}
	return answer, err
}

// closeNodes reports whether any of the group was still open, and notes what those had.
func (f fleetOfNodes) closeNodes(ctx context.Context, call capability.Call, taken map[string]resources) (closed bool, err error) {
	for host, node := range f.byHost {
		if node.State == "RUNNING" && !node.closed() && slices.Contains(call.Groups[0], host) {
			closed, taken[node.ID] = true, node.TotalResource
			if err := f.manager.setResources(ctx, call.With["user"], node.ID, resources{}); err != nil {
				return closed, err
			}
		}
	}
	return closed, nil
}

// setResources ends no container, even if more run there than then fit. It speaks XML, which releases agree on.
func (r ResourceManager) setResources(ctx context.Context, user, node string, to resources) error {
	body := fmt.Sprintf("<resourceOption><resource><memory>%d</memory><vCores>%d</vCores></resource><overCommitTimeout>-1</overCommitTimeout></resourceOption>", to.Memory, to.VCores)
	target := origin(r.Address) + "/ws/v1/cluster/nodes/" + url.PathEscape(node) + "/resource?" + url.Values{"user.name": {user}}.Encode()
	return send(ctx, http.MethodPost, target, body, new(string))
}

// reopen undoes a drain that no restart has followed. Only the NodeManager's configuration still tells what it has to offer.
func (f fleetOfNodes) reopen(ctx context.Context, call capability.Call) error {
	for _, member := range call.Group(0) {
		if node := f.byHost[member.Host]; node.closed() {
			memory, noMemory := setting(ctx, member.Ports["http"], "yarn.nodemanager.resource.memory-mb")
			cores, noCores := setting(ctx, member.Ports["http"], "yarn.nodemanager.resource.cpu-vcores")
			if err := cmp.Or(noMemory, noCores); err != nil {
				return err
			}
			offered := resources{int64(number(memory)), int64(number(cores))}
			if err := f.manager.setResources(ctx, call.With["user"], node.ID, offered); err != nil {
				return err
			}
		}
	}
	return nil
}

func confirmNodeManagers(ctx context.Context, call capability.Call) (capability.Answer, error) {
	return confirmRacks(ctx, call, func() ([]survey.View, error) {
		f, err := listNodes(ctx, call)
		if err == nil {
			err = f.reopen(ctx, call)
		}
		if err != nil {
			return nil, err
		}
		view, err := f.view(ctx)
		return []survey.View{view}, err
	})
}
