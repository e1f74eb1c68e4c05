package pack

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"text/template"

	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// ServiceFile is the name of a service's description in its directory.
const ServiceFile = "service.yaml"

var identifier = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

// Load reads a service from its directory: the description, and the files that it names.
// The error is Mistakes, unless a file could not be read.
func Load(dir fs.FS) (*Service, error) { return LoadNamed(dir, "") }

// LoadNamed is Load for a service whose place in a pack has settled its name.
func LoadNamed(dir fs.FS, name string) (*Service, error) {
	files := newDirectory(dir)
	description, err := files.description()
	if err != nil {
		return nil, err
	}
	service := &Service{content: files.read, templates: map[string]*template.Template{}, restarts: map[string]*regexp.Regexp{}}
	document := yamlfile.Decode(description, service)
	if document.Parsed() {
		validator{service, files}.service(document.At())
	}
	if name != "" && name != service.Name && identifier.MatchString(service.Name) {
		document.At("name").Errorf("the name must be %q, which is the service's directory in lower case", name)
	}
	if err := files.verdict(document); err != nil {
		return nil, err
	}
	return service, nil
}

// validator checks every reference in a service, and compiles its templates.
type validator struct {
	*Service
	dir *directory
}

func (v validator) service(at yamlfile.Place) {
	if v.Schema != Schema {
		at.At("schema").Errorf("schema must be %d, the version that this Howdah reads", Schema)
		return
	}
	v.identifier(at.At("name"), v.Name)
	if v.Version != "" && !ValidVersion(v.Version) {
		at.At("version").Errorf("%q is not a version", v.Version)
	}
	v.identifier(at.At("user"), v.User)
	v.software(at.At("software"))
	v.uses(at.At("uses"))
	if v.Java != nil {
		v.templateList(at.At("java", "classpath"), v.Java.Classpath)
		v.templateList(at.At("java", "flags"), v.Java.Flags)
		v.template(at.At("java", "options"), v.Java.Options)
	}
	for name, configType := range v.Config {
		v.configType(at.At("config", name), configType)
	}
	for name, group := range v.Settings {
		v.templateMap(at.At("settings", name, "values"), group.Values)
		for key := range group.Values {
			v.template(at.At("settings", name, "values", key), key)
		}
		v.template(at.At("settings", name, "when"), group.When)
		if group.Each != "" {
			known(at.At("settings", name, "each"), "component", group.Each, v.Components)
		}
	}
	v.templateMap(at.At("env"), v.Env)
	v.files(at.At("files"), v.Files)
	v.files(at.At("record"), v.Record)
	v.includes(at)
	if len(v.Components) == 0 {
		at.At("components").Errorf("a service needs at least one component")
	}
	for name, component := range v.Components {
		v.component(at.At("components", name), name, component)
	}
	if v.Check != nil {
		known(at.At("check", "on"), "component", v.Check.On, v.Components)
		v.run(at.At("check", "run"), v.Check.Run)
	}
	for name, command := range v.Commands {
		v.command(at.At("commands", name), name, command)
	}
	if v.Client != nil {
		v.client(at.At("client"), *v.Client)
	}
	v.ambari(at.At("ambari"))
}

func (v validator) software(at yamlfile.Place) {
	v.identifier(at.At("name"), v.Software.Name)
	known(at.At("default"), "version", v.Software.Default, v.Software.Versions)
	v.patterns(at.At("expect"), v.Software.Expect)
	v.observe(at.At("observe"), v.Software.Observe)
	for version, source := range v.Software.Versions {
		if !ValidVersion(version) {
			at.At("versions", version).Errorf("%q is not a version", version)
		}
		source.Validate(at.At("versions", version))
		if source.Maven != "" {
			v.dir.need(at.At("versions", version, "maven"), source.Maven)
		}
		if len(source.Find) > 0 && len(v.Software.Expect) == 0 && !at.At("expect").Flawed() {
			at.At("versions", version, "find").Errorf("find needs software.expect, by which the program's directory is recognised")
		}
	}
}

func (v validator) identifier(at yamlfile.Place, name string) {
	if name == "" {
		at.Missing()
	} else if !identifier.MatchString(name) {
		at.Errorf("%q is not a name: use up to 32 lower-case letters, digits, dashes and underscores, starting with a letter", name)
	}
}

func (v validator) patterns(at yamlfile.Place, patterns []string) {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || !fs.ValidPath(pattern) {
			at.Errorf("%q is not a relative glob pattern", pattern)
		}
	}
}

func (v validator) template(at yamlfile.Place, text string) {
	if line, problem := v.compile(text); problem != "" {
		at.Errorf("the template is wrong at its line %d: %s", line, problem)
	}
}

func (v validator) templateFile(at yamlfile.Place, name string) {
	if !v.dir.need(at, name) {
		return
	}
	if line, problem := v.compile(string(v.content[name])); problem != "" {
		v.dir.mistakes[name] = mistake(name, line, "the template is wrong: "+problem)
	}
}

func (v validator) templateList(at yamlfile.Place, texts []string) {
	for i, text := range texts {
		v.template(at.At(i), text)
	}
}

func (v validator) templateMap(at yamlfile.Place, texts map[string]string) {
	for key, text := range texts {
		v.template(at.At(key), text)
	}
}

func known[T any](at yamlfile.Place, kind, name string, valid map[string]T) bool {
	_, found := valid[name]
	if !found && name == "" {
		at.Missing()
	} else if !found {
		at.Errorf("unknown %s %q%s", kind, name, suggest.Hint(name, slices.Collect(maps.Keys(valid))))
	}
	return found
}

// oneOf also accepts "", which stands for the default.
func oneOf(at yamlfile.Place, kind, name string, valid ...string) {
	if name != "" && !slices.Contains(valid, name) {
		at.Errorf("unknown %s %q%s", kind, name, suggest.Hint(name, valid))
	}
}

var version = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$`)

// ValidVersion reports whether text can be a version of software, and so part of a file name.
func ValidVersion(text string) bool { return version.MatchString(text) }
