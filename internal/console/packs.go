package console

import (
	"slices"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/rebind"
)

func showPacks(v *visit) error {
	releases, err := v.api.Releases(v.ctx)
	if err != nil {
		return err
	}
	releases = slices.DeleteFunc(releases, func(release client.Release) bool {
		return !release.Imported || !v.matches(release.ID, release.Description)
	})
	window := v.window(pageSize)
	return v.show("packs", v.storePage("/packs", map[string]any{"Releases": inWindow(window, releases), "Pager": v.pager(window, len(releases))}))
}

// releaseInPath also returns the pack's other imported versions.
func (v *visit) releaseInPath() (release client.Release, others []client.Release, err error) {
	releases, err := v.api.Releases(v.ctx)
	for _, one := range releases {
		switch {
		case one.Name != v.r.PathValue("name"):
		case one.Version == v.r.PathValue("version"):
			release = one
		case one.Imported:
			others = append(others, one)
		}
	}
	if err == nil && release.ID == "" {
		err = showNothing(v)
	}
	return release, others, err
}

// deployment is a service that runs from a release.
type deployment struct {
	Cluster string
	client.Service
}

func showPack(v *visit) (err error) {
	var data struct {
		Release     client.Release
		Others      []client.Release
		Usages      []client.ReleaseUsage
		Deployments []deployment
		Snapshot    string
		Clusters    map[int64]string
	}
	if data.Release, data.Others, err = v.releaseInPath(); err != nil {
		return err
	}
	if data.Release.Imported {
		if data.Usages, err = v.api.ReleaseUsages(v.ctx, data.Release.ID); err != nil {
			return err
		}
	}
	snapshots, err := v.api.StoreSnapshots(v.ctx)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(snapshots, func(s client.StoreSnapshot) bool { return s.Effective }); at >= 0 && data.Release.Active {
		data.Snapshot = snapshots[at].ID
	}
	summaries, err := v.api.Summaries(v.ctx)
	if err != nil {
		return err
	}
	data.Clusters = map[int64]string{}
	for _, summary := range summaries {
		data.Clusters[summary.Cluster.ID] = summary.Cluster.Name
		for _, service := range summary.Cluster.Services {
			if service.Definition.Pack+"/"+service.Definition.PackVersion == data.Release.ID {
				data.Deployments = append(data.Deployments, deployment{summary.Cluster.Name, service})
			}
		}
	}
	return v.show("pack", page{Title: data.Release.ID, Section: "store", Crumbs: []link{{Text: v.t("Store"), Path: "/store"}, {Text: v.t("Packs"), Path: "/store/packs"}}, Data: data})
}

// changePack uninstalls the release in the path, or puts another version in its place.
func changePack(v *visit) error {
	release, others, err := v.releaseInPath()
	if err != nil {
		return err
	}
	mutation := client.StoreMutation{Action: client.StoreActionUninstall, ReleaseIDs: []string{release.ID}, Maintenance: true}
	if v.ticked("to") {
		at := slices.IndexFunc(others, func(other client.Release) bool { return other.Version == v.field("to") })
		if at < 0 {
			return v.refuse(v.t("That version is no longer in the store."))
		}
		current, err := v.api.ExtensionBindings(v.ctx)
		if err != nil {
			return err
		}
		mutation.Action, mutation.Activate, mutation.ArchiveDigests = client.StoreActionUpdate, true, []string{others[at].ArchiveDigest}
		mutation.Bindings = rebind.Move(nil, current, []client.Release{release}, []client.UploadedPack{rebind.AsPack(others[at])})
	}
	return v.reviewStore(v.api.PlanStoreMutation(v.ctx, mutation))
}

func showSnapshots(v *visit) error {
	snapshots, err := v.api.StoreSnapshots(v.ctx)
	if err != nil {
		return err
	}
	window := v.window(pageSize)
	return v.show("snapshots", v.storePage("/snapshots", map[string]any{"Snapshots": inWindow(window, snapshots), "Pager": v.pager(window, len(snapshots))}))
}

func planStoreRollback(v *visit) error {
	return v.reviewStore(v.api.PlanStoreRollback(v.ctx, client.StoreRollbackRequest{Snapshot: v.field("snapshot"), Maintenance: true}))
}
