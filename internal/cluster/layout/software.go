package layout

import (
	"cmp"
	"fmt"
	"path"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/wire"
)

// software returns what a service runs from. Home is empty for software that is cached
// or found, since it lies in each agent's own directory.
func (b *builder) software(service *Service) render.Software {
	if service.Definition.Scripted != nil {
		return b.scriptsOf(service)
	}
	known := service.Definition.Software
	version, source := b.source(service)
	chosen := render.Software{Name: known.Name, Version: version, Packages: source.Packages, Expect: known.Expect}
	switch {
	case source.Maven != "":
		chosen.Key = b.origin(software.Origin{Lock: service.Definition.Content(source.Maven)})
	case source.Archive != "":
		chosen.Key = b.origin(software.Origin{URL: source.Archive, Checksum: source.Checksum})
	case len(source.Find) > 0:
		chosen.Find, chosen.Suppress = source.Find, source.Suppress
	default:
		chosen.Home = path.Clean(source.Path)
	}
	return chosen
}

func (b *builder) origin(o software.Origin) (key string) {
	key = o.Key()
	b.Origins[key] = o
	return key
}

// source follows a used service that runs from the same software, unless the file says otherwise.
func (b *builder) source(service *Service) (version string, source pack.Source) {
	known, asked, owner := service.Definition.Software, service.spec.Software, service
	for _, use := range sortedKeys(service.Uses) {
		if used := b.services[service.Uses[use]]; asked == nil && used.Definition.Software.Name == known.Name {
			asked, owner = used.spec.Software, used
		}
	}
	at := owner.at.At("software")
	switch {
	case asked == nil:
	case asked.Maven != "":
		at.At("maven").Errorf("only a pack can hold a Maven lock; give a version, an archive, packages or a path")
	case asked.Version != "" && !pack.ValidVersion(asked.Version):
		at.At("version").Errorf("%q is not a version", asked.Version)
	case len(asked.Find) > 0 && len(known.Expect) == 0:
		at.At("find").Errorf("the pack does not say what %s looks like, so it cannot be found; give a path", known.Name)
	case !asked.IsZero():
		asked.Validate(at)
		if source = asked.Source; len(source.Find) > 0 && source.Suppress == nil {
			source.Suppress = known.Versions[known.Default].Suppress
		}
		return cmp.Or(asked.Version, "custom"), source
	default:
		version = cmp.Or(asked.Version, known.Default)
		if source, found := known.Versions[version]; found {
			return version, source
		}
		at.At("version").Errorf("the pack has no %s %s (for another version, give an archive or a path)%s",
			known.Name, version, suggest.Hint(version, sortedKeys(known.Versions)))
	}
	return known.Default, known.Versions[known.Default]
}

func onHost(chosen render.Software, facts wire.Facts) render.Software {
	chosen.Home = softwareHome(chosen, path.Join(facts.DataDir, "software"))
	return chosen
}

// softwareHome returns where software lies on a machine that keeps its own in dir.
func softwareHome(chosen render.Software, dir string) string {
	key := chosen.Key
	if len(chosen.Find) > 0 {
		key = digest.OfJSON(chosen.Find)
	}
	if key == "" {
		return chosen.Home
	}
	return path.Join(dir, fmt.Sprintf("%s-%s-%.12s", chosen.Name, chosen.Version, key))
}

// JavaHome returns the first of a host's runtimes that a service can use, or "".
func JavaHome(service *pack.Service, facts wire.Facts) string {
	for _, java := range facts.Java {
		if service.Scripted != nil || service.Java != nil && java.Major >= service.Java.Min {
			return java.Home
		}
	}
	return ""
}
