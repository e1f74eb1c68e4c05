package authoring

import (
	"context"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Inspection says what a path holds.
type Inspection struct {
	// Single is true for a pack's archive or folder, and false for a bundle or a store.
	Single bool
	// BundleDigest is set for a bundle.
	BundleDigest string
	Packs        []Summary
	// Refusals say why something could not be read at all.
	Refusals []Finding
}

// Summary describes one pack. Its lists are never nil.
type Summary struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Digest is that of the archive, or of the one that the folder builds.
	Digest          string                 `json:"archive_digest"`
	Size            int64                  `json:"size"`
	ResourcesDigest string                 `json:"resources_digest"`
	ResourceCount   int                    `json:"resource_count"`
	Dependencies    []mpack.Dependency     `json:"dependencies"`
	Hooks           []mpack.Hook           `json:"hooks"`
	Stacks          []mpack.Stack          `json:"stacks"`
	Extensions      []definition.Extension `json:"extensions"`
	Services        []Service              `json:"services"`
	Problems        []Finding              `json:"problems"`
	Warnings        []Finding              `json:"warnings"`
	// Older means that the pack is from before Ambari 3.1. Notes then tell how it is read, and SkippedHooks never run.
	Older        bool         `json:"older"`
	Notes        []Finding    `json:"notes"`
	SkippedHooks []mpack.Hook `json:"skipped_hooks"`
}

// Service describes one definition of a service.
type Service struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Label is the version that the definition gives itself, not that of any software.
	Label string `json:"label"`
	// Format is service.yaml or metainfo.xml.
	Format string `json:"format"`
	// Directory is the one in the pack that declares it.
	Directory string `json:"directory"`
	// Stacks is empty for a service that is broken, or only there for others to extend.
	Stacks      []mpack.Stack          `json:"stacks"`
	Components  []definition.Component `json:"components"`
	ConfigTypes []string               `json:"config_types"`
	Requires    []string               `json:"required_services"`
	// Commands and Programs name what operators can ask for, and what `howdah run` can start.
	Commands []string `json:"commands,omitempty"`
	Programs []string `json:"client_programs,omitempty"`
	// Runnable means that there are no Obstacles. Bind is the command that removes the lack of a stack, if one does.
	Runnable  bool       `json:"runnable"`
	Obstacles []Obstacle `json:"obstacles"`
	Bind      string     `json:"bind,omitempty"`
}

// Inspect describes the packs in an archive, a bundle, a pack's folder or a store's.
// It fills in none of their templates, so it is safe for a pack from anywhere.
func Inspect(ctx context.Context, given string) (Inspection, error) {
	b, err := newBench()
	if err != nil {
		return Inspection{}, err
	}
	defer b.close()
	packs, single, err := b.open(ctx, given)
	if err != nil {
		return Inspection{}, err
	}
	inspection, unread := Inspection{Single: single, Packs: []Summary{}}, Report{Mistakes: b.refused}
	if b.upload != nil && b.upload.Bundle {
		inspection.BundleDigest = b.upload.Digest
	}
	for _, s := range packs {
		if s.refused != nil {
			unread.add(Report{Mistakes: s.refused})
			continue
		}
		r, err := b.resolve(ctx, s)
		if err != nil {
			return Inspection{}, err
		}
		services, err := r.services()
		if err != nil {
			return Inspection{}, err
		}
		inspection.Packs = append(inspection.Packs, r.summary(services))
	}
	inspection.Refusals = unread.tidy().Mistakes
	return inspection, nil
}

func (r *resolution) summary(services []Service) Summary {
	report := r.tidy()
	summary := Summary{
		Name: r.Manifest.Name, Version: r.Manifest.Version, Description: r.Manifest.Description,
		Digest: r.Digest, Size: r.Size, ResourcesDigest: r.ResourcesDigest(), ResourceCount: len(r.Contributions()),
		Dependencies: listOf(r.Manifest.Dependencies), Hooks: listOf(r.Manifest.Hooks),
		Stacks: r.outline.Stacks, Extensions: r.outline.Extensions,
		Services: services, Problems: report.Mistakes, Warnings: report.Warnings,
		Older: r.Older != nil, Notes: r.notes(), SkippedHooks: []mpack.Hook{},
	}
	if r.Older != nil {
		summary.SkippedHooks = listOf(r.Older.Hooks)
	}
	return summary
}

// services lists those that a stack would get, and then the other declarations, unless one of the first stands for them.
func (r *resolution) services() ([]Service, error) {
	services, offered := []Service{}, map[string]bool{}
	var digests []string
	offers := map[string][]definition.Offer{}
	for _, offer := range r.offers {
		if offers[offer.Digest] = append(offers[offer.Digest], offer); len(offers[offer.Digest]) == 1 {
			digests, offered[offer.Key] = append(digests, offer.Digest), true
		}
	}
	for _, digest := range digests {
		service, err := r.describe(definition.Declaration{Service: offers[digest][0].Service}, offers[digest])
		if err != nil {
			return nil, err
		}
		services = append(services, service)
	}
	declarations := definition.Declarations(r.outline, append(slices.Clip(r.with), r.standIn))
	for _, declared := range declarations {
		offered[declared.Key] = offered[declared.Key] || len(declared.Failures) > 0 && !isCommon(declared.Directory())
	}
	for _, declared := range declarations {
		if offered[declared.Key] && (len(declared.Failures) == 0 || isCommon(declared.Directory())) {
			continue
		}
		service, err := r.describe(declared, nil)
		if err != nil {
			return nil, err
		}
		services = append(services, service)
	}
	slices.SortStableFunc(services, func(a, b Service) int { return strings.Compare(a.Name, b.Name) })
	return services, nil
}

func isCommon(dir *definition.Directory) bool {
	return len(dir.Places) > 0 && dir.Places[0].Kind == definition.InCommon
}

func (r *resolution) describe(declared definition.Declaration, offers []definition.Offer) (Service, error) {
	service := Service{
		Name: declared.Name, Description: declared.Description, Label: declared.Label, Format: formatOf(declared.Scripted),
		Directory: declared.Directory().Path, Stacks: []mpack.Stack{},
		Components: listOf(declared.Components), ConfigTypes: listOf(declared.ConfigTypes), Requires: listOf(declared.Requires),
	}
	for _, offer := range offers {
		service.Stacks = append(service.Stacks, offer.Stack)
	}
	found, err := declared.Obstacles(r.open)
	if err != nil {
		return Service{}, err
	}
	if r.judge(&service, declared.Directory(), found, len(declared.Failures) == 0); declared.Scripted || len(offers) == 0 {
		return service, nil
	}
	loaded, err := declared.Load(r.open)
	if err != nil {
		return Service{}, err
	}
	service.Commands = slices.Sorted(maps.Keys(loaded.Commands))
	if loaded.Client != nil {
		service.Programs = slices.Sorted(maps.Keys(loaded.Client.Programs))
	}
	return service, nil
}

func formatOf(scripted bool) string {
	if scripted {
		return metainfo.File
	}
	return pack.ServiceFile
}

// listOf gives JSON an empty list in place of null.
func listOf[T any](items []T) []T { return append([]T{}, items...) }
