package console

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/client"
)

const (
	cardsOnPage = 48
	// quickOperation is how long the store is given before its operation's page is shown.
	quickOperation = 1500 * time.Millisecond
)

func (c *console) storeRoutes() {
	c.form("/store", showCatalog, chooseServices)
	c.form("/store/upload", showUpload, upload)
	c.form("/store/plans/{id}", showStorePlan, applyStorePlan)
	c.page("/store/packs", showPacks)
	c.form("/store/packs/{name}/{version}", showPack, changePack)
	c.form("/store/snapshots", showSnapshots, planStoreRollback)
}

func (v *visit) storePage(tab string, data any) page {
	own := []link{{Text: v.t("Catalog"), Path: "/store"}, {Text: v.t("Packs"), Path: "/store/packs"}}
	if v.acts() {
		own = append(own, link{Text: v.t("Upload"), Path: "/store/upload"})
	}
	return page{Title: v.t("Store"), Section: "store", Data: data, Tabs: tabs("/store"+tab, append(own, link{Text: v.t("Snapshots"), Path: "/store/snapshots"})...)}
}

// matches reports whether each word of the search is in one of the texts.
func (v *visit) matches(texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(v.field("q"))), func(word string) bool { return !strings.Contains(all, word) })
}

type card struct {
	client.CatalogItem
	Chosen bool
	// Scripted and Obstacles are those of client.ReleaseService.
	Scripted  bool
	Obstacles []string
}

func showCatalog(v *visit) error {
	catalog, err := v.api.Catalog(v.ctx)
	if err != nil {
		return err
	}
	releases, err := v.api.Releases(v.ctx)
	if err != nil {
		return err
	}
	services := map[[3]string]client.ReleaseService{}
	for _, release := range releases {
		for _, service := range release.Services {
			services[[3]string{release.ID, service.Name, service.Stack.String()}] = service
		}
	}
	// What is chosen stays on the page through every search.
	var chosen, others []card
	for _, item := range catalog.Items {
		service := services[[3]string{item.ReleaseID, item.ServiceName, item.Stack().String()}]
		c := card{CatalogItem: item, Chosen: slices.Contains(v.r.Form["service"], item.ID), Scripted: service.Scripted, Obstacles: service.Obstacles}
		if c.Chosen {
			chosen = append(chosen, c)
		} else if v.matches(item.ServiceName, item.DisplayName, item.Description, item.ReleaseID, item.Stack().String()) {
			others = append(others, c)
		}
	}
	window := v.window(cardsOnPage)
	return v.show("catalog", v.storePage("", map[string]any{
		"Cards": append(chosen, inWindow(window, others)...), "Pager": v.pager(window, len(others)), "Destinations": catalog.Destinations, "Destination": v.number("cluster"),
		"Unavailable": slices.DeleteFunc(catalog.Unavailable, func(u client.UnavailableRelease) bool { return !v.matches(u.ReleaseID) }),
	}))
}

func chooseServices(v *visit) error {
	if v.field("do") == "search" {
		return v.goTo("/store?" + url.Values{"q": {v.field("q")}, "service": v.r.PostForm["service"], "cluster": {v.field("cluster")}}.Encode())
	}
	if len(v.r.PostForm["service"]) == 0 {
		return v.refuse(v.t("Choose at least one service."))
	}
	// The plan's page asks for the consent to maintenance, where that is needed.
	return v.reviewStore(v.api.PlanServices(v.ctx, client.ServiceSelection{ServiceIDs: v.r.PostForm["service"], ClusterID: v.number("cluster"), Maintenance: true}))
}

func showUpload(v *visit) error { return v.show("upload", v.storePage("/upload", nil)) }

// upload streams the archive, so a signature has to come before it.
func upload(v *visit) error {
	const largestSignature = 16 << 10
	var wanted client.PackUploadRequest
	for v.parts != nil && wanted.Archive == nil {
		part, err := v.parts.NextPart()
		if err != nil {
			break
		}
		if part.FormName() == "signature" {
			wanted.Signature, _ = io.ReadAll(io.LimitReader(part, largestSignature)) // the next part fails too
		} else if part.FileName() != "" {
			wanted.Archive = part
		}
	}
	if wanted.Archive == nil {
		return v.refuse(v.t("Choose the archive of a pack or of a bundle."))
	}
	uploaded, err := v.api.UploadPack(v.ctx, wanted)
	if err != nil {
		// A browser shows no answer until it has sent all.
		_, _ = io.Copy(io.Discard, v.r.Body)
		return err
	}
	mutation := client.StoreMutation{Action: client.StoreActionImport}
	for _, pack := range uploaded.Packs {
		mutation.ArchiveDigests = append(mutation.ArchiveDigests, pack.ArchiveDigest)
	}
	return v.reviewStore(v.api.PlanStoreMutation(v.ctx, mutation))
}

func (v *visit) reviewStore(plan client.StorePlan, err error) error {
	if err != nil {
		return err
	}
	return v.goTo(path("store", "plans", plan.ID))
}

func showStorePlan(v *visit) error {
	plan, err := v.api.StorePlan(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	releases, err := v.api.Releases(v.ctx)
	if err != nil {
		return err
	}
	var known []string
	for _, release := range releases {
		if slices.Contains(plan.ArchiveDigests, release.ArchiveDigest) && !slices.Contains(plan.Imports, release.ID) {
			known = append(known, release.ID)
		}
	}
	data := map[string]any{"Plan": plan, "Known": known, "Expired": time.Now().After(plan.ExpiresAt), "Destination": ""}
	if plan.Chosen != nil && plan.Chosen.ClusterID != 0 {
		catalog, err := v.api.Catalog(v.ctx)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(catalog.Destinations, func(d client.CatalogDestination) bool { return d.ClusterID == plan.Chosen.ClusterID }); at >= 0 {
			data["Destination"] = catalog.Destinations[at].ClusterName
		}
	}
	return v.show("storeplan", page{Title: v.t("Plan: %s", plan.Title), Section: "store", Crumbs: []link{{Text: v.t("Store"), Path: "/store"}}, Data: data})
}

func applyStorePlan(v *visit) error {
	id := v.r.PathValue("id")
	plan, err := v.api.StorePlan(v.ctx, id)
	if err != nil {
		return err
	}
	if (plan.MaintenanceRequired || plan.RestartRequired) && !v.ticked("maintenance") {
		return v.refuse(v.t("This plan needs your consent to maintenance."))
	}
	operation, err := v.api.ApplyStorePlan(client.WithIdempotencyKey(v.ctx, "console-"+id), id)
	if err != nil {
		return err
	}
	briefly, cancel := context.WithTimeout(v.ctx, quickOperation)
	defer cancel()
	switch ended, _ := v.api.Follow(briefly, operation.ID, nil); { // one that takes longer has a page of its own
	case ended.Phase == client.PhaseSucceeded && plan.Chosen != nil:
		return v.goTo(path("setup", operation.ID, "hosts"))
	case ended.Phase == client.PhaseSucceeded && plan.Action == client.StoreActionImport:
		return v.goTo("/store?done=imported")
	}
	return v.follow(operation, nil)
}
