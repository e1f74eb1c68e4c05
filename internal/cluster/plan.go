package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

const (
	planLifetime = 30 * time.Minute
	kindApply    = "apply"
)

// PlanRequest asks what a cluster file would change.
type PlanRequest struct {
	// Cluster is needed without File. With one it is empty, or the file's.
	Cluster string
	// File is nil for the newest saved version.
	File []byte
	// Secrets holds values by name. One that is left out keeps its stored value.
	Secrets map[string]string
	// Note and Place go into the version that applying the plan saves.
	Note, Place string
	// Overwrite lists patterns for the hosts whose drift the plan overwrites.
	Overwrite []string
	// AllowUnavailable goes ahead although some data, or a quorum, is unavailable during a restart.
	AllowUnavailable bool
	// Check ends the operation with the checks of the services that it touches.
	Check bool
	// Restart names instances that get a new process even if nothing about them changes. A stopped service that has one is started.
	Restart Selection

	// These are set where Howdah has edited the file for the user.
	origin, title string
	warnings      []string
}

// Plan says what applying a cluster file would do.
type Plan struct {
	ID, Cluster string
	// Kind and Title are those of the operation that applies it.
	Kind, Title string
	ExpiresAt   time.Time
	// Snapshot is that of the store from which it was rendered.
	Snapshot string
	// Version is the saved one that it rests on, and Edits are what its file changes in that.
	Version int64
	Edits   []history.Setting
	// Empty means that applying it would do nothing.
	Empty     bool
	Reversals []Reversal
	Moves     []Move
	RackMoves []RackMove
	Effects   []Effect
	Changes   []Change
	Turns     []Turn
	Upgrades  []UpgradeChange
	Claims    []ClaimChange
	Drift     []Drift
	// Checks lists the services whose checks it ends with.
	Checks []string
	// Confirmations must each be named to apply the plan.
	Confirmations []Confirmation
	// Problems keep the plan from being applied.
	Problems          []Problem
	Warnings, Notices []string
}

// Confirmation is a step that could cost data.
type Confirmation struct{ Name, Reason string }

// Problem is something that someone must put right, mostly about one host.
type Problem struct {
	Host, Message, Hint string
	// Output is a program's own account of it.
	Output []string
}

// planner holds what one plan is made from.
type planner struct {
	*scene
	plan   Plan
	work   []*work
	basis  basis
	wiring wiring
	// drift holds the files that were changed on hosts, by instance.
	drift        map[render.Ref][]wire.DriftedFile
	driftAnswers func() (files []wire.DriftedFile, silent []string)
	// adopted are those that the file has taken in, and overwrite lists patterns for the hosts where the rest are given up.
	adopted   history.Adoptions
	overwrite []string
	// claimWork lists the claims to create and delete.
	claimWork []claimWork
	// shifts holds the work on each service's components, in their order.
	shifts           map[string][]*shift
	allowUnavailable bool
	// moving holds the hosts whose new racks the plan confirms, and repairing the components whose data it then puts right. Both are by layout.Key.
	moving    map[string][]string
	repairing set
	// revision is the cluster's when the plan was begun.
	revision int64
	// next is the version to save, if the plan's file or secrets are new.
	next *history.Version
	// storing writes what the steps name by digest.
	storing errgroup.Group
}

