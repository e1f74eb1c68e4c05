package ambari

import (
	"net/http"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

// command serves a restart, a service check, or one of a service's own commands.
func (cl *cluster) command() (answer, error) {
	ch, err := cl.change()
	if err == nil {
		err = ch.only("Requests/resource_filters", "Requests/exclusive")
	}
	if err != nil {
		return answer{}, err
	}
	name := text(ch.info["command"])
	if name == "" {
		return answer{}, invalid("a request without RequestInfo/command is not supported: %s", pointer)
	}
	var chosen []instance
	filters := asList(ch.properties["Requests/resource_filters"])
	for _, filter := range filters {
		some, err := cl.filtered(asObject(filter))
		if err != nil {
			return answer{}, err
		}
		chosen = append(chosen, some...)
	}
	if len(filters) == 0 {
		return answer{}, invalid("%s needs Requests/resource_filters", name)
	} else if len(chosen) == 0 {
		return answer{status: http.StatusOK}, nil // as when no component is stale
	}
	var op client.Operation
	switch service := (client.Target{Cluster: cl.Name, Service: chosen[0].definition.Name}); {
	case name == "RESTART":
		op, err = cl.restart(ch, chosen)
	case slices.ContainsFunc(chosen, func(i instance) bool { return i.definition != chosen[0].definition }):
		err = invalid("%s takes one service at a time", name)
	case strings.HasSuffix(name, "SERVICE_CHECK"):
		op, err = cl.howdah.Check(cl.ctx, service)
	default:
		op, err = cl.runCommand(ch, service, name, chosen)
	}
	return cl.begun(ch, op, err)
}

// filtered returns the instances that one of a request's resource filters chooses.
func (cl *cluster) filtered(filter map[string]any) ([]instance, error) {
	service, component, condition := text(filter["service_name"]), text(filter["component_name"]), text(filter["hosts_predicate"])
	if service+component+condition == "" {
		return nil, invalid("a resource filter needs a service_name or a hosts_predicate")
	}
	chosen := where(cl.instances, func(i instance) bool {
		return (service == "" || i.service() == service) && (component == "" || i.component() == component)
	})
	if len(chosen) == 0 {
		return nil, notFound("%s has no %s", cl.Name, strings.Trim(service+"/"+component, "/"))
	}
	hosts := map[string]bool{}
	for _, name := range strings.FieldsFunc(text(filter["hosts"]), func(r rune) bool { return r == ',' || r == ' ' }) {
		h, err := cl.findHost(name)
		if err != nil {
			return nil, err
		}
		if hosts[h.Name] = true; !slices.ContainsFunc(chosen, func(i instance) bool { return i.Host == h.Name }) {
			return nil, notFound("%s has no %s", name, strings.Trim(service+"/"+component, "/"))
		}
	}
	q, err := parseQuery(condition)
	if err != nil {
		return nil, err
	}
	kept, err := q.filter(resources(where(chosen, func(i instance) bool { return len(hosts) == 0 || hosts[i.Host] }), cl.hostComponent))
	chosen = nil
	for _, r := range kept {
		chosen = append(chosen, r.instances...)
	}
	return chosen, err
}

func (cl *cluster) runCommand(ch change, service client.Target, name string, chosen []instance) (client.Operation, error) {
	arguments, err := texts("RequestInfo/parameters", ch.info["parameters"])
	if err != nil {
		return client.Operation{}, err
	}
	for key, value := range ch.info {
		if parameter, is := strings.CutPrefix(key, "parameters/"); is {
			arguments[parameter] = text(value)
		}
	}
	offered, err := cl.howdah.Commands(cl.ctx, service)
	if err != nil {
		return client.Operation{}, err
	}
	if name, chosen, err = commandFor(offered, name, chosen); err != nil {
		return client.Operation{}, err
	}
	wanted := client.CommandRequest{Arguments: arguments}
	if !slices.ContainsFunc(chosen, func(i instance) bool { return i.Host != chosen[0].Host }) {
		wanted.Host = chosen[0].Host
	}
	return cl.howdah.RunCommand(cl.ctx, service, name, wanted)
}

// commandFor returns Howdah's name for a command, and those of the chosen instances that have it.
// To Ambari a command is its component's, so one that only another component has must not run.
func commandFor(offered []client.Command, name string, chosen []instance) (string, []instance, error) {
	var fitting []client.Command
	for _, command := range offered {
		named := strings.EqualFold(command.Name, name) || strings.EqualFold(command.Name, command.Component+"."+name)
		if named && (command.Anywhere || slices.ContainsFunc(chosen, func(i instance) bool { return i.Component == command.Component })) {
			fitting = append(fitting, command)
		}
	}
	switch {
	case len(fitting) == 0:
		return "", nil, invalid("none of the chosen components of %s has the command %s", chosen[0].service(), name)
	case len(fitting) > 1:
		return "", nil, invalid("several components of %s have the command %s, so give a component_name", chosen[0].service(), name)
	case fitting[0].Anywhere:
		return fitting[0].Name, chosen, nil
	}
	return fitting[0].Name, where(chosen, func(i instance) bool { return i.Component == fitting[0].Component }), nil
}
