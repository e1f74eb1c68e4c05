package cluster

import (
	"context"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/store"
)

// DraftOptions describe a new cluster.
type DraftOptions struct {
	Name string
	// Hosts are all that have joined, unless given.
	Hosts []string
}

// Draft is a cluster file for the operator to look over and apply.
type Draft struct {
	Cluster string
	File    []byte
	// Services are the keys of those that were handed off, whether or not the cluster had them.
	Services []string
	// Extends is the digest of the file that it adds to, if any.
	Extends string
}

// Draft writes the cluster file that installs the services chosen in the store: a new
// one, or the newest version of the chosen cluster with more services. It changes nothing.
func (m *Manager) Draft(ctx context.Context, handoff store.Handoff, options DraftOptions) (Draft, error) {
	services := serviceKeys(handoff)
	clusters, err := m.glances.Usages(ctx, m.db)
	if err != nil {
		return Draft{}, err
	}
	deployment := handoff.Deployment
	if deployment.ClusterID == nil {
		if slices.ContainsFunc(clusters, func(c store.Cluster) bool { return c.Name == options.Name }) {
			return Draft{}, refuse(ErrConflict, "there already is a cluster %s; choose another name, or select the services for that cluster", options.Name)
		}
		return m.draftNew(deployment.String(), services, options)
	}
	index := slices.IndexFunc(clusters, func(c store.Cluster) bool { return c.ID == *deployment.ClusterID })
	if index < 0 {
		return Draft{}, refuse(db.ErrNotFound, "there is no cluster with the ID %d", *deployment.ClusterID)
	}
	switch chosen := clusters[index]; {
	case chosen.Stack != deployment.Stack:
		return Draft{}, refuse(ErrConflict, "the services were selected for the stack %s, and %s has %s", deployment.Stack, chosen.Name, chosen.Stack)
	case options.Name != "" && options.Name != chosen.Name, len(options.Hosts) > 0:
		return Draft{}, refuse(ErrInvalid, "the services were selected for the cluster %s, which keeps its name and hosts", chosen.Name)
	default:
		return m.draftAddition(ctx, chosen.Name, services)
	}
}

// serviceKeys names the services of a hand-off as a cluster file does.
func serviceKeys(handoff store.Handoff) (services []string) {
	for _, name := range handoff.Deployment.ServiceNames {
		services = appendNew(services, strings.ToLower(name))
	}
	slices.Sort(services)
	return services
}

func (m *Manager) draftNew(stack string, services []string, options DraftOptions) (Draft, error) {
	hosts := options.Hosts
	if len(hosts) == 0 {
		for _, host := range m.fleet.Hosts() {
			hosts = append(hosts, host.Name)
		}
	}
	if len(hosts) == 0 {
		return Draft{}, refuse(ErrConflict, "no host has joined yet; start `howdah agent` on each, with a token from `howdah token create`")
	}
	entries := make([]spec.HostEntry, len(hosts))
	for i, host := range hosts {
		entries[i].Name = host
	}
	file, err := spec.Write(options.Name, stack, entries, services)
	if err != nil {
		return Draft{}, refuse(ErrInvalid, "%v", err)
	}
	return Draft{Cluster: options.Name, File: file, Services: services}, nil
}

func (m *Manager) draftAddition(ctx context.Context, cluster string, services []string) (Draft, error) {
	current, err := m.File(ctx, cluster, 0)
	if err != nil {
		return Draft{}, err
	}
	file, err := spec.AddServices(current.Source, services)
	if err != nil {
		return Draft{}, refuse(ErrConflict, "%v", err)
	}
	return Draft{Cluster: cluster, File: file, Services: services, Extends: digest.Of(current.Source)}, nil
}
