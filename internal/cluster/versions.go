package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/suggest"
)

// Comparison is how two versions differ. From is 0 before the first.
type Comparison struct {
	From, To    int64
	Differences []history.Difference
}

// File returns a version of a cluster's file, or the newest for 0.
func (m *Manager) File(ctx context.Context, cluster string, number int64) (history.Version, error) {
	if err := m.requireCluster(ctx, cluster); err != nil {
		return history.Version{}, err
	}
	newest, err := history.NewestNumber(ctx, m.db, cluster)
	if err != nil {
		return history.Version{}, err
	}
	if newest == 0 {
		return history.Version{}, refuse(ErrConflict, "the cluster %s has no saved version; apply its file to give it one", cluster)
	}
	version, err := history.Load(ctx, m.db, cluster, cmp.Or(number, newest))
	if errors.Is(err, db.ErrNotFound) {
		err = refuse(db.ErrNotFound, "the cluster %s has no version %d; its newest is %d", cluster, number, newest)
	}
	return version, err
}

// History lists the versions that changed a target, from the newest below before. Both numbers can be 0, for no bound.
func (m *Manager) History(ctx context.Context, target Target, before int64, limit int) (versions []history.Version, err error) {
	if err := m.requireCluster(ctx, target.Cluster); err != nil {
		return nil, err
	}
	var services []string
	for version, err := range history.Before(ctx, m.db, target.Cluster, before) {
		if err != nil {
			return nil, err
		}
		for _, setting := range version.Changed {
			if setting.Name == "" {
				services = appendNew(services, setting.Service)
			}
		}
		if version.Touches(target.Service) {
			if versions = append(versions, version); len(versions) == limit {
				break
			}
		}
	}
	if len(versions) == 0 && before == 0 && target.Service != "" {
		return nil, noSuchService(target, services)
	}
	return versions, nil
}

// Diff compares two versions. To is the newest unless given. From is then the one that was
// applied, so that the result is what waits, or else the one before.
func (m *Manager) Diff(ctx context.Context, target Target, from, to int64) (Comparison, error) {
	later, err := m.File(ctx, target.Cluster, to)
	if err != nil {
		return Comparison{}, err
	}
	current, err := m.glance(ctx, target.Cluster)
	if err != nil {
		return Comparison{}, err
	}
	if from == 0 {
		from = min(current.SettledVersion, later.Number-1)
	}
	var earlier history.Version
	if from != 0 {
		if earlier, err = m.File(ctx, target.Cluster, from); err != nil {
			return Comparison{}, err
		}
	}
	before, after := earlier.Settings(), later.Settings()
	if target.Service != "" && !slices.Contains(servicesIn(before, after), target.Service) {
		return Comparison{}, noSuchService(target, servicesIn(before, after))
	}
	comparison := Comparison{From: from, To: later.Number}
	for _, setting := range history.Changed(before, after) {
		if target.Service == "" || setting.Service == target.Service {
			comparison.Differences = append(comparison.Differences, m.describeSetting(ctx, current.state, before, after, setting))
		}
	}
	return comparison, nil
}

// describeSetting lets the first edit of a whole file be shown as the lines that it changed.
func (m *Manager) describeSetting(ctx context.Context, current *state, before, after history.Settings, setting history.Setting) history.Difference {
	difference, service := history.Describe(before, after, setting), current.service(setting.Service)
	if service == nil || !setting.IsConfig() || difference.Before != nil && difference.After != nil {
		return difference
	}
	definition, err := m.appliedDefinition(ctx, current, *service)
	if err != nil {
		return difference // which is still right, only longer
	}
	if property, _ := definition.Property(setting.Name); property.Type == pack.TypeContent {
		unset := before
		if difference.After == nil {
			unset = after
		}
		text, set := unset[history.Setting{Service: setting.Service, Name: setting.Name}]
		if !set {
			text, _ = definition.DefaultOf(property)
		}
		difference.Inherited = &text
	}
	return difference
}

func servicesIn(versions ...history.Settings) (names []string) {
	for _, settings := range versions {
		for setting := range settings {
			if setting.Name == "" {
				names = appendNew(names, setting.Service)
			}
		}
	}
	slices.Sort(names)
	return names
}

func noSuchService(target Target, services []string) error {
	return refuse(db.ErrNotFound, "the cluster %s has no service %q%s", target.Cluster, target.Service, suggest.Hint(target.Service, services))
}
