package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/operation"
)

// wiring is what a plan depends on in other clusters. Records go by their full names.
type wiring struct {
	// Imports holds the digest of each of their records that it read.
	Imports map[string]string
	// Withdrawn lists, for each record that it takes away, the consumers in other clusters that the operator was told of.
	Withdrawn map[string][]string
}

func recordScope(name string) string { return "record/" + name }

func (p *planner) findWiring(desired *state) wiring {
	w, staying := wiring{Imports: desired.Imports, Withdrawn: map[string][]string{}}, desired.recordNames()
	for _, record := range p.current.recordNames() {
		// A claim that gets a new ID starts empty, which for its consumers is as good as gone.
		if !slices.Contains(staying, record) || p.current.Choices.Claims[record].ID != desired.Choices.Claims[record].ID {
			name := discovery.Name{Cluster: desired.Name, Record: record}
			w.Withdrawn[name.String()] = p.others.foreignConsumers(name)
		}
	}
	return w
}

func (c clusters) foreignConsumers(record discovery.Name) []string {
	return slices.DeleteFunc(c.consumers(record), func(consumer string) bool { return strings.HasPrefix(consumer, record.Cluster+"/") })
}

// guardRecords tells the operator what the plan does to other clusters.
func (p *planner) guardRecords(desired *state) {
	withdrawn := p.wiring.Withdrawn
	for _, name := range sortedKeys(withdrawn) {
		if consumers := withdrawn[name]; len(consumers) > 0 {
			reason := fmt.Sprintf("It is in use by %s, which would be left without it.", strings.Join(consumers, ", "))
			p.plan.Confirmations = append(p.plan.Confirmations, Confirmation{Name: "withdraw:" + name, Reason: reason})
		}
	}
	for _, record := range sortedKeys(p.layout.Records) {
		name := discovery.Name{Cluster: desired.Name, Record: record}
		now, err := p.others.lookup(name, p.claimers)
		if _, goes := withdrawn[name.String()]; err != nil || goes || maps.Equal(now.Record, p.layout.Records[record].Record) {
			continue
		}
		if consumers := p.others.foreignConsumers(name); len(consumers) > 0 {
			p.warn("the record %s changes; where that makes them stale, its consumers in other clusters follow with their own apply: %s", name, strings.Join(consumers, ", "))
		}
	}
}

// scopes has a plan hold the records that it takes away, and share those that it reads.
func (w wiring) scopes() (held, shared []string) {
	for name := range w.Withdrawn {
		held = append(held, recordScope(name))
	}
	for name := range w.Imports {
		shared = append(shared, recordScope(name))
	}
	return held, shared
}

// requireWiring refuses a plan whose providers have changed, or whose records have found new consumers.
func (m *Manager) requireWiring(ctx context.Context, tx db.Querier, w wiring) error {
	if len(w.Imports) == 0 && len(w.Withdrawn) == 0 {
		return nil
	}
	all, err := m.glances.states(ctx, tx)
	if err != nil {
		return err
	}
	if name := all.changedImport(w.Imports, m.claimers); name != "" {
		return refuse(ErrStale, "the record %s has changed in the meantime; try again", name)
	}
	// An apply that has not yet recorded its cluster is a consumer too.
	underWay, err := operation.Claims(ctx, tx)
	if err != nil {
		return err
	}
	for name, known := range w.Withdrawn {
		for _, claim := range underWay {
			if claim.Shared && claim.Scope == recordScope(name) {
				return &operation.ConflictError{Scope: claim.Scope, OperationID: claim.OperationID, Title: claim.Title}
			}
		}
		for _, consumer := range all.foreignConsumers(discovery.ParseName(name, "")) {
			if !slices.Contains(known, consumer) {
				return refuse(ErrStale, "%s has begun to use %s in the meantime; try again", consumer, name)
			}
		}
	}
	return nil
}

// changedImport names a record that no longer has the given digest, if there is one.
func (c clusters) changedImport(imports map[string]string, claimers discovery.Claimers) string {
	for _, name := range sortedKeys(imports) {
		if now, err := c.lookup(discovery.ParseName(name, ""), claimers); err != nil || digest.OfJSON(now.Record) != imports[name] {
			return name
		}
	}
	return ""
}

// addAnnouncements gives a service its new record only once it runs that way, so that
// a change which fails and is taken back misleads no client.
func (g *graph) addAnnouncements(desired *state) {
	for _, service := range desired.Services {
		if service.NextRecord != nil {
			target := Target{Cluster: desired.Name, Service: service.Name}
			g.barrier("done", g.add(stepAnnounce, service.Name, "publish the record of "+service.Name, "", target, "up "+service.Name))
		}
	}
}

func (m *Manager) announce(ctx context.Context, _ operation.Attempt, target Target) (operation.Outcome, error) {
	return operation.Outcome{}, m.amend(ctx, target.Cluster, func(current *state) {
		if service := current.service(target.Service); service != nil {
			service.announce()
		}
	})
}
