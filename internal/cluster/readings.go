package cluster

import (
	"cmp"
	"iter"
	"reflect"
	"sync"
	"unique"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/wire"
)

// reading is how one instance is doing. It never changes.
type reading struct {
	InstanceStatus
	// uneventful means that it is healthy, follows, has no alert, and is not in maintenance.
	uneventful bool
	// online and report are what its host said. A report is replaced and never edited.
	online bool
	report []wire.InstanceStatus
}

// readings holds the last of each of a glance's instances, by service and in the same order.
// Between two looks at thousands of hosts, few have said anything new.
type readings struct {
	lock  sync.Mutex
	hosts map[string]fleet.Host
	next  *preview
	last  [][]*reading
}

// read compares with a preview, or for nil with whichever it last did. Nobody may edit the result.
func (g *glance) read(hosts map[string]fleet.Host, next *preview) [][]*reading {
	r := &g.readings
	r.lock.Lock()
	defer r.lock.Unlock()
	if next = cmp.Or(next, r.next, g.applied()); next != r.next {
		r.next, r.last = next, nil
	}
	if r.last != nil && sameView(hosts, r.hosts) {
		return r.last
	}
	all := make([][]*reading, len(g.Services))
	for i, service := range g.Services {
		all[i] = make([]*reading, len(service.Instances))
		for j := range service.Instances {
			host := hosts[service.Instances[j].Host]
			if r.last != nil && r.last[i][j].rests(&host) {
				all[i][j] = r.last[i][j]
			} else {
				all[i][j] = g.readOne(service.Instances[j], host, next)
			}
		}
	}
	r.hosts, r.last = hosts, all
	return all
}

// rests reports whether the reading rests on a host's last word.
func (r *reading) rests(host *fleet.Host) bool {
	return r.online == host.Online && len(r.report) == len(host.Instances) && (len(r.report) == 0 || &r.report[0] == &host.Instances[0])
}

func (s *state) readOne(instance placed, host fleet.Host, next *preview) *reading {
	r := &reading{InstanceStatus: instanceStatus(instance, host), online: host.Online, report: host.Instances}
	r.Maintenance, r.Rack, r.Pending = s.Maintenance[instance.Host], s.Racks[instance.Host], string(Remove)
	seen, present := observedOn(host, instance.Ref)
	if want, stays := next.instances[instance.Ref]; stays {
		r.Pending = string(pending(want, seen, present))
	}
	r.Stale = r.Pending != ""
	// Where equal texts are also the same in memory, comparing them reads none.
	if r.State == string(wire.Healthy) {
		r.State = string(wire.Healthy)
		r.uneventful = len(seen.Alerts) == 0 && !seen.Leader && !r.Maintenance
	}
	r.Component, r.InstalledVersion = unique.Make(r.Component).Value(), unique.Make(r.InstalledVersion).Value()
	return r
}

// byComponent yields the readings of each of a service's components, with the position of the first.
func byComponent(rows []*reading) iter.Seq2[int, []*reading] {
	return func(yield func(int, []*reading) bool) {
		for first, end := 0, 0; first < len(rows); first = end {
			for end < len(rows) && rows[end].Component == rows[first].Component {
				end++
			}
			if !yield(first, rows[first:end]) {
				return
			}
		}
	}
}

// sameView relies on the fleet giving out the same map for as long as no host changes.
func sameView(a, b map[string]fleet.Host) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// presence keeps what alerts need of the last view of the fleet.
type presence struct {
	lock  sync.Mutex
	view  map[string]fleet.Host
	hosts map[string]alert.Host
}

func (p *presence) of(view map[string]fleet.Host) map[string]alert.Host {
	p.lock.Lock()
	defer p.lock.Unlock()
	if !sameView(view, p.view) {
		p.view, p.hosts = view, make(map[string]alert.Host, len(view))
		for name, host := range view {
			p.hosts[name] = alert.Host{Online: host.Online, LastSeen: host.LastSeen}
		}
	}
	return p.hosts
}
