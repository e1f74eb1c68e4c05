package ambari

import (
	"net/http"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

// stateProperties gives the property that holds the state, by the name of a collection.
var stateProperties = map[string]string{"services": "ServiceInfo/", "components": "ServiceComponentInfo/", "host_components": "HostRoles/"}

func (cl *cluster) setState() (answer, error) {
	ch, err := cl.change()
	if err != nil {
		return answer{}, err
	}
	category := stateProperties[cl.path[(len(cl.path)-1)/2*2]]
	settable := []string{category + "state"}
	if len(cl.path)%2 == 0 {
		settable = append(settable, category+"service_name", category+"component_name", category+"host_name")
	}
	if err := ch.only(settable...); err != nil {
		return answer{}, err
	}
	state := text(ch.properties[category+"state"])
	if state != started && state != installed {
		return answer{}, invalid("%sstate must be STARTED, or INSTALLED to stop", category)
	}
	targets, err := cl.targets(ch)
	if err != nil {
		return answer{}, err
	}
	var chosen []instance
	for _, target := range targets {
		chosen = append(chosen, target.instances...)
	}
	// One that has crashed is about to be started again, so it does need a stop.
	due := where(chosen, func(i instance) bool {
		return !i.isClient() && (state == started && i.state() != started || state == installed && i.State != client.StateStopped)
	})
	var op client.Operation
	switch {
	case len(due) == 0:
		return answer{status: http.StatusOK}, nil
	case state == started:
		// A client is always INSTALLED to Ambari, but stops and starts with its service.
		op, err = cl.start(ch, append(due, where(chosen, func(i instance) bool { return i.isClient() && i.State != client.StateHealthy })...))
	default:
		op, err = cl.howdah.StopInstances(cl.ctx, cl.Name, client.Selection{Instances: cl.selection(chosen)})
	}
	return cl.begun(ch, op, err)
}

func (cl *cluster) begun(ch change, op client.Operation, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	body, err := cl.accept(op, text(ch.info["context"]))
	return answer{http.StatusAccepted, body}, err
}

// selection names instances for Howdah's API, and a whole component by one name.
func (cl *cluster) selection(chosen []instance) (names []string) {
	key := func(i instance) string { return i.definition.Name + "/" + i.Component }
	for _, some := range grouped(chosen, key) {
		hosts := map[string]bool{}
		for _, one := range some {
			hosts[one.Host] = true
		}
		if !slices.ContainsFunc(cl.instances, func(i instance) bool { return key(i) == key(some[0]) && !hosts[i.Host] }) {
			names = append(names, key(some[0]))
			continue
		}
		for _, name := range sortedKeys(hosts) {
			names = append(names, key(some[0])+"@"+name)
		}
	}
	return names
}

// behind reports whether the services of some instances lack something that has been saved. In Ambari a
// start brings that into effect, and in Howdah only an apply does.
func (cl *cluster) behind(chosen []instance) bool {
	return cl.AppliedVersion == 0 || slices.ContainsFunc(grouped(chosen, func(i instance) string { return i.definition.Name }), func(some []instance) bool {
		return slices.ContainsFunc(cl.instances, func(i instance) bool { return i.Stale && i.definition == some[0].definition })
	})
}

func (cl *cluster) start(ch change, chosen []instance) (client.Operation, error) {
	if cl.behind(chosen) {
		return cl.catchUp(ch, chosen)
	}
	return cl.howdah.StartInstances(cl.ctx, cl.Name, client.Selection{Instances: cl.selection(chosen)})
}

func (cl *cluster) restart(ch change, chosen []instance) (client.Operation, error) {
	// Howdah's restart passes over a service that is stopped, and Ambari's starts it.
	stopped := slices.ContainsFunc(cl.Services, func(service client.Service) bool {
		return service.State == client.StateStopped && slices.ContainsFunc(chosen, func(i instance) bool { return i.definition.Name == service.Name })
	})
	switch {
	case !slices.ContainsFunc(chosen, func(i instance) bool { return i.State != client.StateStopped }):
		return cl.start(ch, chosen)
	case stopped || cl.behind(chosen):
		return cl.catchUp(ch, chosen)
	}
	plan, err := cl.howdah.PlanRestart(cl.ctx, client.Target{Cluster: cl.Name}, client.RestartRequest{Instances: cl.selection(chosen)})
	if err != nil {
		return client.Operation{}, err
	}
	return cl.apply(plan)
}

// catchUp applies the newest version, and gives some instances a new process along the way.
func (cl *cluster) catchUp(ch change, chosen []instance) (client.Operation, error) {
	allow := cl.query.options["allow_unavailable"] == "true" || text(ch.info["allow_unavailable"]) == "true"
	plan, err := cl.howdah.PlanCluster(cl.ctx, cl.Name, client.PlanRequest{Restart: cl.selection(chosen), AllowUnavailable: allow})
	if err != nil {
		return client.Operation{}, withoutLines(err)
	}
	// Whoever asks for a start does not expect these, which only a cluster file can have brought in.
	if len(plan.Upgrades) > 0 || slices.ContainsFunc(plan.Changes, func(c client.Change) bool { return c.Action == "remove" || c.Action == "drain" }) {
		return client.Operation{}, rebuffed(http.StatusConflict,
			"the saved version %d of %s also removes instances or changes software; look at it and apply it with `howdah apply %[2]s`", plan.Version, cl.Name)
	}
	return cl.apply(plan)
}

// apply confirms nothing, so a plan that could cost data is left to someone who can look at it.
func (c *call) apply(plan client.Plan) (client.Operation, error) {
	var reasons []string
	for _, problem := range plan.Problems {
		reason := strings.TrimPrefix(problem.Host+": "+problem.Message, ": ")
		hint := strings.ReplaceAll(problem.Hint, "--allow-unavailable", "?allow_unavailable=true")
		reasons = append(reasons, strings.TrimSpace(strings.Join(slices.Concat([]string{reason + ". " + hint}, problem.Output), "\n")))
	}
	for _, confirmation := range plan.Confirmations {
		reasons = append(reasons, confirmation.Name+" must be confirmed, which only `howdah apply` and Howdah's own API can do. "+confirmation.Reason)
	}
	if len(reasons) > 0 {
		return client.Operation{}, rebuffed(http.StatusConflict, "nothing has changed: %s", strings.Join(reasons, "\n"))
	}
	return c.howdah.Apply(c.ctx, plan.ID, client.ApplyRequest{})
}
