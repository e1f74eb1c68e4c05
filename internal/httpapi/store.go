package httpapi

import (
	"context"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/store"
)

func (a *api) storeRoutes() {
	answer(a, route("list-releases", "GET /store/releases", "List the releases of packs"),
		func(ctx context.Context, _ *struct{}) (client.List[client.Release], error) {
			packs, err := a.Store.Packs(ctx)
			return listOf(packs, toRelease), err
		})

	answer(a, route("list-snapshots", "GET /store/snapshots", "List the store's snapshots, newest first"),
		func(ctx context.Context, _ *struct{}) (client.List[client.StoreSnapshot], error) {
			snapshots, err := a.Store.Snapshots(ctx)
			return listOf(snapshots, toSnapshot), err
		})

	answer(a, route("gc", "POST /store/gc", "Remove the archives and plans that nothing refers to"), a.collect)
}

func (a *api) collect(ctx context.Context, in *struct{ Body client.StoreGCRequest }) (client.StoreGCReport, error) {
	retention := store.DefaultRetention
	if keep := in.Body.KeepSnapshots; keep != nil {
		retention.Snapshots = *keep
	}
	if keep := in.Body.KeepUploadsSeconds; keep != nil {
		retention.Uploads = time.Duration(*keep) * time.Second
	}
	collected, err := a.Store.Collect(ctx, retention, in.Body.DryRun)
	return client.StoreGCReport{
		DryRun: in.Body.DryRun, Removed: each(collected.Removed, toGCArchive), Kept: each(collected.Kept, toGCArchive), ExpiredPlans: collected.Plans,
	}, err
}

func toGCArchive(c store.CollectedArchive) client.StoreGCArchive {
	return client.StoreGCArchive{ReleaseID: c.Release, ArchiveDigest: c.Archive, Size: c.Size, Reason: c.Reason}
}

func toRelease(p store.Pack) client.Release {
	return client.Release{
		ID: p.ID, Name: p.Name, Version: p.Version, Description: p.Description, ArchiveDigest: p.Archive, Size: p.Size,
		Imported: p.Installed, Active: p.Active, BuiltIn: p.BuiltIn, Problem: p.Problem, Caveat: p.Caveat, Notes: p.Notes,
		Signers: texts(p.Signers), Dependencies: texts(p.Dependencies), Stacks: each(p.Stacks, toStack), Hooks: each(p.Hooks, toHook),
		Services: each(p.Services, func(s store.PackService) client.ReleaseService {
			return client.ReleaseService{Name: s.Name, Label: s.Label, Stack: toStack(s.Stack), Enabled: s.Enabled, Scripted: s.Scripted, Obstacles: s.Obstacles}
		}),
		Extensions: each(p.Extensions, func(e definition.Extension) client.StackExtension {
			return client.StackExtension{Name: e.Name, Version: e.Version, MinimumStacks: each(e.MinimumStacks, toStack), AnyStack: e.AnyStack, Addon: e.Addon}
		}),
	}
}

func toSnapshot(s store.Snapshot) client.StoreSnapshot {
	return client.StoreSnapshot{
		ID: s.ID, Effective: s.Effective, Title: s.Title, OperationID: s.OperationID, PublishedAt: s.PublishedAt,
		ReleaseIDs: texts(s.Releases), Bindings: each(s.Bindings, toBinding),
	}
}

func toStack(s mpack.Stack) client.Stack                     { return client.Stack(s) }
func toHook(h mpack.Hook) client.PackHook                    { return client.PackHook(h) }
func toBinding(b definition.Binding) client.ExtensionBinding { return client.ExtensionBinding(b) }
