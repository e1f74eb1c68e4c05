package definition

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// directory reads the directory of the named service. The caller has said where it goes.
func (r *reader) directory(dir folder, name string, into Directory) {
	// An addon has been counted with the manifest.
	if r.excess != nil || !into.Addon && !r.takeServices(1, dir.path) {
		return
	}
	before, places := len(r.Problems), max(len(into.Places), 1)
	_, hasYAML := findFile(dir.files, pack.ServiceFile)
	xmlFile, hasXML := findFile(dir.files, metainfo.File)
	switch {
	case hasYAML && hasXML:
		r.problem(dir.path, 0, "a service has either %s or %s, and this has both", pack.ServiceFile, metainfo.File)
	case hasYAML:
		into.Services = r.described(dir, name)
	case hasXML:
		into.Services, into.Scripted = r.scripted(dir, xmlFile, places), true
	default:
		r.problem(dir.path, 0, "a service needs either %s or %s, and this has neither", pack.ServiceFile, metainfo.File)
	}
	for i := range into.Services {
		r.takeParts(&into.Services[i], places, path.Join(dir.path, into.description()))
	}
	into.Path, into.Files, into.Broken = dir.path, dir.files, len(r.Problems) > before
	into.Digest = digestOf(dir.files, func(file string) bool { return !inPackage(file) })
	into.PackageDigest = digestOf(dir.files, inPackage)
	if into.Broken {
		// A broken service keeps its name, so that no parent's stands in for it unnoticed.
		for i, service := range into.Services {
			into.Services[i] = metainfo.Service{Name: service.Name}
		}
		if len(into.Services) == 0 {
			into.Services = []metainfo.Service{{Name: name}}
		}
	}
	r.Directories = append(r.Directories, into)
}

func (r *reader) scripted(dir folder, file mpack.File, places int) []metainfo.Service {
	services := readXML(r, dir, file, pack.LargestDescription, metainfo.ReadServices)
	r.checkOrder(dir)
	if len(services) == 0 {
		r.configTypes(dir, metainfo.ConfigDir)
	} else if !r.takeServices((len(services)-1)*places, path.Join(dir.path, file.Path)) {
		return nil
	}
	types := map[string][]string{}
	for i, service := range services {
		if _, checked := types[service.ConfigDir]; !checked {
			types[service.ConfigDir] = r.configTypes(dir, service.ConfigDir)
		}
		services[i].ConfigTypes = types[service.ConfigDir]
		if _, valid := parseExtends(service.Extends); service.Extends != "" && !valid {
			r.problem(path.Join(dir.path, file.Path), service.ExtendsLine,
				"<extends> must be common-services/SERVICE/VERSION, STACK/VERSION/SERVICE or extensions/EXTENSION/VERSION/SERVICE, not %q", service.Extends)
		}
	}
	return services
}

// described sums up a service.yaml in the terms of metainfo.xml, so that Resolve treats both alike.
func (r *reader) described(dir folder, name string) []metainfo.Service {
	if r.fault != nil {
		return nil
	}
	loaded, err := loadDescribed(r.files, dir.path, strings.ToLower(name))
	if mistakes, wrong := errors.AsType[pack.Mistakes](err); wrong {
		for _, mistake := range mistakes {
			r.problem(path.Join(dir.path, mistake.File), mistake.Line, "%s", mistake.Message)
		}
		return nil
	} else if err != nil {
		r.fault = fmt.Errorf("in %s: %w", dir.path, err)
		return nil
	}
	service := metainfo.Service{
		Name: name, DisplayName: loaded.DisplayName, Comment: loaded.Description, Version: loaded.Version,
		ConfigTypes: slices.Sorted(maps.Keys(loaded.Config)),
	}
	for _, use := range slices.Sorted(maps.Keys(loaded.Uses)) {
		if !loaded.Uses[use].Optional {
			service.Requires = append(service.Requires, strings.ToUpper(use))
		}
	}
	for _, component := range slices.Sorted(maps.Keys(loaded.Components)) {
		service.Components = append(service.Components, metainfo.Component{Name: component, Cardinality: cardinalityOf(loaded.Components[component].Count)})
	}
	return []metainfo.Service{service}
}

func loadDescribed(files fs.FS, dir, key string) (*pack.Service, error) {
	inside, err := fs.Sub(files, dir)
	if err != nil {
		return nil, err
	}
	return pack.LoadNamed(inside, key)
}

func cardinalityOf(count pack.Count) string {
	switch count.Max {
	case 0:
		return strconv.Itoa(count.Min) + "+"
	case count.Min:
		return strconv.Itoa(count.Min)
	}
	return fmt.Sprintf("%d-%d", count.Min, count.Max)
}