// Plan works out what a cluster file would change, and changes nothing.
// Mistakes in the file come back as yamlfile.Problems.
func (m *Manager) Plan(ctx context.Context, user string, request PlanRequest) (Plan, error) {
	p, source, err := m.newPlanner(ctx, request)
	if err != nil {
		return Plan{}, err
	}
	keep, err := p.takeRestarts(request.Restart)
	if err != nil {
		return Plan{}, err
	}
	if err := p.findWork(ctx, keep); err != nil {
		return Plan{}, err
	}
	desired := p.desired()
	desired.Source = source
	p.basis = p.findBasis(desired)
	if err := m.store.CheckFree(ctx, p.basis.Stack, p.basis.Touched...); err != nil {
		return Plan{}, err
	}
	desired.recordSnapshot(p.plan.Snapshot, p.basis.Touched)
	if err := p.inspect(ctx); err != nil {
		return Plan{}, err
	}
	p.chooseToInitialise()
	p.planGroups(desired)
	p.planDepartures(ctx, desired)
	p.noteLeftovers(desired)
	p.planUpgrades(desired)
	p.findMoves(desired)
	p.previewMoves(ctx, desired)
	p.planShifts(ctx, desired)
	p.guardData()
	p.planClaims(desired)
	p.wiring = p.findWiring(desired)
	p.guardRecords(desired)
	if err := p.describe(ctx, desired); err != nil {
		return Plan{}, err
	}
	idle := len(p.work) == 0 && len(p.claimWork) == 0 && len(p.moving) == 0 && len(p.repairing) == 0 && p.current.Settled && sameIntent(p.current, desired)
	proposed := history.Version{Author: user, Note: request.Note, Place: request.Place, Origin: cmp.Or(request.origin, history.FromFile), Source: source}
	if err := p.planVersion(ctx, proposed, idle); err != nil {
		return Plan{}, err
	}
	if desired.Version = p.saved.Number; p.next != nil {
		desired.Version = p.next.Number
	}
	p.plan.Empty = idle && desired.Version == p.current.Version
	p.plan.Warnings = p.warnings
	if p.plan.Empty {
		return p.plan, p.save(ctx, nil)
	}
	g := p.applyGraph(desired)
	if request.Check {
		p.addChecks(g, desired)
	}
	return p.plan, p.save(ctx, g)
}

// newPlanner lays out the request's file, and returns that too.
func (m *Manager) newPlanner(ctx context.Context, request PlanRequest) (*planner, []byte, error) {
	file, saved, source, err := m.requestedFile(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	if err := permitFile(ctx, file, saved); err != nil {
		return nil, nil, err
	}
	if err := m.requireIdle(ctx, file.Name); err != nil {
		return nil, nil, err
	}
	p := &planner{overwrite: request.Overwrite, allowUnavailable: request.AllowUnavailable}
	if p.scene, err = m.newScene(ctx, file, saved, true); err != nil {
		return nil, nil, err
	}
	if err := p.takeSupplied(ctx, request.Secrets); err != nil {
		return nil, nil, err
	}
	p.askDriftAside(ctx)
	if err = p.layOut(ctx); err == nil && p.refreshJava(ctx) {
		err = p.layOut(ctx)
	}
	if err == nil {
		err = p.permitImports(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	p.warnings = slices.Concat(request.warnings, p.warnings, p.layout.Warnings)
	p.revision = p.current.Revision
	p.plan = Plan{
		ID: uuid.NewString(), Cluster: file.Name, Kind: kindApply, Title: cmp.Or(request.title, "apply "+file.Name), ExpiresAt: time.Now().Add(planLifetime),
		Snapshot: p.view.Snapshot(), Version: saved.Number, Moves: p.moves(),
	}
	for _, service := range p.layout.Services {
		for _, notice := range service.Definition.Notices {
			p.plan.Notices = appendNew(p.plan.Notices, notice)
		}
	}
	if err := p.warnOfCaveats(ctx); err != nil {
		return nil, nil, err
	}
	p.warnOfChangedValues()
	return p, source, p.warnOfNewDefaults(ctx)
}

func (m *Manager) requestedFile(ctx context.Context, request PlanRequest) (file *spec.File, saved history.Version, source []byte, err error) {
	if err := checkText(request.Note, request.Place); err != nil {
		return nil, saved, nil, err
	}
	if request.File == nil {
		saved, err = m.File(ctx, request.Cluster, 0)
		return spec.Parse(saved.Source), saved, saved.Source, err
	}
	if file, err = parseFor(request.Cluster, request.File); err != nil {
		return nil, saved, nil, err
	}
	saved, err = history.Newest(ctx, m.db, file.Name)
	return file, saved, request.File, err
}

// parseFor reads a file that must describe the given cluster, if one is given. Most mistakes
// stay in the result, to be told together with those that the layout finds.
func parseFor(cluster string, source []byte) (*spec.File, error) {
	file := spec.Parse(source)
	if file.Parsed() && cluster != "" && file.Name != cluster {
		file.At("name").Errorf("this file describes the cluster %q, not %s", file.Name, cluster)
		return nil, file.Err()
	}
	// PostgreSQL cannot even look such a name up.
	if !file.Parsed() || strings.ContainsRune(file.Name, 0) {
		return nil, file.Err()
	}
	return file, nil
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
