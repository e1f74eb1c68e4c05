package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/rebind"
	"howdah.dev/howdah/internal/suggest"
)

type enabling struct {
	packs   []string
	stacks  stackFlag
	cluster string
}

func storeEnableCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "enable SERVICE...", Short: "Choose services of the catalog for a cluster, with all that they require", Args: cobra.MinimumNArgs(1),
		Example: "  howdah store enable hdfs yarn\n  howdah store enable nginx --cluster web\n  howdah store enable generic-base/1.0",
	}
	command.Long = command.Short + `.
A SERVICE is a name, in any case, or an ID from 'howdah store services --json'. Of several
versions it takes the one in effect, or else the newest. Name packs instead to enable them
as a whole, such as one that provides only a stack.`
	e := &enabling{}
	command.Flags().StringSliceVar(&e.packs, "pack", nil, "the provider, as `NAME[/VERSION]`, where there are several; can be repeated")
	command.Flags().Var(&e.stacks, "stack", "the stack, where there are several")
	command.Flags().StringVar(&e.cluster, "cluster", "", "the cluster to add them to (default a new one)")
	return changeCommand(command, e.plan)
}

func (e *enabling) plan(ctx context.Context, s *session, args []string, maintenance bool) (plan client.StorePlan, err error) {
	names := strings.Split(strings.Join(args, ","), ",")
	catalog, err := s.api.Catalog(ctx)
	if err != nil {
		return plan, err
	}
	others := only(names, func(name string) bool { return !digest.Valid(name) && len(offersOf(catalog.Items, name)) == 0 })
	if len(others) > 0 {
		releases, err := e.releases(ctx, s, catalog, others)
		if err != nil {
			return plan, err
		}
		if len(others) < len(names) || e.cluster != "" || len(e.packs) > 0 {
			return plan, badInputf("%s is a pack and not a service; enable it on its own, without services, --cluster or --pack", others[0])
		}
		return e.planReleases(ctx, s, releases, maintenance)
	}
	choice := serviceChoice{packs: e.packs, stacks: e.stacks, notice: s.notice}
	selection := client.ServiceSelection{Maintenance: maintenance}
	if e.cluster != "" {
		cluster, err := e.destination(catalog.Destinations)
		if err != nil {
			return plan, err
		}
		selection.ClusterID, choice.stacks = cluster.ClusterID, stackFlag{cluster.Stack()}
	}
	if selection.ServiceIDs, err = choice.among(catalog.Items, names); err != nil {
		return plan, err
	}
	return s.api.PlanServices(ctx, selection)
}

func (e *enabling) destination(clusters []client.CatalogDestination) (client.CatalogDestination, error) {
	i := slices.IndexFunc(clusters, func(cluster client.CatalogDestination) bool { return cluster.ClusterName == e.cluster })
	if i < 0 {
		names := distinct(clusters, func(cluster client.CatalogDestination) string { return cluster.ClusterName })
		return client.CatalogDestination{}, badInputf("there is no cluster %q (leave out --cluster for a new one)%s", e.cluster, suggest.Hint(e.cluster, names))
	}
	if !e.stacks.admits(clusters[i].Stack()) {
		return client.CatalogDestination{}, badInputf("the cluster %s is on the stack %s, not %s", e.cluster, clusters[i].Stack(), &e.stacks)
	}
	return clusters[i], nil
}

// releases finds the packs for names that no service has.
func (e *enabling) releases(ctx context.Context, s *session, catalog client.Catalog, names []string) (found []client.Release, err error) {
	all, err := s.api.Releases(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		known := only(all, func(release client.Release) bool { return release.ID == name || strings.EqualFold(release.Name, name) })
		if len(known) == 0 {
			return nil, unknownService(name, catalog, only(all, isImported))
		}
		matches := only(known, isImported)
		if len(matches) == 0 {
			return nil, badInputf("%s has been uninstalled; `howdah store import %[1]s` brings it back", known[len(known)-1].ID)
		}
		usable := preferring(matches, func(release client.Release) bool { return release.Problem == "" })
		newest := slices.MaxFunc(preferring(usable, isActive), func(a, b client.Release) int { return mpack.CompareVersions(a.Version, b.Version) })
		if newest.Problem != "" {
			return nil, badInputf("%s is unavailable: %s", newest.ID, newest.Problem)
		}
		found = append(found, newest)
	}
	return found, nil
}

func unknownService(name string, catalog client.Catalog, releases []client.Release) error {
	if strings.Contains(name, "/") {
		_, err := findRelease(releases, name)
		return err
	}
	services := distinct(catalog.Items, func(item client.CatalogItem) string { return strings.ToLower(item.ServiceName) })
	return badInputf("the catalog has no service %q%s", name, suggest.Hint(name, services))
}

func (e *enabling) planReleases(ctx context.Context, s *session, releases []client.Release, maintenance bool) (client.StorePlan, error) {
	packs := make([]client.UploadedPack, len(releases))
	for i, release := range releases {
		packs[i] = rebind.AsPack(release)
	}
	bindings, err := s.bindingsFor(ctx, packs, e.stacks)
	if err != nil {
		return client.StorePlan{}, err
	}
	return s.api.PlanStoreMutation(ctx, client.StoreMutation{
		Action: client.StoreActionEnable, Bindings: bindings, Activate: true, Maintenance: maintenance,
		ReleaseIDs: distinct(releases, func(release client.Release) string { return release.ID }),
	})
}
