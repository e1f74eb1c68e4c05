package metainfo

import (
	"cmp"
	"path"
	"strconv"
	"strings"
)

// The directories of a service.
const (
	// PackageDir holds the scripts, and whatever they use.
	PackageDir = "package"
	// ConfigDir holds the config types, unless the service names another.
	ConfigDir = "configuration"
)

// Service is one <service>. What it omits is empty. Its JSON form is stored.
type Service struct {
	Name        string `json:"name"`
	Line        int    `json:"line,omitempty"`
	DisplayName string `json:"display_name,omitempty"`
	Comment     string `json:"comment,omitempty"`
	Version     string `json:"version,omitempty"`
	// Extends names the parent, as given on ExtendsLine.
	Extends     string `json:"extends,omitempty"`
	ExtendsLine int    `json:"extends_line,omitempty"`
	Deleted     bool   `json:"deleted,omitempty"`

	Requires   []string    `json:"requires,omitempty"`
	Components []Component `json:"components,omitempty"`
	// Check is the service check.
	Check    Script    `json:"check,omitzero"`
	Commands []Command `json:"commands,omitempty"`
	Packages []Package `json:"packages,omitempty"`
	// Resources are the themes and the quick links.
	Resources []Reference `json:"resources,omitempty"`

	ConfigDir string `json:"config_dir,omitempty"`
	// ConfigTypes follow from the files in ConfigDir, so ReadServices leaves them to its caller.
	ConfigTypes   []string `json:"config_types,omitempty"`
	ExcludedTypes []string `json:"excluded_types,omitempty"`
	// DependsOn lists the config types that it or its components read, whichever service has them.
	DependsOn        []string `json:"depends_on,omitempty"`
	RestartsForRacks bool     `json:"restarts_for_racks,omitempty"`
}

// Script is a <commandScript>.
type Script struct {
	// Path is relative to PackageDir, and is given on Line.
	Path           string `json:"path,omitempty"`
	Line           int    `json:"line,omitempty"`
	Type           string `json:"type,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
}

// Command is a <customCommand>.
type Command struct {
	Name       string `json:"name"`
	Script     Script `json:"script,omitzero"`
	Background *bool  `json:"background,omitempty"`
	Deleted    bool   `json:"deleted,omitempty"`
}

// Package is an OS package.
type Package struct {
	// Name may hold ${stack_version}.
	Name string `json:"name"`
	// Families is "any", or a list such as "redhat8,ubuntu22".
	Families  string `json:"families"`
	Condition string `json:"condition,omitempty"`
}

// Reference is a file that a service names.
type Reference struct {
	// Path is relative to the service's directory.
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Deleted bool   `json:"deleted,omitempty"`
}

// ReadServices reads the description in a service's directory, which may declare several.
func ReadServices(content []byte) ([]Service, Findings) {
	var f Findings
	root := f.parse(content, "metainfo")
	declared := root.all("services/service")
	if root != nil && len(declared) == 0 {
		f.mistake(root.line, "<metainfo> needs a <service> inside <services>")
	}
	services := readNamed(&f, declared, f.service)
	return services, f
}

func (f *Findings) service(e *element, name string) Service {
	service := Service{
		Name: name, Line: e.line,
		DisplayName:   oneLine(e.one("displayName")),
		Comment:       oneLine(e.one("comment")),
		Version:       oneLine(e.one("version")),
		Deleted:       isTrue(f.flag(e.one("deleted"))),
		Requires:      e.texts("requiredServices/service"),
		Components:    readNamed(f, e.all("components/component"), f.component),
		Check:         f.script(e),
		Commands:      f.commands(e),
		ConfigDir:     cmp.Or(f.path(e.one("configuration-dir")), ConfigDir),
		ExcludedTypes: e.texts("excluded-config-types/config-type"),
		Resources: append(f.resources(e, "themes", "theme", "themes"),
			f.resources(e, "quickLinksConfigurations", "quickLinksConfiguration", "quicklinks")...),
	}
	service.DependsOn = union(e.texts("configuration-dependencies/config-type"), e.texts("components/component/configuration-dependencies/config-type"))
	service.RestartsForRacks = strings.EqualFold(e.one("restartRequiredAfterRackChange").text(), "true")
	if extends := e.one("extends"); extends.text() != "" {
		service.Extends, service.ExtendsLine = extends.text(), extends.line
	}
	for _, system := range e.all("osSpecifics/osSpecific") {
		families := cmp.Or(strings.Join(strings.Fields(system.one("osFamily").text()), ""), "any")
		for _, item := range system.all("packages/package") {
			if name := item.one("name").text(); name != "" {
				service.Packages = append(service.Packages, Package{Name: name, Families: families, Condition: item.one("condition").text()})
			}
		}
	}
	return service
}

func oneLine(e *element) string { return strings.Join(strings.Fields(e.text()), " ") }

func (f *Findings) script(owner *element) Script {
	e := owner.one("commandScript")
	script := Script{Path: f.path(e.one("script")), Type: strings.ToUpper(e.one("scriptType").text())}
	if script.Path != "" {
		script.Line = e.one("script").line
	}
	if timeout := e.one("timeout"); timeout.text() != "" {
		seconds, err := strconv.Atoi(timeout.text())
		if err != nil || seconds < 0 {
			f.mistake(timeout.line, "<timeout> must be a number of seconds, not %q", timeout.text())
		}
		script.TimeoutSeconds = seconds
	}
	return script
}

func (f *Findings) commands(owner *element) []Command {
	return readNamed(f, owner.all("customCommands/customCommand"), func(e *element, name string) Command {
		return Command{Name: name, Script: f.script(e), Background: f.flag(e.one("background")), Deleted: isTrue(f.flag(e.one("deleted")))}
	})
}

func (f *Findings) resources(service *element, list, item, usualDir string) []Reference {
	dir := cmp.Or(f.path(service.one(list+"-dir")), usualDir)
	var references []Reference
	for _, e := range service.all(list + "/" + item) {
		if name := f.path(e.one("fileName")); name != "" {
			references = append(references, Reference{Path: path.Join(dir, name), Line: e.one("fileName").line, Deleted: isTrue(f.flag(e.one("deleted")))})
		}
	}
	return references
}

// References returns the scripts, themes and quick links that s names.
func (s *Service) References() []Reference {
	var references []Reference
	add := func(script Script) {
		if script.Path != "" {
			references = append(references, Reference{Path: PackageDir + "/" + script.Path, Line: script.Line})
		}
	}
	add(s.Check)
	for _, command := range s.Commands {
		add(command.Script)
	}
	for _, component := range s.Components {
		add(component.Script)
		for _, command := range component.Commands {
			add(command.Script)
		}
	}
	return append(references, s.Resources...)
}
