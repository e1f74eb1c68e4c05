package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

// What a plan does to a claim.
const (
	CreateClaim = "create"
	DeleteClaim = "delete"
)

// ClaimChange is a claim that a plan creates or deletes.
type ClaimChange struct{ Action, Name, Kind, Provider, Path string }

type claimWork struct {
	ClaimChange
	host  string
	input claimInput
}

type claimInput struct {
	Cluster string        `json:"cluster"`
	ID      string        `json:"id"`
	Action  render.Action `json:"action"`
	// Record is the digest of the record under which it is created. It is empty for a deletion.
	Record string `json:"record,omitempty"`
}

// planClaims creates a claim again whenever its provider may not have it, which is harmless.
func (p *planner) planClaims(desired *state) {
	for _, name := range sortedKeys(desired.Choices.Claims) {
		claim, record := desired.Choices.Claims[name], p.layout.Records[name].Record
		isNew, sum := p.current.Made[claim.ID] == "", digest.OfJSON(record)
		if p.current.Made[claim.ID] == sum && !p.mayBeLost(desired, name) {
			continue
		}
		input := claimInput{Cluster: desired.Name, ID: claim.ID, Action: p.claimers[claim.Type].Create(record), Record: sum}
		p.addClaimWork(desired, ClaimChange{CreateClaim, name, claim.Type, claim.Provider, p.claimers[claim.Type].Place(record)}, input, isNew)
	}
	p.planReleases(desired)
}

// mayBeLost reports whether a claim that was created is worth making sure of. A provider in
// another cluster, or one that Howdah does not run, can have been emptied without notice.
func (p *planner) mayBeLost(desired *state, name string) bool {
	claim := desired.Choices.Claims[name]
	return slices.ContainsFunc(p.current.Released, func(released layout.ReleasedClaim) bool { return released.ID == claim.ID }) ||
		slices.ContainsFunc(p.work, func(w *work) bool {
			connects := w.start && w.action != Update && w.action != Reload
			return w.initialise && desired.Name+"/"+w.ref.Service == claim.Provider ||
				connects && slices.Contains(w.service.Reads, discovery.Name{Cluster: desired.Name, Record: name})
		})
}

func (p *planner) planReleases(desired *state) {
	released := slices.Clone(p.current.Released)
	for _, name := range sortedKeys(p.current.Choices.Claims) {
		released = append(released, layout.ReleasedClaim{Claim: p.current.Choices.Claims[name], Name: name})
	}
	released = slices.DeleteFunc(released, func(claim layout.ReleasedClaim) bool {
		return claim.ID == desired.Choices.Claims[claim.Name].ID || p.current.Made[claim.ID] == ""
	})
	// The deletion goes to where the provider is once the plan has run.
	after := maps.Clone(p.others)
	after[desired.Name] = desired.announced()
	for _, claim := range released {
		record, err := after.claimRecord(claim.Claim, p.claimers)
		// What a pack claimed for itself is of no use without its service.
		orphaned := claim.Owner != "" && desired.service(claim.Owner) == nil
		if orphaned && (err != nil || !p.providerServes(desired, claim.Provider)) {
			continue
		}
		if err != nil {
			p.plan.Confirmations = append(p.plan.Confirmations, Confirmation{
				Name: fmt.Sprintf("forget:%s/%s", desired.Name, claim.Name),
				Reason: fmt.Sprintf("The %s with the ID %s cannot be deleted, since its provider %s is gone. What it holds stays there, and cannot be claimed again.",
					claim.Type, claim.ID, claim.Provider),
			})
			continue
		}
		claimer := p.claimers[claim.Type]
		desired.Released, desired.Made[claim.ID] = append(desired.Released, claim), p.current.Made[claim.ID]
		input := claimInput{Cluster: desired.Name, ID: claim.ID, Action: claimer.Delete(record)}
		p.addClaimWork(desired, ClaimChange{DeleteClaim, claim.Name, claim.Type, claim.Provider, claimer.Place(record)}, input, true)
		if orphaned {
			continue
		}
		p.plan.Confirmations = append(p.plan.Confirmations, Confirmation{
			Name:   fmt.Sprintf("delete:%s/%s", desired.Name, claim.Name),
			Reason: fmt.Sprintf("The %s %s of %s is deleted for good, with all that is stored in it.", claim.Type, claimer.Place(record), claim.Provider),
		})
	}
}

