package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/window"
	"howdah.dev/howdah/internal/wire"
)

// sightLasts is the least that the masters' word lasts, before someone who looks has them asked again.
const sightLasts = 15 * time.Second

// The conditions of a host, besides an instance's healthy, stopped and degraded.
const (
	conditionOffline     = "offline"
	conditionMaintenance = "maintenance"
)

// Room is a cluster's hosts in their racks, with what the masters last said of them.
type Room struct {
	// SurveyedAt is zero until the masters have been asked, and Gaps names those that did not answer.
	SurveyedAt time.Time
	Gaps       []string
	Racks      []RoomRack
	Hosts      window.Page[RoomHost]
}

// RoomRack counts a rack's hosts.
type RoomRack struct {
	Name                      string
	Hosts, Troubled, Disputed int
}

// RoomHost is a host in its declared rack.
type RoomHost struct {
	Name, Rack, Condition string
	// Disputed means that a master has it in another rack.
	Disputed   bool
	Components []string
	Workers    []survey.NodeWorker
}

// sight is what a cluster's masters said when they were last asked.
type sight struct {
	at    time.Time
	lasts time.Duration
	// revision is the cluster's then, or 0 if it was changing.
	revision int64
	workers  map[string][]survey.NodeWorker
	usage    []survey.Usage
	gaps     []string
}

func (s *surveyed) keepSight(reports []survey.Report, steady bool, took time.Duration) {
	nodes := s.site.Nodes(reports)
	seen := sight{at: time.Now(), lasts: max(sightLasts, restFactor*took), workers: make(map[string][]survey.NodeWorker, len(nodes)), usage: survey.TotalUsage(nodes), gaps: survey.Gaps(reports)}
	if steady {
		seen.revision = s.current.Revision
	}
	for _, node := range nodes {
		seen.workers[node.Host] = node.Workers
	}
	s.sights.Store(s.current.Name, seen)
}

// lastSight never waits for a master. If its answer is old, a newer one is on its way.
func (m *Manager) lastSight(current *glance) (seen sight) {
	if last, found := m.sights.Load(current.Name); found {
		seen = last.(sight)
	}
	if time.Since(seen.at) > seen.lasts || seen.revision != current.Revision {
		select {
		case m.wantedSights <- current.Name:
		default:
		}
	}
	return seen
}

// Room answers from memory. The window matches hosts and racks.
func (m *Manager) Room(ctx context.Context, cluster string, w window.Window) (Room, error) {
	current, err := m.glance(ctx, cluster)
	if err != nil {
		return Room{}, err
	}
	seen, hosts := m.lastSight(current), m.fleet.ByName()
	room := Room{SurveyedAt: seen.at, Gaps: seen.gaps}
	for _, name := range current.byRack() {
		host := RoomHost{Name: name, Rack: current.Racks[name], Condition: current.condition(hosts[name]), Workers: seen.workers[name]}
		// What they said before a move is no dispute.
		host.Disputed = seen.revision == current.Revision &&
			slices.ContainsFunc(host.Workers, func(worker survey.NodeWorker) bool { return cmp.Or(worker.Rack, host.Rack) != host.Rack })
		if len(room.Racks) == 0 || room.Racks[len(room.Racks)-1].Name != host.Rack {
			room.Racks = append(room.Racks, RoomRack{Name: host.Rack})
		}
		rack, troubled := &room.Racks[len(room.Racks)-1], host.Condition != string(wire.Healthy)
		if rack.Hosts++; troubled {
			rack.Troubled++
		}
		if host.Disputed {
			rack.Disputed++
		}
		if w.Admits(troubled || host.Disputed, name, host.Rack) {
			room.Hosts.Add(w, host)
		}
	}
	for i, host := range room.Hosts.Items {
		for _, instance := range hosts[host.Name].Instances {
			if instance.Cluster == cluster {
				room.Hosts.Items[i].Components = append(room.Hosts.Items[i].Components, keyOf(instance.Ref))
			}
		}
	}
	return room, nil
}

func (s *state) condition(host fleet.Host) string {
	switch {
	case s.Maintenance[host.Name]:
		return conditionMaintenance
	case !host.Online:
		return conditionOffline
	}
	condition, count := string(wire.Healthy), 0
	for _, instance := range host.Instances {
		if instance.Cluster != s.Name {
			continue
		}
		if condition, count = combine(count, condition, string(instance.State)), count+1; len(instance.Alerts) > 0 {
			condition = stateDegraded
		}
	}
	return condition
}
