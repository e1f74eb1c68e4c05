package hadoop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
)

const longestHealthReport = 500

// fleetOfNodes is the active ResourceManager's NodeManagers.
type fleetOfNodes struct {
	manager ResourceManager
	// master is the host that it runs on.
	master string
	// byHost has one record for each host, and of several the one that is connected.
	byHost map[string]nodeManager
}

func listNodes(ctx context.Context, call capability.Call) (f fleetOfNodes, err error) {
	masters := call.Of("resourcemanager")
	if f.manager, err = activeResourceManager(ctx, webAddresses(masters)); err != nil {
		return f, err
	}
	f.master = masters[slices.Index(webAddresses(masters), f.manager.Address)].Host
	nodes, err := f.manager.nodeManagers(ctx)
	hosts := map[string]string{}
	for _, member := range call.Of(call.Component) {
		ip, _, _ := net.SplitHostPort(member.Ports["rpc"])
		hosts[addressOf(member)], hosts[ip] = member.Host, member.Host
	}
	f.byHost = map[string]nodeManager{}
	for _, node := range nodes {
		if host := hostCalled(ctx, hosts, node.name()); !f.byHost[host].connected() {
			f.byHost[host] = node
		}
	}
	return f, err
}

// hostCalled finds a name, or one of its IPs, among hosts' aliases. An unknown name stands for itself.
func hostCalled(ctx context.Context, hosts map[string]string, name string) string {
	if host := hosts[name]; host != "" {
		return host
	}
	ips, _ := net.DefaultResolver.LookupHost(ctx, name) // a name without an address is nobody's
	for _, ip := range ips {
		if host := hosts[ip]; host != "" {
			return host
		}
	}
	return name
}

func (f fleetOfNodes) view(ctx context.Context) (view survey.View, err error) {
	view = survey.View{Component: "resourcemanager", Host: f.master, Active: true}
	for host, node := range f.byHost {
		worker := survey.Worker{Host: host, Name: node.name(), State: node.State, Health: fmt.Sprintf("%.*s", longestHealthReport, strings.TrimSpace(node.HealthReport))}
		if node.connected() {
			worker.Rack = node.Rack
		}
		if node.State == "RUNNING" {
			worker.Usage = []survey.Usage{
				{Resource: "memory_mb", Used: node.UsedResource.Memory, Total: node.TotalResource.Memory},
				{Resource: "vcores", Used: node.UsedResource.VCores, Total: node.TotalResource.VCores},
			}
		}
		if worker.Idle = node.State != "RUNNING"; node.closed() {
			worker.Health = strings.TrimSpace("It offers no resources, as after a move that was cut short. " + worker.Health)
		}
		view.Workers = append(view.Workers, worker)
	}
	slices.SortFunc(view.Workers, func(a, b survey.Worker) int { return cmp.Compare(a.Host, b.Host) })
	view.Caches, err = cachesRacks(ctx, f.manager.Address)
	return view, err
}

// surveyYARN asks only the active ResourceManager, since no node registers with a standby.
func surveyYARN(ctx context.Context, call capability.Call) (capability.Answer, error) {
	f, err := listNodes(ctx, call)
	if err != nil {
		return capability.Answer{}, err
	}
	view, err := f.view(ctx)
	report := &survey.Report{Views: []survey.View{view}}
	if len(call.Question.Lose) > 0 {
		report.Capacity = f.capacityWithout(call.Question.Lose)
	}
	if call.Question.Locality && err == nil {
		report.Locality, err = f.manager.locality(ctx)
	}
	return capability.Answer{Survey: report}, err
}

func (f fleetOfNodes) capacityWithout(hosts []string) []survey.Capacity {
	all := []survey.Capacity{{Resource: "memory_mb"}, {Resource: "vcores"}}
	for host, node := range f.byHost {
		if node.State != "RUNNING" {
			continue
		}
		for i, amount := range []int64{node.TotalResource.Memory, node.TotalResource.VCores} {
			if all[i].Total += amount; !slices.Contains(hosts, host) {
				all[i].Left += amount
			}
		}
	}
	return all
}

// locality has the counts since the ResourceManager became active. A queue's take in those below it.
func (r ResourceManager) locality(ctx context.Context) (queues []survey.Locality, err error) {
	var answer struct {
		Beans []struct {
			Name      string
			Queue     string `json:"tag.Queue"`
			NodeLocal int64  `json:"AggregateNodeLocalContainersAllocated"`
			RackLocal int64  `json:"AggregateRackLocalContainersAllocated"`
			OffSwitch int64  `json:"AggregateOffSwitchContainersAllocated"`
		}
	}
	err = fetch(ctx, http.MethodGet, origin(r.Address)+"/jmx?qry=Hadoop:service=ResourceManager,name=QueueMetrics,*", &answer)
	for _, bean := range answer.Beans {
		if !strings.Contains(bean.Name, ",user=") {
			queues = append(queues, survey.Locality{Queue: bean.Queue, NodeLocal: bean.NodeLocal, RackLocal: bean.RackLocal, OffSwitch: bean.OffSwitch})
		}
	}
	slices.SortFunc(queues, func(a, b survey.Locality) int { return cmp.Compare(a.Queue, b.Queue) })
	return queues, err
}

// nodeManagers includes the records of those that have gone, so a host can be listed twice.
func (r ResourceManager) nodeManagers(ctx context.Context) ([]nodeManager, error) {
	var answer struct {
		Nodes struct{ Node oneOrMany[nodeManager] }
	}
	err := fetch(ctx, http.MethodGet, origin(r.Address)+"/ws/v1/cluster/nodes", &answer)
	return answer.Nodes.Node, err
}

// oneOrMany reads a list that some releases write as a lone object when it has one item.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]T)(l))
}
