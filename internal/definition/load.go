package definition

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// ClientOnly reports whether the service has components, and all are clients.
func (s *Service) ClientOnly() bool {
	return len(s.Components) > 0 && !slices.ContainsFunc(s.Components, func(c Component) bool { return c.Category != metainfo.Client })
}

// Optional reports whether a cluster may have no instance of the component.
func (c Component) Optional() bool {
	fewest, _, valid := metainfo.Bounds(c.Cardinality)
	return valid && fewest == 0
}

// Load reads the whole model of the service. Services with one Digest have equal models.
// Its error names the service and the release, so callers need not.
func (s *Service) Load(open Opener) (*pack.Service, error) { return s.load(nil, open) }

func (s *Service) load(stack *group, open Opener) (*pack.Service, error) {
	loaded, err := s.lineage.load(stack, open)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s from %s: %w", s.Key, s.Release, err)
	}
	return loaded, nil
}

func (l *lineage) load(stack *group, open Opener) (*pack.Service, error) {
	if !l.scripted {
		first := l
		for first.parent != nil {
			first = first.parent
		}
		return loadDescribed(open(first.pack.Archive), first.dir.Path, l.key())
	}
	definition := &metainfo.Definition{Service: l.merged, Config: map[string]metainfo.Config{}}
	for _, name := range l.merged.ConfigTypes {
		config, err := l.config(open, name)
		if err != nil {
			return nil, err
		}
		definition.Config[name] = config
	}
	if l.packaged != nil {
		dir := l.packaged.dir
		definition.Package = metainfo.Directory{Archive: l.packaged.pack.Archive, Dir: path.Join(dir.Path, metainfo.PackageDir), Digest: dir.PackageDigest}
	}
	stackOrder, env, err := stack.shared(open)
	if err != nil {
		return nil, err
	}
	order, err := l.order(open)
	if err != nil {
		return nil, err
	}
	definition.Order, definition.Config[pack.ClusterEnv] = append(stackOrder, order...), definition.Config[pack.ClusterEnv].Inherit(env)
	return pack.FromMetainfo(definition), nil
}

// order returns the rules of every generation, the oldest first.
func (l *lineage) order(open Opener) ([]metainfo.Rule, error) {
	if l == nil {
		return nil, nil
	}
	inherited, err := l.parent.order(open)
	if _, has := findFile(l.dir.Files, metainfo.OrderFile); err != nil || !has {
		return inherited, err
	}
	own, err := parseFile(open(l.pack.Archive), path.Join(l.dir.Path, metainfo.OrderFile), metainfo.ReadOrder)
	return append(inherited, own...), err
}

func parseFile[T any](files fs.FS, name string, parse func([]byte) (T, metainfo.Findings)) (parsed T, err error) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return parsed, err
	}
	parsed, findings := parse(content)
	if len(findings.Mistakes) > 0 {
		return parsed, findings.Mistakes[0].At(name, findings.Mistakes[0].Line)
	}
	return parsed, nil
}

// config merges the files that the generations have for a config type.
func (l *lineage) config(open Opener, name string) (metainfo.Config, error) {
	if l == nil {
		return metainfo.Config{}, nil
	}
	inherited, err := l.parent.config(open, name)
	if err != nil || !slices.Contains(l.declared.ConfigTypes, name) {
		return inherited, err
	}
	own, err := parseFile(open(l.pack.Archive), path.Join(l.dir.Path, l.declared.ConfigDir, name+".xml"), metainfo.ReadConfig)
	return own.Inherit(inherited), err
}

// read returns one of the generation's own files.
func (l *lineage) read(open Opener, file string) ([]byte, error) {
	return fs.ReadFile(open(l.pack.Archive), path.Join(l.dir.Path, file))
}
