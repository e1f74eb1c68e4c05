// Package survey holds what a service's masters say about their workers and racks, and works out what
// follows from that. It knows no service, and asks nobody: a capability fills in each Report.
package survey

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Question says what a report should hold besides its views. Agents are sent it.
type Question struct {
	// Blocks asks where the data lies, which means reading all of a file system's metadata.
	Blocks bool `json:"blocks,omitempty"`
	// Lose lists hosts to imagine gone.
	Lose []string `json:"lose,omitempty"`
	// File is one whose replicas are wanted.
	File     string `json:"file,omitempty"`
	Locality bool   `json:"locality,omitempty"`
	// Limit is the most files or blocks to list.
	Limit int `json:"limit,omitempty"`
}

// Report is one service's answer. It leaves out what does not apply to the service.
type Report struct {
	// Service and Component name the workers. Whoever asks fills them in.
	Service   string `json:"-"`
	Component string `json:"-"`
	// Error says why the answer, or part of it, is missing.
	Error string `json:"error,omitempty"`

	Views     []View     `json:"views,omitempty"`
	Placement *Placement `json:"placement,omitempty"`
	Findings  []Finding  `json:"findings,omitempty"`
	Files     *LostFiles `json:"files,omitempty"`
	Capacity  []Capacity `json:"capacity,omitempty"`
	Locality  []Locality `json:"locality,omitempty"`
	File      *File      `json:"file,omitempty"`
}

func (r Report) key() string { return r.Service + "/" + r.Component }

// View is what one master has on record.
type View struct {
	// Component and Host are the master's own.
	Component string `json:"component"`
	Host      string `json:"host"`
	Active    bool   `json:"active,omitempty"`
	// Caches means that it keeps a worker's first rack until it is restarted itself.
	Caches  bool     `json:"caches,omitempty"`
	Error   string   `json:"error,omitempty"`
	Workers []Worker `json:"workers,omitempty"`
}

// Worker is a master's record of one.
type Worker struct {
	// Host is the cluster's name for it, and Name is what it calls itself.
	Host string `json:"host"`
	Name string `json:"name"`
	// Rack is empty for one that is not connected, whose record says nothing about where it will be.
	Rack   string `json:"rack,omitempty"`
	State  string `json:"state"`
	Health string `json:"health,omitempty"`
	// Idle means that its master gives it no work.
	Idle  bool    `json:"idle,omitempty"`
	Usage []Usage `json:"usage,omitempty"`
}

// Usage is how much of something there is, and how much is taken.
type Usage struct {
	// Service is filled in by Nodes.
	Service  string `json:"-"`
	Resource string `json:"resource"`
	Used     int64  `json:"used"`
	Total    int64  `json:"total"`
}

// Placement counts blocks by the racks in which their hosts really are.
type Placement struct {
	Blocks int64 `json:"blocks"`
	// Misplaced blocks have all their replicas, on too few racks. SingleRack counts those of them that are on one.
	Misplaced   int64 `json:"misplaced"`
	SingleRack  int64 `json:"single_rack"`
	BytesToCopy int64 `json:"bytes_to_copy"`
	// MisReplicated is the service's own count, which goes by the racks that it believes in.
	MisReplicated int64 `json:"mis_replicated"`
}

// LostFiles are those that can be read now, and could not be without some hosts.
type LostFiles struct {
	Count int      `json:"count"`
	Names []string `json:"names,omitempty"`
	// Unreadable counts those that cannot be read even now.
	Unreadable int `json:"unreadable,omitempty"`
}

// Capacity is how much there is of something, and how much would be left without some hosts.
type Capacity struct {
	Resource string `json:"resource"`
	Total    int64  `json:"total"`
	Left     int64  `json:"left"`
}

// Locality counts a queue's containers by how near they were to what they asked for.
type Locality struct {
	Queue     string `json:"queue"`
	NodeLocal int64  `json:"node_local"`
	RackLocal int64  `json:"rack_local"`
	OffSwitch int64  `json:"off_switch"`
}

// Site is a cluster as it is declared.
type Site struct {
	// Racks gives each host's. It lacks those of a foreign cluster's hosts that nothing tells.
	Racks map[string]string
	// Unplaced holds the hosts that are in their rack only because it is the fallback.
	Unplaced map[string]bool
	Groups   []Group
}

// The kinds of group whose racks matter.
const (
	Workers = "workers"
	Quorum  = "quorum"
	// Standbys is a group of which any one member can lead.
	Standbys = "standbys"
)

// Group is the instances of one component.
type Group struct {
	Service, Component string
	// Kind may be empty.
	Kind  string
	Hosts []string
	// Down lists those of the hosts on which it does not serve now.
	Down []string
}

func (g Group) key() string { return g.Service + "/" + g.Component }

// survives reports whether the group works with so many of its members.
func (g Group) survives(members int) bool {
	return members > 0 && (g.Kind != Quorum || 2*members > len(g.Hosts))
}

// byRack leaves out hosts whose rack is not known.
func (s Site) byRack(hosts []string) map[string][]string {
	racks := map[string][]string{}
	for _, host := range hosts {
		if rack := s.Racks[host]; rack != "" {
			racks[rack] = append(racks[rack], host)
		}
	}
	return racks
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func inOrder(rackA, hostA, rackB, hostB string) int {
	return cmp.Or(strings.Compare(rackA, rackB), strings.Compare(hostA, hostB))
}

func count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return fmt.Sprint(number, " ", noun)
}