// providerServes is false only for a provider that Howdah runs, and that has no healthy instance.
func (p *planner) providerServes(desired *state, name string) bool {
	provider, owner := discovery.ParseName(name, ""), desired
	if provider.Cluster != desired.Name {
		owner = p.others[provider.Cluster]
	}
	r := roster{hosts: p.fleetByName}
	service := owner.service(provider.Record)
	return service == nil || slices.ContainsFunc(service.Instances, func(instance placed) bool { return r.healthy(instance.Ref) })
}

// addClaimWork chooses a host of the provider where Howdah runs that, since the server itself
// may not be on the provider's network. Work that only makes sure is dropped if it cannot be done.
func (p *planner) addClaimWork(desired *state, change ClaimChange, input claimInput, needed bool) {
	provider, owner := discovery.ParseName(change.Provider, ""), desired
	if provider.Cluster != desired.Name {
		owner = p.others[provider.Cluster]
	}
	candidates, problem := sortedKeys(desired.Racks), Problem{}
	if service := owner.service(provider.Record); service != nil {
		candidates = nil
		for _, instance := range service.Instances {
			candidates = append(candidates, instance.Host)
		}
		if service.Stopped {
			problem = Problem{Message: provider.String() + " is stopped", Hint: "Run `howdah start " + provider.String() + "` first."}
		}
	}
	online := slices.IndexFunc(candidates, func(host string) bool { return p.fleetByName[host].Online })
	if len(candidates) == 0 {
		problem = Problem{Message: "the cluster has no host that could do it", Hint: "Keep one in the file until that is done."}
	} else if online < 0 {
		problem = Problem{Message: "no agent that could do it is connected", Hint: "Start `howdah agent` on one of " + strings.Join(candidates, ", ") + "."}
	}
	if needed {
		p.plan.Claims = append(p.plan.Claims, change)
	}
	if problem.Message == "" {
		p.claimWork = append(p.claimWork, claimWork{ClaimChange: change, host: candidates[online], input: input})
	} else if needed {
		problem.Message = fmt.Sprintf("cannot %s the %s %s: %s", change.Action, change.Kind, change.Name, problem.Message)
		p.plan.Problems = append(p.plan.Problems, problem)
	}
}

// addClaimSteps creates a claim between the start of its provider and that of its consumers,
// and deletes one only when all else has succeeded.
func (p *planner) addClaimSteps(g *graph, desired *state) {
	for _, w := range p.claimWork {
		title := fmt.Sprintf("%s the %s %s", w.Action, w.Kind, w.Name)
		if w.Action == DeleteClaim {
			g.barrier("released", g.add(stepClaim, w.input.ID, title, w.host, w.input, g.barrier("done")))
			continue
		}
		needs := []string{"published"}
		if provider := discovery.ParseName(w.Provider, ""); provider.Cluster == desired.Name && desired.service(provider.Record) != nil {
			needs = append(needs, "up "+provider.Record)
		}
		created := g.add(stepClaim, w.input.ID, title, w.host, w.input, needs...)
		g.barrier("done", created)
		for _, service := range desired.Services {
			if slices.Contains(service.Reads, desired.Name+"/"+w.Name) {
				for _, component := range p.waitingFor(service, p.claimers[w.Kind].Kind()) {
					g.barrier("may start "+layout.Key(service.Name, component), created)
				}
			}
		}
	}
}

// waitingFor returns the components that start after a use or, if the pack names none, all of them.
func (p *planner) waitingFor(service serviceState, use string) (waiting []string) {
	for name, component := range p.laidOut(service.Name).Definition.Components {
		if slices.Contains(component.After, use) {
			waiting = append(waiting, name)
		}
	}
	if len(waiting) == 0 {
		return components(service)
	}
	return slices.Sorted(slices.Values(waiting))
}

func (m *Manager) claim(ctx context.Context, a operation.Attempt, input claimInput) (operation.Outcome, error) {
	values, err := m.secretValues(ctx, secret.IDs(fmt.Sprint(input.Action.With)))
	if err != nil {
		return operation.Outcome{}, err
	}
	done, err := m.call(ctx, a, wire.Task{Act: &input.Action, Secrets: values})
	if err != nil {
		return done, err
	}
	return done, m.amend(ctx, input.Cluster, func(current *state) {
		if input.Record == "" {
			current.Released = slices.DeleteFunc(current.Released, func(claim layout.ReleasedClaim) bool { return claim.ID == input.ID })
			delete(current.Made, input.ID)
			return
		}
		if current.Made == nil {
			current.Made = map[string]string{}
		}
		current.Made[input.ID] = input.Record
	})
}
