package cluster

import (
	"context"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/survey"
)

const kindRepair = "repair"

// PlanRackRepair plans to put right what an audit finds and restarts can: masters' records, and where data lies.
func (m *Manager) PlanRackRepair(ctx context.Context, edit RackEdit) (Plan, error) {
	p, err := m.newErrand(ctx, Target{Cluster: edit.Cluster}, kindRepair, "repair the racks of "+edit.Cluster)
	if err != nil {
		return Plan{}, err
	}
	p.allowUnavailable = edit.AllowUnavailable
	s := &surveyed{Manager: m, current: p.current, hosts: p.fleetByName, site: p.current.rackSite(p.fleetByName)}
	reports := s.Ask(ctx, survey.Question{Blocks: true})
	for _, report := range reports {
		p.findRackRepairs(s.site, report)
	}
	for _, finding := range s.site.Audit(reports).Findings {
		switch finding.Name {
		case survey.Disagreement, survey.MisplacedBlocks:
		case survey.Unanswered:
			p.plan.Problems = append(p.plan.Problems, Problem{Message: finding.Summary, Output: finding.Items, Hint: "`howdah status` says what is wrong."})
		default:
			if finding.Severity != survey.Note {
				p.warn("this stays for you to put right: %s", finding.Summary)
			}
		}
	}
	if p.findMoves(p.current); len(p.moving) == 0 && len(p.repairing) == 0 {
		if len(p.plan.Problems) > 0 {
			return p.saveSteps(ctx, newGraph(operation.Publishing))
		}
		return p.saveSteps(ctx, nil)
	}
	if err := p.describe(ctx, p.current); err != nil {
		return Plan{}, err
	}
	p.previewMoves(ctx, p.current)
	p.planShifts(ctx, p.current)
	g := newGraph(operation.Publishing)
	g.barrier("configured", g.barrier("published"))
	p.addServices(g, p.current)
	return p.saveSteps(ctx, g)
}

// findRackRepairs restarts a worker so that its masters ask about it again, or else the masters that never would.
func (p *planner) findRackRepairs(site survey.Site, report survey.Report) {
	r := p.roster(p.current, report.Service)
	if found := report.Placement; found != nil && found.Misplaced+found.MisReplicated > 0 {
		p.current.Misplaced.add(layout.Key(report.Service, report.Component))
	}
	var restarted set
	for _, view := range report.Views {
		for _, worker := range site.Misplaced(view) {
			p.current.Moving.add(r.ref(report.Component, worker.Host).String())
			stale := []placed{{Ref: r.ref(report.Component, worker.Host)}}
			if view.Caches {
				stale = r.service.instancesOf(view.Component)
			}
			for _, instance := range stale {
				status := p.observed[instance.Ref]
				switch {
				case restarted[instance.String()]:
				case !r.dependable(instance.Ref):
					p.warn("%s on %s is not restarted, as it is not healthy or is in maintenance", keyOf(instance.Ref), instance.Host)
					delete(p.current.Moving, instance.String())
				default:
					p.work = append(p.work, &work{ref: instance.Ref, action: Restart, status: status, start: true, bounce: true})
					restarted.add(instance.String())
				}
			}
		}
	}
}
