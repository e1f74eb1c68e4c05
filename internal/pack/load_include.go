package pack

import (
	"maps"
	"slices"

	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// includes checks each file among those that lie in one directory with it.
func (v validator) includes(at yamlfile.Place) {
	for key, file := range v.Record {
		if len(file.Include) > 0 {
			at.At("record", key, "include").Errorf("a key of a record is read by itself, so it cannot include others")
		}
	}
	for name, component := range v.Components {
		files := v.FilesOf(name)
		for path := range files {
			place := at.At("files", path, "include")
			if _, own := component.Files[path]; own {
				place = at.At("components", name, "files", path, "include")
			}
			checkIncludes(place, name, path, files)
		}
	}
	if v.Client != nil {
		files := map[string]File{}
		maps.Copy(files, v.Record)
		maps.Copy(files, v.Client.Files)
		for path := range v.Client.Files {
			checkIncludes(at.At("client", "files", path, "include"), "the client", path, files)
		}
	}
}

func checkIncludes(at yamlfile.Place, owner, path string, files map[string]File) {
	if len(files[path].Include) > 0 && files[path].Format != FormatXML {
		at.Errorf("include needs the format xml")
		return
	}
	for i, name := range files[path].Include {
		switch included, found := files[name]; {
		case !found:
			at.At(i).Errorf("%s has no file %q to include%s", owner, name, suggest.Hint(name, slices.Collect(maps.Keys(files))))
		case included.Format == FormatProperties:
			at.At(i).Errorf("%s is not XML, so it cannot be included", name)
		case len(included.Include) > 0:
			at.At(i).Errorf("%s has an include itself, so it cannot be included", name)
		}
	}
}
