package mpack

import (
	_ "embed" // for the schema
	"encoding/json"
	"path"
)

const longestHookTimeout = 3600 // seconds

//go:embed manifest.schema.json
var manifestSchema string

// ManifestSchema returns the JSON Schema, draft 2020-12, of mpack.json. Rules that
// compare one value with another are beyond it, and only ParseManifest checks them.
func ManifestSchema() json.RawMessage { return json.RawMessage(manifestSchema) }

// ParseManifest reads an mpack.json that has a schema_version. If it has several mistakes, the error joins an *Error for each.
func ParseManifest(content []byte) (Manifest, error) {
	manifest, _, err := parseManifest(content)
	return manifest, err
}

func parseManifest(content []byte) (Manifest, *document, error) {
	var file struct {
		header
		Type string `json:"type"`
		Manifest
	}
	d, err := decodeFile(ManifestFile, content, &file, checkManifest)
	if err != nil {
		return Manifest{}, nil, err
	}
	for i, hook := range file.Hooks {
		if hook.Scope == "" {
			file.Hooks[i].Scope = ScopeServer
		}
	}
	return file.Manifest, d, nil
}

// Hook returns the hook of that name, such as after-install.
func (m *Manifest) Hook(name string) (Hook, bool) {
	for _, hook := range m.Hooks {
		if hook.Name == name {
			return hook, true
		}
	}
	return Hook{}, false
}

func checkManifest(d *document) {
	d.expectOneOf(d.root.get("type"), "full-release")
	name := d.expect(d.root.get("name"), nameForm)
	d.expect(d.root.get("version"), versionForm)
	if text, ok := d.root.get("description").text(); ok && text == "" {
		d.refuse(d.root.get("description"), "must not be empty; write one or leave the key out")
	}
	checkArtifacts(d, d.root.get("artifacts"))
	checkDependencies(d, d.root.get("dependencies"), name)
	checkHooks(d, d.root.get("hooks"))
	prerequisites := d.root.get("prerequisites")
	checkRange(d, prerequisites.get("min_ambari_version"), prerequisites.get("max_ambari_version"))
	checkStacks(d, prerequisites.get("min_stack_versions").items())
}

func checkArtifacts(d *document, artifacts *value) {
	names, dirs := map[string]bool{}, map[string]bool{}
	for _, artifact := range d.expectSome(artifacts) {
		d.expectNew(artifact.get("name"), d.expect(artifact.get("name"), nameForm), names)
		d.expectNew(artifact.get("source_dir"), d.expect(artifact.get("source_dir"), pathForm), dirs)
		kind := d.expectOneOf(artifact.get("type"), ExtensionDefinitions, ServiceDefinitions, StackAddonDefinitions, StackDefinitions)
		addons := artifact.get("service_versions_map")
		switch {
		case kind == StackAddonDefinitions && addons == nil:
			d.refuse(artifact, "needs a service_versions_map, which says to which stacks its services are added")
		case kind != StackAddonDefinitions && kind != "" && addons != nil:
			d.refuse(addons, "is only for the type %s", StackAddonDefinitions)
		}
		for _, addon := range d.expectSome(addons) {
			d.expect(addon.get("service_name"), nameForm)
			d.expect(addon.get("service_version"), versionForm)
			checkStacks(d, d.expectSome(addon.get("applicable_stacks")))
		}
	}
	for _, artifact := range artifacts.items() {
		if dir, _ := artifact.get("source_dir").text(); ValidPath(dir) {
			for outer := path.Dir(dir); outer != "."; outer = path.Dir(outer) {
				if dirs[outer] {
					d.refuse(artifact.get("source_dir"), "lies inside %q, the directory of another artifact", outer)
				}
			}
		}
	}
}

func checkStacks(d *document, stacks []*value) {
	for _, stack := range stacks {
		d.expect(stack.get("stack_name"), nameForm)
		d.expect(stack.get("stack_version"), versionForm)
	}
}

func checkDependencies(d *document, dependencies *value, self string) {
	names := map[string]bool{}
	for _, dependency := range dependencies.items() {
		name := d.expect(dependency.get("name"), nameForm)
		d.expectNew(dependency.get("name"), name, names)
		if name != "" && name == self {
			d.refuse(dependency.get("name"), "names the pack itself")
		}
		exact, lowest, highest := dependency.get("version"), dependency.get("min_version"), dependency.get("max_version")
		if hasRange := lowest != nil || highest != nil; dependency.isObject() && hasRange == (exact != nil) {
			d.refuse(dependency, "needs either a version, or a range of min_version, max_version or both")
		}
		d.expect(exact, versionForm)
		checkRange(d, lowest, highest)
		d.expect(dependency.get("digest"), digestForm)
	}
}

func checkRange(d *document, lowest, highest *value) {
	from, to := d.expect(lowest, versionForm), d.expect(highest, versionForm)
	if from != "" && to != "" && CompareVersions(from, to) > 0 {
		d.refuse(highest, "is %s, which is below the minimum of %s", to, from)
	}
}

func checkHooks(d *document, hooks *value) {
	names := map[string]bool{}
	for _, hook := range hooks.items() {
		name := d.expectOneOf(hook.get("name"),
			"before-install", "after-install", "before-upgrade", "after-upgrade", "before-uninstall", "after-uninstall")
		d.expectNew(hook.get("name"), name, names)
		d.expectOneOf(hook.get("type"), "python", "shell")
		d.expect(hook.get("script"), pathForm)
		d.expectOneOf(hook.get("scope"), ScopeDefinitions, ScopeServer)
		if timeout := hook.get("timeout_seconds"); timeout != nil {
			number, _ := timeout.token.(json.Number)
			if seconds, err := number.Int64(); err == nil && (seconds < 1 || seconds > longestHookTimeout) {
				d.refuse(timeout, "is %d, but must be from 1 to %d", seconds, longestHookTimeout)
			}
		}
	}
}
