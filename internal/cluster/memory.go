package cluster

import (
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
)

// set is a set of names that is ready for use while nil.
type set map[string]bool

func (s *set) add(names ...string) {
	if *s == nil {
		*s = set{}
	}
	for _, name := range names {
		(*s)[name] = true
	}
}

func (s set) remove(names set) {
	maps.DeleteFunc(s, func(name string, _ bool) bool { return names[name] })
}

// memory is what has happened to a cluster that no file says. It is part of the stored state.
type memory struct {
	// Maintenance holds the hosts that are in maintenance.
	Maintenance set `json:"maintenance,omitempty"`
	// Founded holds, by layout.Key, the components that have been healthy. One that has not has nothing to lose.
	Founded set `json:"founded,omitempty"`
	// Peered holds the components with a convert hook whose data has been one of several instances'.
	// It outlasts the service, as the data does.
	Peered set `json:"peered,omitempty"`
	// Unseated holds, by name, the instances of a group that have not joined it yet, or have left it.
	Unseated set `json:"unseated,omitempty"`
	// Moving holds, by name, the instances whose new rack has not been confirmed. Misplaced holds, by
	// layout.Key, the components whose data has not been repaired since one was.
	Moving    set `json:"moving,omitempty"`
	Misplaced set `json:"misplaced,omitempty"`
	// Departing lists the instances that have left the file, and that their service may still count on.
	Departing []placed `json:"departing,omitempty"`
	// Leftovers lists the data of removed instances.
	Leftovers []wire.Purge `json:"leftovers,omitempty"`
}

// remember carries over what is still of use to the next state.
func (s *scene) remember(next *state) {
	next.Maintenance, next.Founded = maps.Clone(s.current.Maintenance), maps.Clone(s.current.Founded)
	next.Peered, next.Unseated = maps.Clone(s.current.Peered), maps.Clone(s.current.Unseated)
	maps.DeleteFunc(next.Maintenance, func(host string, _ bool) bool { return next.Racks[host] == "" })
	// A component that is left without instances is forgotten only once they are gone.
	maps.DeleteFunc(next.Founded, func(key string, _ bool) bool {
		return len(s.current.Choices.Hosts[key]) == 0 && !s.current.departs(key)
	})
	s.rememberMoves(next)
}

func (s *state) departs(key string) bool {
	for _, instance := range s.Departing {
		if keyOf(instance.Ref) == key {
			return true
		}
	}
	return false
}

// settle is what an apply that has run to its end proves.
func (s *state) settle() {
	s.Settled, s.SettledVersion, s.Leaving, s.FormerReads = true, s.Version, nil, nil
	founded, unseated := s.Founded, s.Unseated
	s.Founded, s.Unseated, s.Departing = nil, nil, nil
	for i, service := range s.Services {
		if service.rollsBack() {
			s.Services[i].Upgrade = nil
		}
		for _, instance := range service.Instances {
			if key := keyOf(instance.Ref); founded[key] || !service.Stopped {
				s.Founded.add(key)
			}
			if unseated[instance.String()] && service.Rules[instance.Component].has(pack.HookJoin) {
				s.Unseated.add(instance.String())
			}
		}
	}
}

// alone returns the components that can still go back to one instance.
func (s *state) alone() (keys set) {
	for _, service := range s.Services {
		for component, rules := range service.Rules {
			if key := layout.Key(service.Name, component); rules.has(pack.HookConvert) && !s.Peered[key] {
				keys.add(key)
			}
		}
	}
	return keys
}

func (s *state) instances() []placed {
	lists := make([][]placed, len(s.Services))
	for i, service := range s.Services {
		lists[i] = service.Instances
	}
	return slices.Concat(lists...)
}
