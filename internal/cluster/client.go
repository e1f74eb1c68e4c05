package cluster

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// ClientNeeds is what a machine must have to run a service's clients.
type ClientNeeds struct {
	Programs []string
	// Software has no Home if it is cached or found, since each machine chooses that.
	Software render.Software
	Archive  *wire.Archive
	JavaMin  int
}

// ClientNeeds describes the clients of a service, as it was last applied.
func (m *Manager) ClientNeeds(ctx context.Context, target Target) (ClientNeeds, error) {
	service, definition, err := m.withClient(ctx, target)
	if err != nil {
		return ClientNeeds{}, err
	}
	needs := ClientNeeds{Programs: sortedKeys(definition.Client.Programs), Software: service.Source}
	if definition.Java != nil {
		needs.JavaMin = definition.Java.Min
	}
	if key := service.Source.Key; key != "" {
		artifact, cached := m.software.Lookup(key)
		if !cached {
			return ClientNeeds{}, refuse(ErrConflict, "the server no longer has its copy of %s", service.Software)
		}
		needs.Archive = &wire.Archive{Digest: artifact.Digest, Size: artifact.Size}
	}
	return needs, nil
}

// ClientSetup renders a service's clients for one machine, with secrets in the clear.
func (m *Manager) ClientSetup(ctx context.Context, target Target, machine render.Machine) (*render.ClientSetup, error) {
	service, definition, err := m.withClient(ctx, target)
	if err != nil {
		return nil, err
	}
	setup, err := render.Client(target.Cluster, definition, service.Record, service.Source, machine)
	if err != nil {
		return nil, refuse(ErrConflict, "%v", err)
	}
	fill := func(text string) string {
		filled, failure := m.reveal(ctx, text)
		err = errors.Join(err, failure)
		return filled
	}
	for _, command := range setup.Programs {
		for i := range command {
			command[i] = fill(command[i])
		}
	}
	for name, value := range setup.Env {
		setup.Env[name] = fill(value)
	}
	for name, file := range setup.Files {
		file.Content = []byte(fill(string(file.Content)))
		setup.Files[name] = file
	}
	return setup, err
}

// withClient also takes a claim, whose clients are those of its provider with its own record.
func (m *Manager) withClient(ctx context.Context, target Target) (serviceState, *pack.Service, error) {
	all, err := m.glancedClusters(ctx)
	if err != nil {
		return serviceState{}, nil, err
	}
	name := discovery.Name{Cluster: target.Cluster, Record: target.Service}
	published, err := all.lookup(name, m.claimers)
	if err != nil {
		return serviceState{}, nil, err
	}
	if published.Origin == layout.OfClaim {
		name = discovery.ParseName(all[name.Cluster].Choices.Claims[name.Record].Provider, "")
	}
	current := all[name.Cluster]
	if current.service(name.Record) == nil {
		return serviceState{}, nil, refuse(db.ErrNotFound, "%s is written by hand, so no pack declares its clients; `howdah discovery get %s --shell` sets up your own", name, target)
	}
	service := *current.service(name.Record)
	service.Record = published.Record
	definition, err := m.appliedDefinition(ctx, current, service)
	if err == nil && definition.Client == nil {
		err = refuse(db.ErrNotFound, "the pack of %s declares no client; `howdah discovery get %[1]s` tells how to reach it", target)
	}
	return service, definition, err
}

// OpenSoftware opens a cached archive by its digest.
func (m *Manager) OpenSoftware(name string) (*os.File, error) {
	missing := refuse(db.ErrNotFound, "the server has no archive %q", name)
	if !digest.Valid(name) {
		return nil, missing
	}
	archive, err := m.software.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	}
	return archive, err
}
