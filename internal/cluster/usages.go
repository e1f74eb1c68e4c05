package cluster

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store"
)

// Usages tells the store what each cluster relies on, in the order of their names.
func (g *Glances) Usages(ctx context.Context, q db.Querier) (usages []store.Cluster, err error) {
	all, err := g.all(ctx, q)
	for _, name := range sortedKeys(all) {
		usages = append(usages, all[name].usage())
	}
	return usages, err
}

func (s *state) usage() store.Cluster {
	stack, _ := mpack.ParseStack(s.Choices.Stack) // the store itself gave this name
	usage := store.Cluster{ID: s.ID, Name: s.Name, Stack: stack, Services: s.deployed(), Settings: s.settings}
	for _, service := range s.Services {
		if service.Snapshot != "" {
			usage.Snapshots = appendNew(usage.Snapshots, service.Snapshot)
		}
	}
	return usage
}

func (s *state) settings(service string) (settings []store.Setting) {
	written := spec.Parse(s.Source).Services[service]
	configs := []render.Config{written.Config}
	for _, group := range written.Groups {
		configs = append(configs, group.Config)
	}
	for _, config := range configs {
		for configType, values := range config {
			for key, value := range values {
				settings = append(settings, store.Setting{ConfigType: configType, Key: key, Value: value})
			}
		}
	}
	return settings
}

// deployed lists, by service, the components that may be on hosts. One that is leaving
// counts: it can still be running, and the operator can still decide to keep it.
func (s *state) deployed() map[string][]string {
	deployed := map[string][]string{}
	for name, leaving := range s.Leaving {
		deployed[name] = leaving
	}
	for _, service := range s.Services {
		deployed[service.Name] = slices.Sorted(slices.Values(append(components(service), s.Leaving[service.Name]...)))
	}
	return deployed
}

// leftBehind returns what s has deployed and next no longer lists.
func (s *state) leftBehind(next *state) map[string][]string {
	leaving, staying := map[string][]string{}, next.deployed()
	for service, deployed := range s.deployed() {
		for _, component := range deployed {
			if !slices.Contains(staying[service], component) {
				leaving[service] = append(leaving[service], component)
			}
		}
	}
	return leaving
}
