package cluster

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/yamlfile"
)

// SetupChoices are an operator's answers on the way from a hand-off to a cluster file.
// They are stored, so the JSON form may only gain fields.
type SetupChoices struct {
	// Name is a new cluster's.
	Name string `json:"name,omitempty"`
	// Hosts are a new cluster's, or more for one that exists.
	Hosts []SetupHosts `json:"hosts,omitempty"`
	// Placement names hosts by layout.Key. Howdah places the other components.
	Placement map[string][]string `json:"placement,omitempty"`
	// Config holds values by service, and then by "type/key".
	Config map[string]map[string]string `json:"config,omitempty"`
}

// SetupHosts is a host or a range of them.
type SetupHosts struct {
	Name string `json:"name"`
	Rack string `json:"rack,omitempty"`
}

// Setup is where the choices lead. With mistakes it has as much as could be worked out.
type Setup struct {
	Choices SetupChoices
	// Cluster is empty for a new one.
	Cluster string
	// Finished means that the cluster's file has the services by now, so nothing is left to choose.
	Finished bool
	File     []byte
	Services []SetupService
	Mistakes []string
}

// SetupService is one that the setup adds.
type SetupService struct {
	Name       string
	Components []SetupComponent
	Values     []Value
}

// SetupComponent is where a component would run.
type SetupComponent struct {
	Name string
	// Hosts has ranges, and Count is how many they come to.
	Hosts           []string
	Count, Min, Max int
	// Beside names the component that it follows.
	Beside string
}

// SaveSetup keeps choices, even wrong ones, so that nothing typed is lost. But it stores no secret in the clear.
func (m *Manager) SaveSetup(ctx context.Context, handoff store.Handoff, choices SetupChoices) error {
	view, err := m.store.Effective(ctx, m.db)
	if err != nil {
		return err
	}
	for service, values := range choices.Config {
		definition, err := view.Definition(ctx, handoff.Deployment.String(), service)
		if err != nil {
			return refuse(ErrInvalid, "nothing was saved: %v", err)
		}
		for name := range values {
			if property, _ := definition.Property(name); property.Type == pack.TypeSecret {
				return refuse(ErrInvalid, "nothing was saved: %s of %s is a secret, which is generated; `howdah secret set` changes it later", name, service)
			}
		}
	}
	body, err := json.Marshal(choices)
	if err == nil {
		_, err = m.db.ExecContext(ctx, `INSERT INTO setups (operation_id, choices) VALUES ($1, $2)
			ON CONFLICT (operation_id) DO UPDATE SET choices = excluded.choices`, handoff.OperationID, body)
	}
	return err
}

// Setup changes nothing. It builds on a cluster's newest version, so that no edit made meanwhile is undone.
func (m *Manager) Setup(ctx context.Context, handoff store.Handoff) (setup Setup, err error) {
	var body []byte
	if err = m.db.QueryRowContext(ctx, `SELECT choices FROM setups WHERE operation_id = $1`, handoff.OperationID).Scan(&body); err == nil {
		err = json.Unmarshal(body, &setup.Choices)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return setup, fmt.Errorf("cannot load the choices of %s: %w", handoff.OperationID, err)
	}
	var saved history.Version
	if handoff.ClusterName != nil {
		setup.Cluster = *handoff.ClusterName
		if saved, err = m.File(ctx, setup.Cluster, 0); err != nil {
			return setup, err
		}
	}
	return remembered(ctx, m, handoff.OperationID, []any{body, saved.Number}, func() (Setup, bool, error) {
		setup, err := m.completeSetup(ctx, handoff, setup, saved)
		return setup, len(setup.Mistakes) == 0, err
	})
}

func (m *Manager) completeSetup(ctx context.Context, handoff store.Handoff, setup Setup, saved history.Version) (_ Setup, err error) {
	services := serviceKeys(handoff)
	switch setup.File, services, err = m.setupFile(handoff, saved.Source, services, setup.Choices); {
	case err != nil:
	case len(services) == 0:
		setup.Finished = true
	case setup.Cluster == "" && m.requireCluster(ctx, setup.Choices.Name) == nil:
		err = m.recognise(ctx, &setup)
	default:
		err = m.sketch(ctx, &setup, saved, services)
	}
	if mistakes, found := errors.AsType[yamlfile.Problems](err); found {
		for _, mistake := range mistakes {
			setup.Mistakes = appendNew(setup.Mistakes, mistake.Message)
		}
	} else if errors.Is(err, ErrInvalid) {
		setup.Mistakes = []string{err.Error()}
	} else if err != nil {
		return setup, err
	}
	return setup, nil
}

