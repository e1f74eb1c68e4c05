package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/topology"
)

// surveyed is a cluster at one moment, whose services can be asked about racks.
type surveyed struct {
	*Manager
	current *state
	hosts   map[string]fleet.Host
	site    survey.Site
}

// Survey returns a cluster as a subject of questions about racks.
func (m *Manager) Survey(ctx context.Context, cluster string) (survey.Subject, error) {
	return m.surveyed(ctx, cluster)
}

func (m *Manager) surveyed(ctx context.Context, cluster string) (*surveyed, error) {
	current, err := m.glance(ctx, cluster)
	if err != nil {
		return nil, err
	}
	hosts := m.hostsOf(ctx, current.state)
	return &surveyed{Manager: m, current: current.state, hosts: hosts, site: current.rackSite(hosts)}, nil
}

func (s *state) rackSite(hosts map[string]fleet.Host) survey.Site {
	site, r := survey.Site{Racks: s.Racks, Unplaced: s.Unplaced}, roster{hosts: hosts}
	for _, service := range s.Services {
		for _, component := range components(service) {
			group, rules := survey.Group{Service: service.Name, Component: component}, service.Rules[component]
			switch {
			case rules.Beside != "":
				continue
			case rules.Quorum:
				group.Kind = survey.Quorum
			case rules.Roles:
				group.Kind = survey.Standbys
			case rules.has(pack.HookSurvey):
				group.Kind = survey.Workers
			}
			for _, instance := range service.instancesOf(component) {
				if group.Hosts = append(group.Hosts, instance.Host); !r.healthy(instance.Ref) {
					group.Down = append(group.Down, instance.Host)
				}
			}
			site.Groups = append(site.Groups, group)
		}
	}
	return site
}

func (s *surveyed) Site() survey.Site { return s.site }

// Host takes a host of the cluster by any of its names, and places any other as the masters would.
func (s *surveyed) Host(_ context.Context, name string) (host, rack string) {
	name = topology.Spell(name)
	inventory := s.current.inventory(s.hosts)
	for _, known := range inventory.Hosts {
		for _, alias := range append(known.Aliases, known.Name) {
			if alias == name {
				return known.Name, known.Rack
			}
		}
	}
	return name, inventory.Table.Resolve(name)
}

// Ask puts a question to all services at once. Alerts then go by what it has found.
func (s *surveyed) Ask(ctx context.Context, question survey.Question) []survey.Report {
	var reports []survey.Report
	for _, group := range s.site.Groups {
		if s.current.service(group.Service).Rules[group.Component].has(pack.HookSurvey) {
			reports = append(reports, survey.Report{Service: group.Service, Component: group.Component})
		}
	}
	began := time.Now()
	var asking sync.WaitGroup
	for i, blank := range reports {
		asking.Go(func() {
			if answer, err := s.askOne(ctx, blank.Service, blank.Component, question); err != nil {
				reports[i].Error = err.Error()
			} else {
				reports[i] = *answer.Survey
				reports[i].Service, reports[i].Component = blank.Service, blank.Component
			}
		})
	}
	asking.Wait()
	s.keepFindings(ctx, question, reports, time.Since(began))
	return reports
}

func (s *surveyed) askOne(ctx context.Context, service, component string, question survey.Question) (capability.Answer, error) {
	r := roster{cluster: s.current, service: s.current.service(service), hosts: s.hosts}
	if r.service.Stopped {
		return capability.Answer{}, errors.New("it is stopped")
	}
	answer, err := s.askHook(ctx, r, component, pack.HookSurvey, nil, question)
	if err == nil && answer.Survey == nil {
		err = errors.New("its instances have yet to get the files of the last apply")
	}
	return answer, err
}
