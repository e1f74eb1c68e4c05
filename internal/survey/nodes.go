package survey

import (
	"cmp"
	"slices"
)

// The states of a worker about which its master says nothing.
const (
	StateUnknown      = "UNKNOWN"
	StateUnregistered = "UNREGISTERED"
)

// Node is a host that runs a worker.
type Node struct {
	Host, Rack string
	Workers    []NodeWorker
}

// NodeWorker is what a service's active master says of a host.
type NodeWorker struct {
	Service, State, Rack, Health string
	Usage                        []Usage
}

// Nodes orders hosts by rack. It leaves out those that a master only remembers.
func (s Site) Nodes(reports []Report) (nodes []Node) {
	byHost := map[string][]NodeWorker{}
	for _, report := range reports {
		workers, otherwise := map[string]NodeWorker{}, NodeWorker{Service: report.Service, State: StateUnknown}
		active := slices.IndexFunc(report.Views, func(view View) bool { return view.Active && view.Error == "" })
		if active >= 0 {
			otherwise.State = StateUnregistered
		}
		for _, group := range s.Groups {
			if group.key() == report.key() {
				for _, host := range group.Hosts {
					workers[host] = otherwise
				}
			}
		}
		if active >= 0 {
			for _, w := range report.Views[active].Workers {
				if _, declared := workers[w.Host]; declared || w.Rack != "" {
					for i := range w.Usage {
						w.Usage[i].Service = report.Service
					}
					workers[w.Host] = NodeWorker{Service: report.Service, State: w.State, Rack: w.Rack, Health: w.Health, Usage: w.Usage}
				}
			}
		}
		for host, worker := range workers {
			byHost[host] = append(byHost[host], worker)
		}
	}
	for host, workers := range byHost {
		nodes = append(nodes, Node{Host: host, Rack: cmp.Or(s.Racks[host], workers[0].Rack), Workers: workers})
	}
	slices.SortFunc(nodes, func(a, b Node) int { return inOrder(a.Rack, a.Host, b.Rack, b.Host) })
	return nodes
}

// TotalUsage adds up each service's resources.
func TotalUsage(nodes []Node) (totals []Usage) {
	for _, node := range nodes {
		for _, worker := range node.Workers {
			for _, own := range worker.Usage {
				at := slices.IndexFunc(totals, func(total Usage) bool { return total.Service == own.Service && total.Resource == own.Resource })
				if at < 0 {
					totals = append(totals, own)
					continue
				}
				totals[at].Used += own.Used
				totals[at].Total += own.Total
			}
		}
	}
	slices.SortStableFunc(totals, func(a, b Usage) int { return cmp.Compare(a.Service, b.Service) })
	return totals
}

// Gaps says which masters have not answered.
func Gaps(reports []Report) (gaps []string) {
	for _, report := range reports {
		if report.Error != "" {
			gaps = append(gaps, "cannot ask "+report.Service+": "+report.Error)
		}
		for _, view := range report.Views {
			if view.Error != "" {
				gaps = append(gaps, "cannot ask "+report.Service+"/"+view.Component+" on "+view.Host+": "+view.Error)
			}
		}
	}
	return gaps
}
