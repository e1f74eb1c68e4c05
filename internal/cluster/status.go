package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/wire"
)

// States that an instance can have besides those that agents report.
const (
	stateUnknown = "unknown" // its agent is not connected
	stateMissing = "missing" // its host does not have it
	// stateDegraded is a service or cluster whose instances are neither all healthy nor all stopped.
	stateDegraded = "degraded"
)

// Status is the condition of a cluster.
type Status struct {
	ID                 int64
	Name, Stack, State string
	// Operation is the ID of the operation that is under way, if any.
	Operation string
	// SavedVersion is the newest, and AppliedVersion the last whose apply ran to its end.
	SavedVersion, AppliedVersion int64
	// Additions names the instances that only the saved version has.
	Additions []string
	// Notice is set when the saved version cannot be laid out.
	Notice string
	// Provisional means that instances are compared with what was applied, since the saved version is still being rendered.
	Provisional bool
	// Maintenance lists the hosts that are in maintenance.
	Maintenance []string
	Leftovers   []Leftover
	Alerts      []alert.Alert
	Services    []ServiceStatus
}

// ServiceStatus is the condition of a service.
type ServiceStatus struct {
	Name, State string
	// Definition and Snapshot are what it was last applied from.
	Definition store.Entry
	Snapshot   string
	// Software is what was asked for, and InstalledVersions are those observed on its hosts.
	Software          string
	InstalledVersions []string
	// Notice is set when another definition is in effect, or none.
	Notice    string
	Upgrade   *UpgradeStatus
	Instances []InstanceStatus
}

// InstanceStatus is the condition of one component on one host.
type InstanceStatus struct {
	Component, Host, Rack string
	State, Detail         string
	// Role is what it says that it is, and Leader whether that role leads.
	Role                string
	Leader, Maintenance bool
	// Stale means that it does not run as the newest version says, and Pending is what an apply would do about it.
	Stale   bool
	Pending string
	// Drifted lists its files that were changed on the host.
	Drifted   []string
	PID       int
	StartedAt time.Time
	Restarts  int
	URL       string
	// InstalledVersion is empty unless it was observed on the host.
	InstalledVersion string
}

// Status tells how a cluster is doing.
func (m *Manager) Status(ctx context.Context, name string) (Status, error) {
	current, err := m.glance(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return m.status(ctx, current, false, func(service *ServiceStatus, row *InstanceStatus) { service.Instances = append(service.Instances, *row) })
}

// status leaves each instance to take.
func (m *Manager) status(ctx context.Context, current *glance, hurried bool, take func(*ServiceStatus, *InstanceStatus)) (Status, error) {
	name := current.Name
	holder, _, err := m.operations.Holder(ctx, scope(name))
	if err != nil {
		return Status{}, err
	}
	view, err := m.store.Effective(ctx, m.db)
	if err != nil {
		return Status{}, err
	}
	hosts := m.hosts(ctx, nil)
	status := Status{ID: current.ID, Name: name, Stack: current.Choices.Stack, State: string(wire.Stopped), Operation: holder.ID, AppliedVersion: current.SettledVersion}
	if status.SavedVersion, err = history.NewestNumber(ctx, m.db, name); err != nil {
		return Status{}, err
	}
	if status.Alerts, err = m.alertsOf(ctx, current, hosts); err != nil {
		return Status{}, err
	}
	var next *preview
	if next, status.Notice, err = m.preview(ctx, current, status.SavedVersion, view, hurried); errors.Is(err, errUnderWay) {
		status.Provisional = true
	} else if err != nil {
		return Status{}, err
	}
	status.Additions, status.Maintenance = next.added, sortedKeys(current.Maintenance)
	if len(current.Leftovers) > 0 {
		for _, left := range (roster{cluster: current.state, hosts: hosts}).leftovers() {
			status.Leftovers = append(status.Leftovers, Leftover{Name: left.String(), Paths: pathsOf(left.Data)})
		}
	}
	rows := current.read(hosts, next)
	for i, service := range current.Services {
		summary := ServiceStatus{
			Name: service.Name, State: string(wire.Stopped), Software: service.Software,
			Definition: current.Choices.Definitions[service.Name], Snapshot: service.Snapshot, Notice: current.notice(ctx, view, service.Name),
		}
		if open := service.Upgrade; open != nil {
			summary.Upgrade = &UpgradeStatus{From: open.From, To: open.To, RollingBack: open.Back}
		}
		for j, row := range rows[i] {
			take(&summary, &row.InstanceStatus)
			summary.State = combine(j, summary.State, row.State)
			if row.InstalledVersion != "" {
				summary.InstalledVersions = appendNew(summary.InstalledVersions, row.InstalledVersion)
			}
		}
		status.Services = append(status.Services, summary)
		status.State = combine(i, status.State, summary.State)
	}
	return status, nil
}

// notice compares the definition that a service was applied from with the one in effect.
func (s *state) notice(ctx context.Context, view *store.View, service string) string {
	switch effective, found := view.Entry(s.Choices.Stack, service); {
	case !found:
		why := cmp.Or(view.Explain(ctx, s.Choices.Stack, service), "no enabled pack provides it")
		return fmt.Sprintf("%s runs as it was last applied, but cannot be planned: %s", service, why)
	case effective != s.Choices.Definitions[service]:
		return fmt.Sprintf("another definition of %s is now in effect, from %s/%s; the next apply moves to it", service, effective.Pack, effective.PackVersion)
	}
	return ""
}

// combine adds the state of the part at index to that of the parts before it.
func combine(index int, before, part string) string {
	if uniform := part == string(wire.Healthy) || part == string(wire.Stopped); uniform && (index == 0 || before == part) {
		return part
	}
	return stateDegraded
}

func instanceStatus(instance placed, host fleet.Host) InstanceStatus {
	row := InstanceStatus{Component: instance.Component, Host: instance.Host}
	if web := slices.IndexFunc(instance.Ports, func(port render.Port) bool { return port.URL != "" }); web >= 0 {
		row.URL = instance.Ports[web].URL
	}
	seen, present := observedOn(host, instance.Ref)
	switch {
	case !host.Online:
		row.State, row.Detail = stateUnknown, "its agent is not connected"
	case !present:
		row.State, row.Detail = stateMissing, "not installed yet"
	default:
		row.State, row.Detail, row.PID, row.StartedAt, row.Restarts = string(seen.State), seen.Detail, seen.PID, seen.StartedAt, seen.Restarts
		row.InstalledVersion, row.Drifted, row.Role, row.Leader = seen.InstalledVersion, seen.Drifted, seen.Role, seen.Leader
	}
	return row
}

// Logs returns output of an instance, and the offset at which to go on reading.
func (m *Manager) Logs(ctx context.Context, request wire.Logs) (text string, offset int64, err error) {
	service, err := m.glancedService(ctx, Target{Cluster: request.Cluster, Service: request.Service})
	if err != nil {
		return "", 0, err
	}
	if !slices.ContainsFunc(service.Instances, func(instance placed) bool { return instance.Ref == request.Ref }) {
		return "", 0, refuse(db.ErrNotFound, "there is no instance %s", request.Ref)
	}
	result, err := m.ask(ctx, request.Host, wire.Task{Logs: &request})
	if errors.Is(err, fleet.ErrOffline) {
		err = fleet.ErrOffline // without the host's name a second time
	}
	if err != nil && ctx.Err() == nil {
		err = refuse(ErrConflict, "cannot read the log on %s: %v", request.Host, err)
	}
	return result.Output, result.Offset, err
}
