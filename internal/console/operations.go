package console

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"howdah.dev/howdah/client"
)

const (
	stepsOnPage = 200
	// eventPace keeps a busy operation from having its page drawn without rest.
	eventPace = 400 * time.Millisecond
)

// instanceInKey finds the CLUSTER/SERVICE/COMPONENT@HOST whose process a step is about.
var instanceInKey = regexp.MustCompile(`^instance\.(?:start|restart|stop) ([^/ ]+)/([^/ ]+)/([^/@ ]+)@(\S+)$`)

func (c *console) operationRoutes() {
	c.form("/plans/{id}", showPlan, applyPlan)
	c.page("/operations", showOperations)
	c.form("/operations/{id}", showOperation, steer)
	c.page("/operations/{id}/events", streamOperation)
}

// review leads to a plan, from which there is a way back to this page.
func (v *visit) review(plan client.Plan, err error) error {
	if err != nil {
		return err
	}
	return v.goTo(withQuery(path("plans", plan.ID), "back", withQuery(v.r.URL.RequestURI())))
}

func (v *visit) follow(operation client.Operation, err error) error {
	if err != nil {
		return err
	}
	return v.goTo(path("operations", operation.ID))
}

func showPlan(v *visit) error {
	plan, err := v.api.SavedPlan(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	// A plan does not last long, so its operation would be a recent one.
	recent, err := v.api.Operations(v.ctx, client.OperationQuery{Limit: 2 * pageSize})
	if err != nil {
		return err
	}
	all := client.Filter{Limit: pageSize}
	window, changes := v.window(pageSize), len(plan.Changes)
	data := map[string]any{
		"Back": v.localPath("back", path("clusters", plan.Cluster)), "Pager": v.pager(window, changes),
		"Turns": len(plan.Turns), "Problems": len(plan.Problems), "RackMoves": len(plan.RackMoves),
	}
	plan.Changes, plan.Turns, plan.Problems, plan.RackMoves = inWindow(window, plan.Changes), inWindow(all, plan.Turns), inWindow(all, plan.Problems), inWindow(all, plan.RackMoves)
	data["Plan"], data["Stale"] = plan, v.problem != nil && client.IsStale(v.problem)
	if at := slices.IndexFunc(recent, func(o client.Operation) bool { return o.PlanID == plan.ID }); at >= 0 {
		data["Applied"] = recent[at].ID
	}
	return v.show("plan", page{Title: v.t("Plan: %s", plan.Title), Section: "clusters", Crumbs: []link{{Text: v.t("Clusters"), Path: "/clusters"}}, Data: data})
}

// applyPlan has one key for a plan, so that no second click, tab or browser applies it again.
func applyPlan(v *visit) error {
	id := v.r.PathValue("id")
	operation, err := v.api.Apply(client.WithIdempotencyKey(v.ctx, "console "+id), id, client.ApplyRequest{Confirm: v.r.PostForm["confirm"]})
	if err != nil {
		return err
	}
	// The browser can now forget what was typed there.
	return v.goTo(withQuery(path("operations", operation.ID), "from", v.localPath("back", "")))
}

func showOperations(v *visit) error {
	const mostListed = 10_000
	window := v.window(pageSize)
	operations, err := v.api.Operations(v.ctx, client.OperationQuery{Limit: min(window.Offset+window.Limit+1, mostListed)})
	if err != nil {
		return err
	}
	return v.show("operations", page{
		Title: v.t("Operations"), Section: "operations", Live: true,
		Data: map[string]any{"Operations": inWindow(window, operations), "Pager": v.pager(window, len(operations))},
	})
}

// lane is the steps of one host, or of the server.
type lane struct {
	Host  string
	Steps []stepView
}

type stepView struct {
	client.Step
	// From and Length place its bar, in percent of the operation's time.
	From, Length string
	Log          string
}

func viewStep(operation client.Operation, step client.Step, now time.Time) stepView {
	view := stepView{Step: step}
	if found := instanceInKey.FindStringSubmatch(step.Key); found != nil && !step.StartedAt.IsZero() {
		view.Log = withQuery(path("clusters", found[1], "services", found[2], "log"), "component", found[3], "host", found[4])
	}
	if !step.StartedAt.IsZero() {
		until := func(end time.Time) time.Time {
			if end.IsZero() {
				return now
			}
			return end
		}
		const thinnest = 0.8
		whole := max(until(operation.EndedAt).Sub(operation.CreatedAt).Seconds(), 0.001) / 100
		view.From = fmt.Sprintf("%.1f%%", min(step.StartedAt.Sub(operation.CreatedAt).Seconds()/whole, 100-thinnest))
		view.Length = fmt.Sprintf("%.1f%%", max(until(step.EndedAt).Sub(step.StartedAt).Seconds()/whole, thinnest))
	}
	return view
}

func showOperation(v *visit) error {
	id, window, now := v.r.PathValue("id"), v.window(stepsOnPage), time.Now()
	timeline, err := v.api.Timeline(v.ctx, id, client.TimelineQuery{Filter: window})
	if err != nil {
		return err
	}
	operation := timeline.Operation
	data := struct {
		client.Timeline
		Meaning phrase
		Lanes   []lane
		Stuck   []stepView
		All     int
		Pager   pager
		Hooks   []client.HookRun
		// Setup is the wizard, once the services that were chosen are enabled.
		Setup string
		// Cluster is empty until a new one exists, and From is the way back after a failure.
		Cluster, From string
	}{Timeline: timeline, Meaning: phaseMeanings[operation.Phase], Pager: v.pager(window, timeline.Steps.Total)}
	if !v.login.Operates(operation.Cluster) {
		data.Actions = nil
	}
	for _, count := range timeline.Counts {
		data.All += count
	}
	for _, step := range timeline.Stuck {
		data.Stuck = append(data.Stuck, viewStep(operation, step, now))
	}
	for _, step := range timeline.Steps.Items {
		if len(data.Lanes) == 0 || data.Lanes[len(data.Lanes)-1].Host != step.Host {
			data.Lanes = append(data.Lanes, lane{Host: step.Host})
		}
		last := &data.Lanes[len(data.Lanes)-1]
		last.Steps = append(last.Steps, viewStep(operation, step, now))
	}
	if operation.Finished && operation.Phase != client.PhaseSucceeded {
		data.From = v.localPath("from", "")
	}
	if operation.Cluster != "" {
		if _, err := v.api.ConfigHistory(v.ctx, client.Target{Cluster: operation.Cluster}, client.HistoryQuery{Limit: 1}); err == nil {
			data.Cluster = operation.Cluster
		}
	}
	if operation.Kind == client.KindStore {
		if data.Hooks, err = v.api.HookRuns(v.ctx, id); err != nil {
			return err
		}
		// Most have no hand-off.
		if _, err := v.api.ServiceHandoff(v.ctx, id); err == nil && v.login.Administers() {
			data.Setup = path("setup", id, "hosts")
		}
	}
	p := page{Title: operation.Title, State: operation.Phase, Section: "operations", Crumbs: []link{{Text: v.t("Operations"), Path: "/operations"}}, Data: data}
	if !operation.Finished {
		p.Events = path("operations", id, "events")
	}
	return v.show("operation", p)
}

func steer(v *visit) (err error) {
	switch id, action := v.r.PathValue("id"), v.field("do"); action {
	case client.ActionCancel:
		_, err = v.api.CancelOperation(v.ctx, id)
	case client.ActionResume:
		_, err = v.api.ResumeOperation(v.ctx, id)
	case client.ActionRecover:
		_, err = v.api.RecoverOperation(v.ctx, id)
	case client.ActionRetry:
		_, err = v.api.RetryOperation(v.ctx, id)
	default:
		_, err = v.api.ResolveOperation(v.ctx, id, client.Resolution{Outcome: action, Reason: v.field("reason")})
	}
	if err != nil {
		return err
	}
	return v.goTo(v.r.URL.RequestURI())
}

// streamOperation sends an event whenever the page would differ, and at least every 25 seconds. Each wait checks the login anew.
func streamOperation(v *visit) error {
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no")
	query := client.TimelineQuery{Filter: client.Filter{Limit: 1}}
	for {
		timeline, err := v.api.Timeline(v.ctx, v.r.PathValue("id"), query)
		if err != nil && query.After == "" {
			return err
		} else if err != nil {
			return nil // the browser asks again, and is then told why
		}
		query.After = timeline.Operation.Revision
		if _, err := fmt.Fprintf(v.w, "data: %s\n\n", query.After); err != nil || http.NewResponseController(v.w).Flush() != nil || timeline.Operation.Finished {
			return nil
		}
		select {
		case <-v.ctx.Done():
			return nil
		case <-time.After(eventPace):
		}
	}
}