// recognise tells the cluster that these very choices have made from another of its name.
func (m *Manager) recognise(ctx context.Context, setup *Setup) error {
	name := setup.Choices.Name
	for version, err := range history.Before(ctx, m.db, name, 0) {
		if err == nil {
			version, err = history.Load(ctx, m.db, name, version.Number)
		}
		if err != nil {
			return err
		}
		if bytes.Equal(version.Source, setup.File) {
			setup.Cluster, setup.Finished = name, true
			return nil
		}
	}
	return refuse(ErrInvalid, "there already is a cluster %s; choose another name", name)
}

// setupFile also returns those of the services that the cluster lacks.
func (m *Manager) setupFile(handoff store.Handoff, source []byte, services []string, choices SetupChoices) (_ []byte, _ []string, err error) {
	var hosts []spec.HostEntry
	for _, entry := range choices.Hosts {
		hosts = append(hosts, spec.HostEntry{Name: entry.Name, Rack: entry.Rack})
	}
	fresh := source == nil
	switch {
	case !fresh:
	case choices.Name == "":
		return nil, nil, refuse(ErrInvalid, "give the cluster a name")
	case len(hosts) == 0:
		return nil, nil, refuse(ErrInvalid, "choose at least one host")
	default:
		if source, err = spec.Write(choices.Name, handoff.Deployment.String(), hosts, services); err != nil {
			return nil, nil, refuse(ErrInvalid, "%v", err)
		}
	}
	want := spec.Parse(source).Cluster
	if !fresh {
		want.Hosts = append(want.Hosts, hosts...)
		if services = slices.DeleteFunc(services, func(name string) bool { _, has := want.Services[name]; return has }); len(services) == 0 {
			return source, nil, nil
		}
	}
	for _, name := range services {
		if want.Services[name], err = choices.service(name); err != nil {
			return nil, nil, err
		}
	}
	if source, err = spec.Rewrite(source, want); err != nil {
		return nil, nil, refuse(ErrInvalid, "%v", err)
	}
	return source, services, nil
}

func (c SetupChoices) service(name string) (service spec.Service, err error) {
	for key, hosts := range c.Placement {
		if component, ours := strings.CutPrefix(key, name+"/"); ours && len(hosts) > 0 {
			if service.Components == nil {
				service.Components = map[string]spec.Component{}
			}
			service.Components[component] = spec.Component{Selector: spec.Selector{Hosts: hosts}}
		}
	}
	for key, value := range c.Config[name] {
		if err := editValue(&service, Edit{Name: key, Value: &value}); err != nil {
			return service, err
		}
	}
	return service, nil
}

func (m *Manager) sketch(ctx context.Context, setup *Setup, saved history.Version, services []string) error {
	s, mistakes := m.sketchedScene(ctx, spec.Parse(setup.File), saved)
	if s == nil {
		return mistakes
	}
	for _, laid := range s.layout.Services {
		if !slices.Contains(services, laid.Name) {
			continue
		}
		service := SetupService{Name: laid.Name}
		for _, name := range sortedKeys(laid.Definition.Components) {
			declared, hosts := laid.Definition.Components[name], s.layout.Choices.Hosts[layout.Key(laid.Name, name)]
			service.Components = append(service.Components, SetupComponent{
				Name: name, Hosts: hostrange.Fold(slices.Sorted(slices.Values(hosts))), Count: len(hosts), Min: declared.Count.Min, Max: declared.Count.Max, Beside: declared.Beside,
			})
		}
		dots, _ := dotsOf(laid, "")
		values, err := defaultValues(laid, dots)
		if err != nil { // a default rests on a value that is wrong or missing
			values, _ = defaultValues(laid, nil)
		}
		for _, name := range sortedKeys(values) {
			service.Values = append(service.Values, values[name])
		}
		setup.Services = append(setup.Services, service)
	}
	return mistakes
}
