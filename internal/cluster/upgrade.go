package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// upgrade is a move between two editions of a service's software, until it is finalised. It is stored.
type upgrade struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Begun means that the pack's begin_upgrade has succeeded.
	Begun bool `json:"begun,omitempty"`
	// Back means that the file has From again.
	Back bool `json:"back,omitempty"`
}

// editionOf tells one version from another, even where the file gives a source and no version.
func editionOf(software render.Software) string {
	if software.Version != "custom" {
		return software.Version
	}
	return fmt.Sprintf("custom-%.8s", digest.OfJSON([]any{software.Key, software.Home, software.Packages, software.Find}))
}

func (s *serviceState) rollsBack() bool { return s.Upgrade != nil && s.Upgrade.Back }

// hookOwner returns a component that has instances and declares a hook.
func (s *serviceState) hookOwner(hook string) (string, bool) {
	for _, component := range components(*s) {
		if s.Rules[component].has(hook) {
			return component, true
		}
	}
	return "", false
}

// upgradeTo returns the upgrade that a service is in once it is given some software, if any.
// One that has never run has nothing to go back to.
func (s *state) upgradeTo(name string, software render.Software) *upgrade {
	service, wanted := s.service(name), editionOf(software)
	if service == nil || len(service.Instances) == 0 {
		return nil
	}
	switch open, now := service.Upgrade, editionOf(service.Source); {
	case wanted == now && open != nil:
		return new(*open)
	case open != nil && (wanted == open.From || wanted == open.To):
		return &upgrade{From: open.From, To: open.To, Back: wanted == open.From}
	case wanted != now && slices.ContainsFunc(service.Instances, func(instance placed) bool { return s.Founded[keyOf(instance.Ref)] }):
		return &upgrade{From: now, To: wanted}
	}
	return nil
}

func (p *planner) planUpgrades(desired *state) {
	for i := range desired.Services {
		service := &desired.Services[i]
		current, next := p.current.service(service.Name), service.Upgrade
		if next == nil {
			continue
		}
		changes := editionOf(current.Source) != editionOf(service.Source)
		if changes && !next.Back && !p.mayUpgrade(current, service) {
			continue
		}
		switch {
		case next.Back:
			p.plan.Upgrades = append(p.plan.Upgrades, UpgradeChange{UpgradeRollBack, service.Name, next.To, next.From})
			p.requireRunner(p.roster(desired, service.Name), pack.HookFinalizeUpgrade)
		case changes || !p.current.Settled:
			p.plan.Upgrades = append(p.plan.Upgrades, UpgradeChange{UpgradeRoll, service.Name, next.From, next.To})
		}
		if !next.Back && !next.Begun {
			p.requireRunner(p.roster(desired, service.Name), pack.HookBeginUpgrade)
		}
	}
}

// mayUpgrade is strict with software that has a protocol for upgrades, since that changes its data.
func (p *planner) mayUpgrade(current, service *serviceState) bool {
	_, hasProtocol := service.hookOwner(pack.HookBeginUpgrade)
	target, next := Target{Cluster: p.current.Name, Service: service.Name}, service.Upgrade
	numbered := func(edition string) bool {
		return edition != "" && strings.ContainsRune("0123456789", rune(edition[0]))
	}
	older := numbered(next.From) && numbered(next.To) && mpack.CompareVersions(next.To, next.From) < 0
	switch open := current.Upgrade; {
	case hasProtocol && open != nil && open.To != next.To:
		p.problem("", fmt.Sprintf("Run `howdah upgrade finalize %s` first, or go back to %s.", target, open.From),
			"the upgrade of %s from %s to %s is still open", service.Name, open.From, open.To)
		return false
	case hasProtocol && older:
		p.problem("", "An upgrade can be taken back only until it is finalised.",
			"%s cannot go from %s down to %s, which may not read its data", service.Name, next.From, next.To)
		return false
	case older:
		p.plan.Confirmations = append(p.plan.Confirmations, Confirmation{
			Name:   "downgrade:" + target.String(),
			Reason: fmt.Sprintf("It runs %s, and %s is older, so that may not read its data.", next.From, next.To),
		})
	}
	return true
}

