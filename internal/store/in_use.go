package store

import (
	"slices"
	"strings"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// checkClusters finds the clusters that are affected, and refuses what they could not bear.
func (im *impact) checkClusters(clusters []Cluster, m Mutation) error {
	for _, cluster := range clusters {
		for _, shift := range im.stacks {
			if shift.stack == cluster.Stack && shift.after == nil {
				return mpack.Errorf(mpack.ResourceInUse, "the cluster %s is on the stack %s", cluster.Name, shift.stack).With("cluster_name", cluster.Name)
			} else if shift.stack == cluster.Stack && len(cluster.Services) > 0 {
				im.clusters = append(im.clusters, cluster.Name)
			}
		}
		for i := range im.services {
			shift := &im.services[i]
			service := shift.either()
			deployed, runs := cluster.Services[service.Key]
			if !runs || service.Stack != cluster.Stack {
				continue
			}
			if err := checkStructure(*shift, cluster.Name, deployed, m.Action == Rollback); err != nil {
				return err.With("cluster_name", cluster.Name).With("service_name", service.Name)
			}
			shift.clusters, im.clusters = append(shift.clusters, cluster), append(im.clusters, cluster.Name)
		}
	}
	if im.clusters = set(im.clusters); len(im.clusters) > 0 && !m.Maintenance {
		return mpack.Errorf(mpack.MaintenanceRequired, "this changes definitions that are in use in %s, so it needs maintenance", summarise(im.clusters)).
			With("affected_clusters", im.clusters)
	}
	return nil
}

// checkStructure lets a service in use gain optional components, and change in no other way
// that its placement rests on. Neither maintenance nor a restart makes up for that.
// A rollback can take an optional one away again, while the cluster does not run it.
func checkStructure(shift serviceShift, cluster string, deployed []string, rollback bool) *mpack.Error {
	service := shift.either().Name
	if shift.after == nil {
		return mpack.Errorf(mpack.ResourceInUse, "the cluster %s has %s; take it out of the cluster file and apply that first", cluster, service)
	}
	byName := func(s *definition.Service) map[string]definition.Component {
		components := map[string]definition.Component{}
		for _, component := range s.Components {
			components[strings.ToLower(component.Name)] = component // as a cluster has it
		}
		return components
	}
	after := byName(shift.after)
	for _, name := range deployed {
		if _, kept := after[name]; !kept {
			return mpack.Errorf(mpack.ResourceInUse, "the component %s of %s would go, and the cluster %s runs it; give it `count: 0` there and apply that first", name, service, cluster)
		}
	}
	if shift.before == nil {
		return nil // a definition that did not load is being replaced
	}
	refuse := func(format string, args ...any) *mpack.Error {
		return mpack.Errorf(mpack.UnsupportedOperation, "the cluster %s has %s, whose structure cannot change while it is in use: "+format,
			append([]any{cluster, service}, args...)...).With("reason", "COMPONENT_STRUCTURE")
	}
	if shift.before.Scripted != shift.after.Scripted {
		return refuse("it would be described in another format")
	}
	before := byName(shift.before)
	for _, name := range set(sortedKeys(before), sortedKeys(after)) {
		old, had := before[name]
		next, has := after[name]
		switch {
		case !has && rollback && old.Optional():
		case !has:
			return refuse("the component %s would go", name)
		case !had && !next.Optional():
			return refuse("the new component %s is not optional", name)
		case had && old.Cardinality != next.Cardinality && (slices.Contains(deployed, name) || !next.Optional()):
			return refuse("the count of %s would change from %s to %s", name, old.Cardinality, next.Cardinality)
		case had && old != next && slices.Contains(deployed, name):
			return refuse("the category of %s, or whether it advertises a version, would change", name)
		}
	}
	return nil
}
