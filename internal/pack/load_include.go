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
	names := slices.Sorted(maps.Keys(v.Components))
	for _, name := range names {
		for path := range v.Components[name].Files {
			checkIncludes(at.At("components", name, "files", path, "include"), name, path, v.FilesOf(name))
		}
	}
	// A file of the whole service is reported for only the first component in which it is wrong.
	for path := range v.Files {
		for _, name := range names {
			if _, own := v.Components[name].Files[path]; !own && !checkIncludes(at.At("files", path, "include"), name, path, v.FilesOf(name)) {
				break
			}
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

func checkIncludes(at yamlfile.Place, owner, path string, files map[string]File) (sound bool) {
	if len(files[path].Include) > 0 && files[path].Format != FormatXML {
		at.Errorf("include needs the format xml")
		return false
	}
	sound = true
	for i, name := range files[path].Include {
		switch included, found := files[name]; {
		case !found:
			at.At(i).Errorf("%s has no file %q to include%s", owner, name, suggest.Hint(name, slices.Collect(maps.Keys(files))))
		case included.Format == FormatProperties:
			at.At(i).Errorf("%s is not XML, so it cannot be included", name)
		case len(included.Include) > 0:
			at.At(i).Errorf("%s has an include itself, so it cannot be included", name)
		default:
			continue
		}
		sound = false
	}
	return sound
}