// requireRunner refuses a plan with a hook about a whole service that has nowhere to run.
func (p *planner) requireRunner(r roster, hook string) {
	component, declared := r.service.hookOwner(hook)
	// A rollback repairs what the upgrade broke before it needs anything to be healthy.
	if !declared || r.service.rollsBack() && !r.service.Stopped {
		return
	}
	if _, found := r.runner(component, hook, nil); !found {
		p.problem("", "Start it, with the version that it has, and try again.", "cannot %s: %v", r.service.Rules[component].Hooks[hook].Title, r.noRunner(component, hook))
	}
}

// addUpgradeBeginnings opens the way back before any file names the new software.
func (p *planner) addUpgradeBeginnings(g *graph, desired *state) {
	for _, service := range desired.Services {
		if open := service.Upgrade; open != nil && !open.Back && !open.Begun {
			g.barrier("published", g.addServiceHook(p.roster(desired, service.Name), pack.HookBeginUpgrade, "recorded"))
		}
	}
}

func (p *planner) addRollbackEnds(g *graph, desired *state) {
	for _, service := range desired.Services {
		if service.rollsBack() {
			g.barrier("done", g.addServiceHook(p.roster(desired, service.Name), pack.HookFinalizeUpgrade, "up "+service.Name))
		}
	}
}

// PlanFinalize plans to give up the way back from the open upgrades of a cluster, or of one service.
func (m *Manager) PlanFinalize(ctx context.Context, target Target) (Plan, error) {
	p, err := m.newErrand(ctx, target, "finalize", "finalize the upgrade of "+target.String())
	if err != nil {
		return Plan{}, err
	}
	services, err := p.current.selected(target.Service)
	if err != nil {
		return Plan{}, err
	}
	g := newGraph(operation.Publishing)
	finalized := g.barrier("begun")
	for _, service := range services {
		if service.Upgrade == nil {
			continue
		}
		r := p.roster(p.current, service.Name)
		p.requireUpgraded(ctx, r)
		p.requireRunner(r, pack.HookFinalizeUpgrade)
		p.plan.Upgrades = append(p.plan.Upgrades, UpgradeChange{UpgradeFinalize, service.Name, service.Upgrade.From, service.Upgrade.To})
		p.warn("%s can then no longer go back to %s", service.Name, service.Upgrade.From)
		finalized = g.addServiceHook(r, pack.HookFinalizeUpgrade, finalized)
	}
	if len(p.plan.Upgrades) == 0 {
		return p.saveSteps(ctx, nil)
	}
	if err := p.rerender(ctx, func() {
		for _, service := range services {
			p.current.service(service.Name).Upgrade = nil
		}
	}); err != nil {
		return Plan{}, err
	}
	p.addErrandWork(g, finalized)
	return p.saveSteps(ctx, g)
}

// requireUpgraded goes by what hosts report, since an apply can stop halfway or pass a host by.
func (p *planner) requireUpgraded(ctx context.Context, r roster) {
	open := r.service.Upgrade
	if open.Back {
		p.problem("", "Apply the file again to finish that.", "%s is on its way back to %s", r.service.Name, open.From)
		return
	}
	for _, instance := range r.service.Instances {
		seen := r.seen(instance.Ref)
		has, err := loadInstance(ctx, p.db, seen.Configured)
		if err != nil || has.Software.Version != r.service.Source.Version || has.Software.Key != r.service.Source.Key || seen.Running() && seen.Started != has.RestartDigest() {
			p.problem(instance.Host, "Apply the file again, or go back to "+open.From+".", "%s does not run %s yet", keyOf(instance.Ref), open.To)
		}
	}
}
