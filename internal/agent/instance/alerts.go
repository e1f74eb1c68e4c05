package instance

import (
	"context"
	"math"
	"reflect"
	"slices"
	"time"

	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/agent/probe"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

const (
	alertInterval = 15 * time.Second
	// alertTick is how soon an instance that has changed is looked at again.
	alertTick = time.Second
	// A firing alert's value is reported anew after slowRefresh, or after quickRefresh if it has moved by a tenth.
	quickRefresh = time.Minute
	slowRefresh  = 10 * time.Minute
)

// lookout looks for the alerts of one instance, apart from its keeper, which therefore never waits for it.
type lookout struct {
	// idle holds a token while no look is under way. Whoever has taken it owns the fields below.
	idle     chan struct{}
	lookedAt time.Time
	occasion occasion
	firing   []sighting
}

// occasion is what, when it changes, calls for a look before the next is due.
type occasion struct {
	configured string
	state      wire.State
	leader     bool
}

type sighting struct {
	wire.Alert
	valueAt time.Time
}

// watchAlerts keeps the alerts in Report up to date.
func (h *Host) watchAlerts() {
	lookouts := map[*supervisor]*lookout{}
	for sleep(h.ctx, alertTick) {
		present := map[*supervisor]*lookout{}
		for _, s := range h.all() {
			l := lookouts[s]
			if l == nil {
				l = &lookout{idle: make(chan struct{}, 1)}
				l.idle <- struct{}{}
			}
			present[s] = l
			select {
			case <-l.idle:
				// Nobody waits for it, since a disk can hang for ever.
				go l.look(h.ctx, s)
			default:
			}
		}
		lookouts = present
	}
}

func (l *lookout) look(ctx context.Context, s *supervisor) {
	defer func() { l.idle <- struct{}{} }()
	status, r := s.status(), s.snapshot()
	now := occasion{status.Configured, status.State, status.Leader}
	if now == l.occasion && time.Since(l.lookedAt) < alertInterval {
		return
	}
	l.occasion, l.lookedAt = now, time.Now()
	answers := status.State == wire.Healthy || status.State == wire.Unhealthy
	var found []wire.Alert
	for _, alert := range r.Instance.Alerts {
		switch {
		case alert.Probe == nil:
			found = append(found, l.fullDisks(alert, r.Instance.Data)...)
		case answers && (status.Leader || !alert.LeaderOnly):
			if value, fires := probe.Alert(ctx, alert, r.Secrets); fires {
				found = append(found, wire.Alert{Name: alert.Name, Value: value})
			}
		}
	}
	if alerts := l.settle(found, time.Now()); ctx.Err() == nil && !reflect.DeepEqual(alerts, status.Alerts) {
		s.publish(func() { s.alerts = alerts })
	}
}

func (l *lookout) fullDisks(alert render.Alert, dirs []render.DataDir) (found []wire.Alert) {
	for _, dir := range dirs {
		disk, err := datadir.Measure(dir.Path)
		seen := wire.Alert{Name: alert.Name, Value: disk.Percent, Disk: disk.Mount, Device: disk.Device}
		limit := alert.Above
		if l.find(seen) >= 0 {
			limit-- // so that a disk which hovers at its limit does not flap
		}
		if err == nil && disk.Percent > limit && !slices.ContainsFunc(found, func(other wire.Alert) bool { return other.Device == disk.Device }) {
			found = append(found, seen)
		}
	}
	return found
}

func (l *lookout) find(alert wire.Alert) int {
	return slices.IndexFunc(l.firing, func(old sighting) bool { return old.Name == alert.Name && old.Device == alert.Device })
}

// settle returns what to report. An alert that goes on firing keeps its time, and for a while its value.
func (l *lookout) settle(found []wire.Alert, now time.Time) (alerts []wire.Alert) {
	var firing []sighting
	for _, alert := range found {
		alert.Since = now.UTC().Truncate(time.Second)
		next := sighting{alert, now}
		if index := l.find(alert); index >= 0 {
			old := l.firing[index]
			next.Since = old.Since
			age, moved := now.Sub(old.valueAt), math.Abs(alert.Value-old.Value)
			if moved == 0 || age < quickRefresh || age < slowRefresh && moved < math.Abs(old.Value)/10 {
				next = old
			}
		}
		firing, alerts = append(firing, next), append(alerts, next.Alert)
	}
	l.firing = firing
	return alerts
}
