// Package offline works out, with no server, what a site without internet needs for some packs or for a cluster file.
package offline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/authoring"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/suggest"
)

// Needs is what can be carried, and what the site has to provide itself.
type Needs struct {
	Items []software.Item
	Left  []string
}

// OfPacks returns every version that some services know.
func OfPacks(services []authoring.Defined) (n Needs) {
	for _, d := range services {
		if n.addHost(d); d.Service == nil {
			continue
		}
		for _, version := range slices.Sorted(maps.Keys(d.Service.Software.Versions)) {
			n.add(d.Service, version, d.Service.Software.Versions[version])
		}
	}
	return n
}

// OfFile returns what a cluster file chooses. Of two definitions of a service, the later counts.
// Mistakes are left in the file's Err.
func OfFile(file *spec.File, services []authoring.Defined) (n Needs) {
	chosen := map[string]authoring.Defined{}
	for _, d := range services {
		if wanted := file.Services[d.Key].Pack; wanted == "" || wanted == d.Pack {
			chosen[d.Key] = d
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Services)) {
		at := file.At("services", name)
		d, known := chosen[name]
		if !known {
			at.Errorf("no pack at hand has the service %q%s; name its pack's archive or folder too", name, suggest.Hint(name, slices.Sorted(maps.Keys(chosen))))
			continue
		}
		if n.addHost(d); d.Service == nil {
			continue
		}
		offered, asked := d.Service.Software, cmp.Or(askedFor(file, chosen, name), &spec.Software{})
		version := cmp.Or(asked.Version, offered.Default)
		source, listed := offered.Versions[version]
		switch {
		case asked.Maven != "":
			at.At("software", "maven").Errorf("only a pack can hold a Maven lock")
		case !asked.IsZero():
			asked.Validate(at.At("software"))
			n.add(d.Service, cmp.Or(asked.Version, "custom"), asked.Source)
		case listed:
			n.add(d.Service, version, source)
		case version != "":
			at.At("software", "version").Errorf("the pack has no %s %s", offered.Name, version)
		}
	}
	return n
}

// askedFor follows a used service that runs from the same software, as a layout does.
func askedFor(file *spec.File, chosen map[string]authoring.Defined, name string) *spec.Software {
	own, asked := chosen[name].Service, file.Services[name].Software
	for _, kind := range slices.Sorted(maps.Keys(own.Uses)) {
		named, use := file.Services[name].Uses[kind], own.Uses[kind]
		if named == "" && use.Optional && !use.Auto {
			continue
		}
		used := strings.TrimPrefix(cmp.Or(named, kind), file.Name+"/")
		if other := chosen[used].Service; asked == nil && other != nil && other.Software.Name == own.Software.Name {
			asked = file.Services[used].Software
		}
	}
	return asked
}

func (n *Needs) addHost(d authoring.Defined) {
	if d.Service == nil {
		n.leave("%s: Python 3, and whatever its scripts install", d.Key)
	} else if d.Service.Java != nil {
		n.leave("%s: Java %d or later", d.Key, d.Service.Java.Min)
	}
}

func (n *Needs) add(service *pack.Service, version string, source pack.Source) {
	item := software.Item{Name: service.Software.Name, Version: version}
	switch {
	case source.Maven != "":
		item.Lock = service.Content(source.Maven)
	case source.Archive != "":
		item.URL, item.Checksum = source.Archive, source.Checksum
	case len(source.Packages) > 0:
		for _, manager := range slices.Sorted(maps.Keys(source.Packages)) {
			n.leave("%s: from a mirror for %s, %s", item.Name, manager, strings.Join(source.Packages[manager], " "))
		}
		return
	default:
		n.leave("%s: installed at %s", item.Name, cmp.Or(source.Path, strings.Join(source.Find, " or ")))
		return
	}
	if !slices.ContainsFunc(n.Items, func(other software.Item) bool { return other.Key() == item.Key() }) {
		n.Items = append(n.Items, item)
	}
}

func (n *Needs) leave(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(n.Left, line) {
		n.Left = append(n.Left, line)
	}
}
