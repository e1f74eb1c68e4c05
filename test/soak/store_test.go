package soak

import (
	"bytes"
	"context"
	"slices"

	"howdah.dev/howdah/client"
)

// The states of a release. One that has been uninstalled has none.
const imported, active = "imported", "active"

// spares are the packs that no cluster uses.
var spares = []string{"finch", "heron", "wren"}

// storekeeper is the operator of the store.
type storekeeper struct {
	operator
	// built counts the releases, and stock has those that are imported.
	built int
	stock []client.Release
}

func (k *storekeeper) begin() {
	for _, name := range []string{flock, loft} {
		k.insist("install "+name, func() bool {
			return k.mutate("install", client.StoreMutation{Action: client.StoreActionInstall, ArchiveDigests: k.upload(name), Activate: true})
		})
	}
}

func (k *storekeeper) finish() {
	k.insist("import", func() bool { return k.importNew(spares[0]) })
}

func (k *storekeeper) step() {
	name := pick(k.random, spares)
	if k.random.IntN(8) == 0 {
		name = pick(k.random, []string{flock, loft})
	}
	var inEffect, idle []string
	for _, release := range k.stock {
		if release.Name == name && release.Active {
			inEffect = append(inEffect, release.ID)
		} else if release.Name == name {
			idle = append(idle, release.ID)
		}
	}
	switch roll := k.random.IntN(10); {
	case roll == 0:
		k.change("rollback", func(ctx context.Context, c *client.Client) (client.StorePlan, error) {
			return c.PlanStoreRollback(ctx, client.StoreRollbackRequest{Maintenance: true})
		})
	case len(idle) > 1:
		k.mutate("uninstall", client.StoreMutation{Action: client.StoreActionUninstall, ReleaseIDs: idle[:1]})
	case len(inEffect) > 0 && roll < 5:
		k.mutate("uninstall", client.StoreMutation{Action: client.StoreActionUninstall, ReleaseIDs: inEffect})
	case len(inEffect) > 0:
		k.mutate("update", client.StoreMutation{Action: client.StoreActionUpdate, ArchiveDigests: k.upload(name), ReleaseIDs: inEffect, Activate: true, Maintenance: true})
	case len(idle) > 0:
		k.mutate("enable", client.StoreMutation{Action: client.StoreActionEnable, ReleaseIDs: idle, Activate: true})
	default:
		k.importNew(name)
	}
}

func (k *storekeeper) importNew(name string) bool {
	return k.mutate("import", client.StoreMutation{Action: client.StoreActionImport, ArchiveDigests: k.upload(name)})
}

func (k *storekeeper) upload(name string) (digests []string) {
	k.built++
	archive := k.pack(name, k.built).Archive()
	return []string{read(&k.operator, func(ctx context.Context, c *client.Client) (client.PackUpload, error) {
		return c.UploadPack(ctx, client.PackUploadRequest{Archive: bytes.NewReader(archive), Size: int64(len(archive))})
	}).ArchiveDigest}
}

func (k *storekeeper) mutate(action string, mutation client.StoreMutation) bool {
	return k.change(action, func(ctx context.Context, c *client.Client) (client.StorePlan, error) {
		return c.PlanStoreMutation(ctx, mutation)
	})
}

func (k *storekeeper) change(action string, planner func(context.Context, *client.Client) (client.StorePlan, error)) (succeeded bool) {
	plan, err := ask(&k.operator, planner)
	if err != nil {
		k.refuse(action, err)
		return false
	}
	request := event{Action: action, Releases: map[string]string{}}
	for i, ids := range [][]string{plan.Imports, plan.Deactivates, plan.Activates, plan.Uninstalls} {
		for _, id := range ids {
			request.Releases[id] = []string{imported, imported, active, ""}[i]
		}
	}
	for _, planned := range plan.Hooks {
		request.Hooks = append(request.Hooks, planned.ReleaseID+" "+planned.Hook.Name)
	}
	phase := k.carryOut(errand{request: request, help: k.help, submit: func(ctx context.Context, c *client.Client) (client.Operation, error) {
		return c.ApplyStorePlan(ctx, plan.ID)
	}})
	k.takeStock()
	return phase == client.PhaseSucceeded
}

func (k *storekeeper) takeStock() {
	k.stock = read(&k.operator, func(ctx context.Context, c *client.Client) ([]client.Release, error) { return c.Releases(ctx) })
	k.stock = slices.DeleteFunc(k.stock, func(release client.Release) bool { return !release.Imported || release.BuiltIn })
	states := map[string]string{}
	for _, release := range k.stock {
		if states[release.ID] = imported; release.Active {
			states[release.ID] = active
		}
		states[release.ID] += release.Problem
	}
	k.note(event{Kind: stocked, Releases: states})
}

// help follows docs/store.md. It trusts what Howdah says about a hook, and looks for itself only if Howdah does not know.
func (k *storekeeper) help(operation client.Operation, _ int) {
	id := operation.ID
	runs := read(&k.operator, func(ctx context.Context, c *client.Client) ([]client.HookRun, error) { return c.HookRuns(ctx, id) })
	at := slices.IndexFunc(runs, func(run client.HookRun) bool {
		return run.Current && (run.State == client.HookUnknown || run.State == client.HookFailed)
	})
	if at < 0 {
		k.nudge(id, (*client.Client).RecoverOperation)
		return
	}
	run, outcome := runs[at], client.ResolvedApplied
	hook := run.ReleaseID + " " + run.Hook
	switch {
	case run.Effect == client.EffectNotApplied && run.Idempotent:
		k.nudge(id, (*client.Client).RetryOperation)
		return
	case k.hasHadEffect(id, hook):
	case run.Idempotent:
		outcome = client.ResolvedNotApplied
	default:
		k.note(event{Kind: hooked, Operation: id, Token: hook, Detail: "by hand"})
	}
	// It is sent once: a repeat might meet the next hook's pause, and vouch for that.
	_, _ = pick(k.random, k.clients).ResolveOperation(k.ctx, id, client.Resolution{Outcome: outcome, Reason: "the ledger says so"})
}

// hasHadEffect first waits for every server to be awake, and for the operation's hooks to end.
func (k *storekeeper) hasHadEffect(operation, hook string) (had bool) {
	k.frozen.Lock()
	sleep(k.ctx, 5*retryPause)
	k.frozen.Unlock()
	for atWork := true; atWork && k.ctx.Err() == nil; sleep(k.ctx, retryPause) {
		k.ledger.look(func(_ *judge, events []event) {
			atWork = slices.ContainsFunc(events, func(e event) bool { return e.Kind == hooking && e.Operation == operation && alive(e.PID) })
		})
	}
	k.ledger.look(func(j *judge, _ []event) { had = j.effects[hookOf(operation, hook)] })
	return had
}
