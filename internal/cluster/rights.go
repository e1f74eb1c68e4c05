package cluster

import (
	"context"
	"fmt"
	"reflect"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/pack"
)

// permitFile keeps an operator's file from reaching beyond its cluster. It comes before any host is asked.
func permitFile(ctx context.Context, file *spec.File, saved history.Version) error {
	caller, known := auth.Caller(ctx)
	if !known || caller.Roles.Allow(auth.Administrator) {
		return nil
	}
	if err := caller.Require(auth.OperatorOf(file.Name), "this file"); err != nil {
		return err
	}
	// Only an administrator can have put there what the newest version has.
	before := spec.Parse(saved.Source)
	for _, host := range file.Members {
		if _, has := before.Host(host.Name); !has {
			return caller.Require(auth.Administrator, fmt.Sprintf("bringing the host %s into a cluster", host.Name))
		}
	}
	for _, name := range sortedKeys(file.Services) {
		// The server itself would fetch from there.
		if source := sourceOf(file, name); !reflect.ValueOf(source).IsZero() && !reflect.DeepEqual(source, sourceOf(before, name)) {
			return caller.Require(auth.Administrator, fmt.Sprintf("giving %s software from a source that is not its pack's", name))
		}
	}
	return nil
}

func sourceOf(file *spec.File, service string) (none pack.Source) {
	if software := file.Services[service].Software; software != nil {
		return software.Source
	}
	return none
}

// permitImports guards the records of other clusters, as whoever uses one gets its secrets and can make claims on it.
func (s *scene) permitImports(ctx context.Context) error {
	caller, known := auth.Caller(ctx)
	for _, name := range sortedKeys(s.layout.Imports) {
		if _, applied := s.current.Imports[name]; known && !applied {
			if err := caller.Require(auth.OperatorOf(discovery.ParseName(name, "").Cluster), "beginning to use the record "+name); err != nil {
				return err
			}
		}
	}
	return nil
}
