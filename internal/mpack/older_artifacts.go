package mpack

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// The types that the previews of Ambari 2.4 had for addons. The singular names one service's own directory.
const (
	previewAddons = "stack-extension-definitions"
	previewAddon  = "stack-extension-definition"
)

func (r *olderReader) artifacts(p *Pack) (artifacts []Artifact) {
	written := r.take(r.root, "artifacts").items()
	if len(written) == 0 {
		r.refuse(r.root, "needs a list of artifacts")
	}
	for _, one := range written {
		artifact, usable := r.artifact(p, one)
		same := slices.IndexFunc(artifacts, func(other Artifact) bool {
			return other.Type == artifact.Type && other.SourceDir == artifact.SourceDir
		})
		if usable && same >= 0 {
			artifacts[same].Addons = append(artifacts[same].Addons, artifact.Addons...)
		} else if usable {
			artifacts = append(artifacts, artifact)
		}
	}
	r.settleAddons(artifacts)
	if len(written) > 0 && len(artifacts) == 0 && len(r.mistakes) == 0 {
		r.refuse(r.root.get("artifacts"), "has none that can be used: %s", r.Notes[len(r.Notes)-1].Message)
	}
	return artifacts
}

func (r *olderReader) artifact(p *Pack, written *value) (_ Artifact, usable bool) {
	kind, dir := r.need(written, "type"), r.need(written, "source_dir")
	a := Artifact{Name: fmt.Sprintf("%.128s", cmp.Or(r.take(written, "name").word(), kind)), Type: kind, SourceDir: path.Clean(dir)}
	switch {
	case kind == "" || dir == "":
		return a, false
	case !ValidPath(a.SourceDir):
		r.refuse(written, "has the source_dir %.80q, which must be %s", dir, pathForm.words)
		return a, false
	case len(p.under(a.SourceDir)) == 0:
		r.tell(written.line, "the artifact %.80s is left out, since the pack has no files in %q", a.Name, a.SourceDir)
		return a, false
	case landing[kind] != "":
		return a, true
	}
	entries := []*value{written}
	switch {
	case kind == StackAddonDefinitions || kind == previewAddons:
		if entries = r.take(written, "service_versions_map").items(); len(entries) == 0 {
			r.refuse(written, "needs a service_versions_map, which says to which stacks its services are added")
		}
	case kind == previewAddon && strings.Count(a.SourceDir, "/") >= 2:
		a.SourceDir = path.Dir(path.Dir(a.SourceDir))
	default:
		r.tell(written.line, "the artifact %.80s is left out, since its type %.80q is unknown", a.Name, kind)
		return a, false
	}
	if a.Type = StackAddonDefinitions; kind != a.Type {
		r.tell(written.line, "the type %s is read as %s", kind, a.Type)
	}
	for _, entry := range entries {
		if addon, found := r.addon(p, a, entry); found {
			a.Addons = append(a.Addons, addon)
		}
	}
	return a, len(a.Addons) > 0
}

func (r *olderReader) addon(p *Pack, in Artifact, written *value) (_ Addon, found bool) {
	addon := Addon{Service: r.need(written, "service_name"), Version: r.need(written, "service_version")}
	for _, one := range r.take(written, "applicable_stacks").items() {
		stack := Stack{Name: r.need(one, "stack_name"), Version: r.need(one, "stack_version")}
		if _, valid := ParseStack(stack.String()); valid {
			addon.Stacks = append(addon.Stacks, stack)
		} else {
			r.tell(one.line, "%.80q is left out, since it cannot name a stack", stack.String())
		}
	}
	switch only := p.soleDirectory(in.SourceDir + "/" + addon.Service); {
	case !ValidName(addon.Service):
		r.tell(written.line, "%.80q is left out, since it cannot name a service", addon.Service)
		return addon, false
	case !strings.Contains(addon.Version, "/") && len(p.under(in.addonDir(addon))) > 0:
	case only != "" && !ValidOlderVersion(addon.Version):
		r.tell(written.line, "the version %.80q of %s is read as %s, its only directory", addon.Version, addon.Service, only)
		addon.Version = only
	default:
		r.tell(written.line, "%s %.80s is left out, since the pack has no files in %.200q", addon.Service, addon.Version, in.addonDir(addon))
		return addon, false
	}
	return addon, true
}

// settleAddons gives each stack one version of a service: the newest that lists it.
func (r *olderReader) settleAddons(artifacts []Artifact) {
	type spot struct {
		service string
		stack   Stack
	}
	var addons []*Addon
	for _, artifact := range artifacts {
		for i := range artifact.Addons {
			addons = append(addons, &artifact.Addons[i])
		}
	}
	slices.SortStableFunc(addons, func(a, b *Addon) int { return CompareVersions(b.Version, a.Version) })
	chosen := map[spot]string{}
	for _, addon := range addons {
		addon.Stacks = slices.DeleteFunc(addon.Stacks, func(stack Stack) bool {
			version, taken := chosen[spot{addon.Service, stack}]
			if !taken {
				chosen[spot{addon.Service, stack}] = addon.Version
			} else if version != addon.Version {
				r.tell(0, "%s is listed for %s as both %s and %s, and the first counts", addon.Service, stack, version, addon.Version)
			}
			return taken
		})
	}
}

// soleDirectory names the directory that holds all the files beneath dir, if there is one.
func (p *Pack) soleDirectory(dir string) string {
	if files := p.under(dir); len(files) > 0 {
		if name, _, _ := strings.Cut(files[0].Path[len(dir)+1:], "/"); len(p.under(dir+"/"+name)) == len(files) {
			return name
		}
	}
	return ""
}
