package mpack

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// generated names what tools leave beside definitions. An artifact may hold none of it.
var generated = []string{"archive.zip", ".hash", ".archive.sha256", ".resource-archive-digests.json"}

// contents is a whole archive, seen from the directory of its manifest.
type contents struct {
	root *node
	// manifest is the mpack.json or the bundle.json.
	manifest *node
	files    []File
	// beside names what macOS has put next to root.
	beside []string
	limits Limits
}

func (c *contents) isBundle() bool { return path.Base(c.manifest.name) == bundleFile }

// mayBeRoot reports whether the entries so far allow dir to be where the manifest is.
func (t *tree) mayBeRoot(dir *node) bool {
	return dir == t.top || dir.parent == t.top && t.tops == 1 && !fromMacOS(dir.name)
}

func manifestsIn(dir *node) (found []*node) {
	for _, name := range []string{ManifestFile, bundleFile} {
		if n := dir.children[name]; n != nil && !n.isDirectory() {
			found = append(found, n)
		}
	}
	return found
}

// settle follows the links and finds the manifest, once all entries are known.
func (t *tree) settle() (*contents, error) {
	files, err := t.list()
	if err != nil {
		return nil, err
	}
	root, tops := t.top, slices.Sorted(maps.Keys(t.top.children))
	var beside []string
	if at := slices.IndexFunc(tops, func(name string) bool { return !fromMacOS(name) }); t.tops == 1 && root.children[tops[at]].isDirectory() {
		root, beside = root.children[tops[at]], slices.Concat(tops[:at], tops[at+1:])
		files = slices.DeleteFunc(files, func(file File) bool {
			_, inside := beneath(root.name, file.Path)
			return !inside
		})
		for i := range files {
			files[i].Path = files[i].Path[len(root.name)+1:]
		}
	}
	switch found := manifestsIn(root); {
	case len(found) == 0:
		return nil, Errorf(InvalidManifest, "the archive needs an %s or a %s, at its top or in a sole top directory; its top has %d entries, starting with %q",
			ManifestFile, bundleFile, len(tops), tops[:min(len(tops), 5)])
	case len(found) > 1:
		return nil, Errorf(InvalidManifest, "the archive has both an %s and a %s", ManifestFile, bundleFile)
	case found[0].link != nil:
		return nil, Errorf(InvalidManifest, "it must be a regular file, not a link").At(path.Base(found[0].name), 0)
	case len(beside) > 0 && (path.Base(found[0].name) == bundleFile || openOlder(found[0].content) == nil):
		return nil, Errorf(InvalidManifest, "the archive has the ._ files of macOS, or the like, beside its top directory; make it with COPYFILE_DISABLE=1, or with `howdah pack build`")
	default:
		return &contents{root: root, manifest: found[0], files: files, beside: beside, limits: t.quota.limits}, nil
	}
}

// pack checks the files against the manifest. The result lacks the archive's digest and size.
func (c *contents) pack() (*Pack, error) {
	if c.isBundle() {
		return nil, Errorf(InvalidManifest, "a bundle cannot hold another bundle")
	}
	if older := openOlder(c.manifest.content); older != nil {
		return c.olderPack(older)
	}
	manifest, d, err := parseManifest(c.manifest.content)
	if err != nil {
		return nil, err
	}
	canonical, err := Canonical(json.RawMessage(d.content))
	if err != nil {
		return nil, err
	}
	p := &Pack{Manifest: manifest, ManifestJSON: string(canonical), Files: c.files}
	for i, artifact := range d.root.get("artifacts").items() {
		c.checkArtifact(p, manifest.Artifacts[i], d, artifact)
	}
	for i, hook := range d.root.get("hooks").items() {
		if _, ok := p.File(manifest.Hooks[i].Script); !ok {
			d.refuse(hook.get("script"), "is %s, but the pack has no such file", hook.get("script"))
		}
	}
	if err := d.err(); err != nil {
		return nil, err
	}
	if err := c.checkTargets(p, d); err != nil {
		return nil, err
	}
	return p, nil
}

func (c *contents) checkArtifact(p *Pack, artifact Artifact, d *document, written *value) {
	if dir := c.root.find(artifact.SourceDir); dir == nil || !dir.isDirectory() {
		d.refuse(written.get("source_dir"), "is %q, but the pack has no files in such a directory", artifact.SourceDir)
		return
	}
	for i, addon := range artifact.Addons {
		if dir := artifact.addonDir(addon); len(p.under(dir)) == 0 {
			d.refuse(written.get("service_versions_map").items()[i], "needs its service in %q, but the pack has no files there", dir)
		}
	}
	for _, file := range p.under(artifact.SourceDir) {
		if base := path.Base(file.Path); strings.HasSuffix(base, ".pyc") || slices.Contains(generated, base) {
			d.note(Errorf(InvalidManifest, "the artifact %s may not hold generated files; remove this one", artifact.Name).At(file.Path, 0))
		}
	}
}

func (c *contents) checkTargets(p *Pack, d *document) error {
	// An addon multiplies its files by its stacks, so count before listing them.
	count := 0
	for placed := range p.Manifest.placements() {
		if count += len(p.under(placed.source)); count > c.limits.Entries {
			return Errorf(UploadLimit, "the artifacts give more than the limit of %d files, counted once for each stack", c.limits.Entries)
		}
	}
	if count == 0 {
		return d.refusal(InvalidManifest, d.root.get("artifacts"), "must hold at least one file")
	}
	all := p.Contributions()
	for i, first := range all {
		clash := i + 1
		if clash < len(all) && all[clash].Target != first.Target {
			// A file may not take the place of a directory either.
			clash, _ = slices.BinarySearchFunc(all, first.Target+"/", func(c Contribution, target string) int {
				return strings.Compare(c.Target, target)
			})
		}
		if clash == len(all) {
			continue
		}
		second := all[clash]
		if _, inside := beneath(first.Target, second.Target); inside || second.Target == first.Target {
			return Errorf(ResourceConflict, "%s is given twice: by %s of the artifact %s, and by %s of the artifact %s",
				first.Target, first.Source, first.ArtifactName, second.Source, second.ArtifactName).At(second.Source, 0).With("target", first.Target)
		}
	}
	return nil
}
