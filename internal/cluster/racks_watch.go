package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/survey"
)

const (
	// viewInterval is how often masters are asked about their workers' racks.
	viewInterval = time.Minute
	// Blocks are read first when the server has run for a while, and then seldom, unless some are misplaced.
	firstBlockAudit = 10 * time.Minute
	blockInterval   = 6 * time.Hour
	// restFactor keeps that from taking more than a small share of a master's time.
	restFactor = 50
)

// audited is what the last audits of a cluster found. It is lost with the server, and found again.
type audited struct {
	ofViews, ofBlocks []survey.Finding
	blocksDue         time.Time
}

func (m *Manager) lastAudit(cluster string) audited {
	if last, found := m.audits.Load(cluster); found {
		return last.(audited)
	}
	return audited{blocksDue: m.startedAt.Add(firstBlockAudit)}
}

// keepFindings drops those made during an operation, which may be halfway through a move.
func (s *surveyed) keepFindings(ctx context.Context, question survey.Question, reports []survey.Report, took time.Duration) {
	name := s.current.Name
	steady := s.requireIdle(ctx, name) == nil && requireRevision(ctx, s.db, name, s.current.Revision) == nil
	if s.keepSight(reports, steady, min(took, viewInterval/restFactor)); !steady {
		return
	}
	defer s.amending.lock(name)()
	last := s.lastAudit(name)
	ofBlocks := func(finding survey.Finding) bool {
		return finding.Name == survey.MisplacedBlocks || finding.Name == survey.ErasureCoding
	}
	found := slices.DeleteFunc(s.site.ReportedFindings(reports), func(finding survey.Finding) bool {
		return finding.Name == survey.Unanswered || finding.Severity == survey.Note // a master that is down has its own alert
	})
	// What could not be looked at again still stands.
	incomplete := len(survey.Gaps(reports)) > 0
	renew := func(earlier, now []survey.Finding) []survey.Finding {
		for _, finding := range earlier {
			again := func(f survey.Finding) bool { return f.Name == finding.Name && f.Service == finding.Service }
			silent := func(r survey.Report) bool {
				return r.Service == finding.Service && len(survey.Gaps([]survey.Report{r})) > 0
			}
			if slices.ContainsFunc(reports, silent) && !slices.ContainsFunc(now, again) {
				now = append(now, finding)
			}
		}
		return now
	}
	if question.Blocks {
		last.ofBlocks = renew(last.ofBlocks, slices.DeleteFunc(slices.Clone(found), func(f survey.Finding) bool { return !ofBlocks(f) }))
		if last.blocksDue = time.Now().Add(restFactor * took); len(last.ofBlocks) == 0 && !incomplete {
			last.blocksDue = last.blocksDue.Add(blockInterval)
		}
	}
	last.ofViews = renew(last.ofViews, slices.DeleteFunc(found, ofBlocks))
	s.audits.Store(name, last)
}

// WatchRacks audits every cluster until ctx ends, so that findings raise alerts unasked.
func (m *Manager) WatchRacks(ctx context.Context) {
	var audits sync.WaitGroup
	defer audits.Wait()
	var underWay sync.Map
	audit := func(name string, withBlocks bool) {
		key := [2]any{name, withBlocks} // so that someone who keeps looking holds up no audit of blocks
		if _, busy := underWay.LoadOrStore(key, true); busy {
			return
		}
		audits.Go(func() {
			defer underWay.Delete(key)
			if m.requireIdle(ctx, name) != nil {
				return
			}
			if s, err := m.surveyed(ctx, name); err == nil {
				s.Ask(ctx, survey.Question{Blocks: withBlocks})
			}
		})
	}
	rounds := time.NewTicker(viewInterval)
	defer rounds.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case name := <-m.wantedSights:
			audit(name, false)
		case <-rounds.C:
			names, _ := m.Names(ctx) // the next round tries again
			for _, name := range names {
				audit(name, time.Now().After(m.lastAudit(name).blocksDue))
			}
		}
	}
}

// rackAlerts words as alerts the findings of the declared racks, and those of the last audits.
func (m *Manager) rackAlerts(current *glance) (alerts []alert.Alert) {
	const mostItems = 5
	last := m.lastAudit(current.Name)
	for _, finding := range slices.Concat(current.layout(), last.ofViews, last.ofBlocks) {
		if service := current.service(finding.Service); finding.Severity == survey.Note || finding.Service != "" && (service == nil || service.Stopped) {
			continue
		}
		alerts = append(alerts, alert.Alert{
			Name: finding.Name, Severity: finding.Severity, Cluster: current.Name, Service: finding.Service, Component: finding.Component,
			Summary: finding.Summary, Detail: strings.Join(finding.Items[:min(len(finding.Items), mostItems)], "; "),
			Hint: joinSentences(finding.Hint, "`howdah racks audit "+current.Name+"` tells more."),
		})
	}
	return alerts
}
