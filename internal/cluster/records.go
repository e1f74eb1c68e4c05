package cluster

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/suggest"
)

// RecordInfo describes a record.
type RecordInfo struct {
	Name, Kind, Origin string
	// Provider is the record that a claim is derived from.
	Provider string
	// Consumers are the services and claims that name it, as CLUSTER/NAME.
	Consumers  []string
	HasSecrets bool
	// Problem says why a claim has no record.
	Problem string
}

// Records lists those that a cluster publishes.
func (m *Manager) Records(ctx context.Context, cluster string) (infos []RecordInfo, err error) {
	all, err := m.glancedClusters(ctx)
	if err != nil {
		return nil, err
	}
	if all[cluster] == nil {
		return nil, noSuchCluster(cluster, sortedKeys(all))
	}
	for _, record := range all[cluster].recordNames() {
		name := discovery.Name{Cluster: cluster, Record: record}
		published, err := all.lookup(name, m.claimers)
		info := RecordInfo{Name: record, Kind: published.Kind, Origin: published.Origin, Provider: all[cluster].Choices.Claims[record].Provider, Consumers: all.consumers(name)}
		if err != nil {
			info.Origin, info.Problem = layout.OfClaim, err.Error()
		}
		for _, value := range published.Record {
			info.HasSecrets = info.HasSecrets || secret.In(value)
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// Record returns a discovery record with its secrets masked.
func (m *Manager) Record(ctx context.Context, cluster, name string) (render.Record, error) {
	return m.record(ctx, cluster, name, func(_ context.Context, value string) (string, error) { return secret.Mask(value), nil })
}

// RevealRecord returns a discovery record with its secrets in the clear.
func (m *Manager) RevealRecord(ctx context.Context, cluster, name string) (render.Record, error) {
	return m.record(ctx, cluster, name, m.reveal)
}

func (m *Manager) record(ctx context.Context, cluster, name string, show func(context.Context, string) (string, error)) (render.Record, error) {
	all, err := m.glancedClusters(ctx)
	if err != nil {
		return nil, err
	}
	published, err := all.lookup(discovery.Name{Cluster: cluster, Record: name}, m.claimers)
	if err != nil {
		return nil, err
	}
	shown := render.Record{}
	for key, value := range published.Record {
		if shown[key], err = show(ctx, value); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// lookup derives a claim's record each time, so that it follows a provider in another cluster at once.
// Its errors match db.ErrNotFound.
func (c clusters) lookup(name discovery.Name, claimers discovery.Claimers) (layout.Published, error) {
	owner := c[name.Cluster]
	if owner == nil {
		return layout.Published{}, noSuchCluster(name.Cluster, sortedKeys(c))
	}
	claim, isClaim := owner.Choices.Claims[name.Record]
	if !isClaim {
		return owner.plainRecord(name.Record)
	}
	if owner.Made[claim.ID] == "" || claimers[claim.Type] == nil {
		return layout.Published{}, refuse(db.ErrNotFound, "the %s %s has not been created yet; apply %s", claim.Type, name, name.Cluster)
	}
	record, err := c.claimRecord(claim, claimers)
	if err != nil {
		return layout.Published{}, refuse(db.ErrNotFound, "the %s %s has lost its provider: %v", claim.Type, name, err)
	}
	return layout.Published{Record: record, Kind: claimers[claim.Type].Kind(), Origin: layout.OfClaim}, nil
}

func (c clusters) claimRecord(claim layout.Claim, claimers discovery.Claimers) (render.Record, error) {
	name := discovery.ParseName(claim.Provider, "")
	if c[name.Cluster] == nil {
		return nil, noSuchCluster(name.Cluster, sortedKeys(c))
	}
	provider, err := c[name.Cluster].plainRecord(name.Record)
	if err != nil {
		return nil, err
	}
	return claimers[claim.Type].Record(provider.Record, claim.ID)
}

// plainRecord returns a record that is not a claim's.
func (s *state) plainRecord(name string) (layout.Published, error) {
	if service := s.service(name); service != nil {
		return layout.Published{Record: service.Record, Kind: name, Origin: layout.OfService}, nil
	}
	if record, written := s.Records[name]; written {
		return layout.Published{Record: record, Origin: layout.OfFile}, nil
	}
	return layout.Published{}, refuse(db.ErrNotFound, "the cluster %s has no record %q%s", s.Name, name, suggest.Hint(name, s.recordNames()))
}

func (s *state) recordNames() []string {
	names := slices.Concat(sortedKeys(s.Records), sortedKeys(s.Choices.Claims))
	for _, service := range s.Services {
		names = append(names, service.Name)
	}
	slices.Sort(names)
	return names
}

// consumers lists the services and claims that name a record.
func (c clusters) consumers(record discovery.Name) (names []string) {
	for _, s := range c {
		for consumer, records := range s.reads() {
			if slices.Contains(records, record.String()) {
				names = append(names, s.Name+"/"+consumer)
			}
		}
	}
	slices.Sort(names)
	return names
}

// reads lists the records that each of a cluster's services and claims may be using.
func (s *state) reads() map[string][]string {
	all := map[string][]string{}
	add := func(consumer string, records ...string) {
		for _, record := range records {
			all[consumer] = appendNew(all[consumer], record)
		}
	}
	for consumer, records := range s.FormerReads {
		add(consumer, records...)
	}
	for _, service := range s.Services {
		add(service.Name, service.Reads...)
	}
	for name, claim := range s.Choices.Claims {
		add(name, claim.Provider)
	}
	return all
}
