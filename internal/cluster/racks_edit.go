package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/yamlfile"
)

// Inventory is a cluster's racks, as they were last applied.
type Inventory struct {
	Hosts []RackedHost
	// Table has every name, IP and subnet that the daemons are told of.
	Table topology.Table
}

// RackedHost is a host with its other names and its IPs.
type RackedHost struct {
	Name, Rack string
	Aliases    []string
}

func namesAmong(hosts map[string]fleet.Host) spec.NamesOf {
	facts := map[string]wire.Facts{}
	for name, host := range hosts {
		facts[name] = host.Facts
	}
	return layout.NamesIn(facts)
}

// Inventory returns a cluster's racks.
func (m *Manager) Inventory(ctx context.Context, cluster string) (Inventory, error) {
	current, err := m.existing(ctx, cluster)
	if err != nil {
		return Inventory{}, err
	}
	return current.inventory(m.hosts(ctx, nil)), nil
}

func (s *state) inventory(hosts map[string]fleet.Host) Inventory {
	file, namesOf := spec.Parse(s.Source), namesAmong(hosts)
	var inventory Inventory
	for i, host := range file.Members {
		file.Members[i].Rack = s.Racks[host.Name]
		inventory.Hosts = append(inventory.Hosts, RackedHost{Name: host.Name, Rack: s.Racks[host.Name], Aliases: namesOf(host.Name)[1:]})
	}
	inventory.Table = file.Topology(namesOf)
	inventory.Table[topology.Others] = inventory.Table.Fallback()
	return inventory
}

// RackEdit is what every request to change racks has.
type RackEdit struct {
	Cluster, Note    string
	AllowUnavailable bool
}

// PlanRackMove plans to put hosts in a rack. They are named as for a restart.
func (m *Manager) PlanRackMove(ctx context.Context, user string, edit RackEdit, patterns []string, written string) (Plan, error) {
	current, err := m.existing(ctx, edit.Cluster)
	if err != nil {
		return Plan{}, err
	}
	rack, err := topology.ParseRack(written)
	switch _, isHost := current.Racks[topology.Spell(written)]; {
	case err != nil:
		return Plan{}, refuse(ErrInvalid, "%v", err)
	case isHost:
		return Plan{}, refuse(ErrInvalid, "%s is a host; the rack comes last, and starts with a slash", written)
	case len(patterns) == 0:
		return Plan{}, refuse(ErrInvalid, "name at least one host")
	}
	hosts, err := current.selectHosts(patterns)
	if err != nil {
		return Plan{}, err
	}
	rows := topology.Table{}
	for _, host := range hosts {
		if current.Racks[host] != rack {
			rows[host] = rack
		}
	}
	return m.planRacks(ctx, user, edit, fmt.Sprintf("move %s to %s", spec.SomeOf(hosts), rack), rows, false)
}

// PlanRackImport plans to take in racks by name, IP and subnet. With replace, they are all the racks that stay.
func (m *Manager) PlanRackImport(ctx context.Context, user string, edit RackEdit, written map[string]string, replace bool) (Plan, error) {
	if len(written) == 0 {
		return Plan{}, refuse(ErrInvalid, "there is no rack to import")
	}
	var mistakes yamlfile.Problems
	builder := topology.Builder{Report: func(row int, message string) {
		mistakes = append(mistakes, yamlfile.Problem{Line: row, Message: message})
	}}
	for i, key := range sortedKeys(written) {
		builder.Add(i+1, written[key], key)
	}
	rows := builder.Table()
	if len(mistakes) > 0 {
		return Plan{}, refuse(ErrInvalid, "cannot import these racks (a line is a key, counted in their sorted order): %v", mistakes[:1])
	}
	current, err := m.existing(ctx, edit.Cluster)
	if err != nil {
		return Plan{}, err
	}
	return m.planRacks(ctx, user, edit, "import the racks of "+edit.Cluster, rows, replace, current.unmatched(rows, namesAmong(m.hosts(ctx, nil)))...)
}

// planRacks is Plan for the cluster's file with other racks in it.
func (m *Manager) planRacks(ctx context.Context, user string, edit RackEdit, title string, rows topology.Table, replace bool, warnings ...string) (Plan, error) {
	saved, err := m.File(ctx, edit.Cluster, 0)
	if err != nil {
		return Plan{}, err
	}
	current, err := loadState(ctx, m.db, edit.Cluster)
	if err != nil {
		return Plan{}, err
	}
	if saved.Number != current.Version {
		return Plan{}, refuse(ErrConflict, "version %d of %s is saved but not applied, and would come into effect along with the racks; run `howdah apply %[2]s` first", saved.Number, edit.Cluster)
	}
	source, err := spec.PutRacks(saved.Source, rows, replace, namesAmong(m.hosts(ctx, nil)))
	if err != nil {
		return Plan{}, refuse(ErrInvalid, "%v", err)
	}
	plan, err := m.Plan(ctx, user, PlanRequest{
		Cluster: edit.Cluster, File: source, Note: cmp.Or(edit.Note, title), AllowUnavailable: edit.AllowUnavailable,
		origin: history.FromEdit, title: title, warnings: warnings,
	})
	if mistakes, found := errors.AsType[yamlfile.Problems](err); found {
		return Plan{}, refuse(ErrInvalid, "the cluster file would have a mistake: %v", mistakes)
	}
	if err == nil && plan.Version != saved.Number {
		return Plan{}, refuse(ErrStale, "someone has saved a new version of %s in the meantime; try again", edit.Cluster)
	}
	return plan, err
}

// unmatched tells of hosts that an import passes over, most likely because it calls them something else.
func (s *state) unmatched(rows topology.Table, namesOf spec.NamesOf) []string {
	others := maps.Clone(rows)
	var hosts []string
	for _, host := range sortedKeys(s.Racks) {
		if rows.Match(namesOf(host)...) == "" {
			hosts = append(hosts, host)
		}
		for _, name := range namesOf(host) {
			delete(others, name)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	warning := "the import does not place " + spec.SomeOf(hosts) + ", by any name or IP"
	if clients := slices.DeleteFunc(others.Keys(), topology.IsSubnet); len(clients) > 0 {
		warning += "; it has " + spec.SomeOf(clients) + ", which the cluster takes for clients"
	}
	return []string{warning}
}

// selectHosts takes names of hosts, which can hold *, ? and ranges, and racks. Each must match something.
func (s *state) selectHosts(patterns []string) ([]string, error) {
	hosts, err := survey.Select(s.Racks, patterns)
	if err != nil {
		return nil, refuse(db.ErrNotFound, "%s has %v", s.Name, err)
	}
	return hosts, nil
}
