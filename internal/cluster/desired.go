package cluster

import (
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
)

// desired returns the state that applying the plan publishes.
func (s *scene) desired() *state {
	next := &state{
		Name: s.file.Name, Revision: s.current.Revision + 1, Choices: s.layout.Choices, Racks: map[string]string{},
		Imports: s.layout.Imports, Records: map[string]render.Record{}, Made: map[string]string{},
		FormerReads: s.current.reads(), SettledVersion: s.current.SettledVersion,
	}
	for _, host := range s.file.Members {
		if next.Racks[host.Name] = host.Rack; host.Unplaced {
			next.Unplaced.add(host.Name)
		}
	}
	for name := range s.file.Records {
		next.Records[name] = s.layout.Records[name].Record
	}
	for _, claim := range next.Choices.Claims {
		if made := s.current.Made[claim.ID]; made != "" {
			next.Made[claim.ID] = made
		}
	}
	for _, service := range s.layout.Services {
		next.Services = append(next.Services, s.summarise(service))
	}
	s.remember(next)
	next.Leaving, next.Facts = s.current.leftBehind(next), next.factsDigest(s.fleetByName)
	return next
}

func (s *scene) summarise(service *layout.Service) serviceState {
	summary := serviceState{
		Name: service.Name, After: s.startOrder(service), Waits: service.Waits, Stopped: s.stopped(service.Name),
		Record: service.Record, Check: service.Check, Commands: service.Commands, Rules: rulesOf(service.Definition),
	}
	if current := s.current.service(service.Name); current != nil {
		summary.Snapshot = current.Snapshot
		if !maps.Equal(current.Record, service.Record) && len(service.Record) > 0 {
			summary.Record, summary.NextRecord = current.Record, service.Record
		}
	}
	for _, use := range sortedKeys(service.Uses) {
		summary.Uses = append(summary.Uses, service.Uses[use])
	}
	for _, name := range service.Reads {
		summary.Reads = append(summary.Reads, name.String())
	}
	members := make(map[render.Ref]*render.Member, len(service.Instances))
	for component, all := range service.Input.Members {
		for i, member := range all {
			members[render.Ref{Cluster: s.file.Name, Service: service.Name, Component: component, Host: member.Host.Name}] = &all[i]
		}
	}
	summary.Instances = slices.Grow(summary.Instances, len(service.Instances))
	for i := range service.Instances {
		instance := &service.Instances[i]
		summary.Software, summary.Source = instance.Software.Name+" "+instance.Software.Version, instance.Software
		one, member := s.summaryOf(instance).placed, members[instance.Ref]
		one.ID, one.Address = member.ID, member.Host.Address
		summary.Instances = append(summary.Instances, one)
	}
	if summary.Source.Key != "" || len(summary.Source.Find) > 0 {
		summary.Source.Home = ""
	}
	if len(service.Instances) > 0 {
		summary.Upgrade = s.current.upgradeTo(service.Name, summary.Source)
	}
	return summary
}

// announced returns the state as it is once every service has its new record.
func (s *state) announced() *state {
	after := *s
	after.Services = slices.Clone(s.Services)
	for i := range after.Services {
		after.Services[i].announce()
	}
	return &after
}

func (s *serviceState) announce() {
	if s.NextRecord != nil {
		s.Record, s.NextRecord = s.NextRecord, nil
	}
}

// recordSnapshot leaves the other services with the snapshot that they were applied from.
func (s *state) recordSnapshot(snapshot string, touched []string) {
	s.Snapshot = snapshot
	for _, name := range touched {
		if service := s.service(name); service != nil {
			service.Snapshot = snapshot
		}
	}
}

func (s *scene) stopped(service string) bool {
	current := s.current.service(service)
	return current != nil && current.Stopped && !s.woken[service]
}

// startOrder reads a use in a component's After as every component of its provider.
func (s *scene) startOrder(service *layout.Service) map[string][]string {
	after := map[string][]string{}
	for name, component := range service.Definition.Components {
		for _, earlier := range component.After {
			if _, isComponent := service.Definition.Components[earlier]; isComponent {
				after[name] = append(after[name], layout.Key(service.Name, earlier))
				continue
			}
			for _, provider := range s.layout.Services {
				if provider.Name == service.Uses[earlier] {
					for _, theirs := range sortedKeys(provider.Definition.Components) {
						after[name] = append(after[name], layout.Key(provider.Name, theirs))
					}
				}
			}
		}
	}
	return after
}

// sameIntent overlooks how the file is written, so that a new comment is no change.
func sameIntent(a, b *state) bool {
	intent := func(s *state) string {
		return digest.OfJSON(state{Choices: s.Choices, Racks: s.Racks, Records: s.Records, Imports: s.Imports, Released: s.Released})
	}
	return intent(a) == intent(b) && slices.EqualFunc(a.Services, b.Services, func(x, y serviceState) bool { return sameService(&x, &y) })
}
