// Package pack is the model of a service, and reads it from a pack's files.
//
// The model says what to run, not where: it knows nothing of hosts, agents or
// Kubernetes. Fields described as templates use Go's text/template, and are
// filled in by package render.
package pack

import (
	"regexp"
	"text/template"

	"howdah.dev/howdah/internal/pack/metainfo"
)

// Schema is the version of service.yaml that this program reads.
const Schema = 1

// Clients stands for the discovery record where a list of components is expected.
const Clients = "clients"

// Service is everything Howdah knows about one product. It never changes once loaded.
type Service struct {
	// Schema is the version of this format: 1.
	Schema int `yaml:"schema"`
	// Name is the service's key in a cluster file, and the name of its record.
	// It is the name of the service's directory, in lower case.
	Name string `yaml:"name"`
	// DisplayName is what the catalog calls it, if not by its directory's name.
	DisplayName string `yaml:"display_name,omitempty"`
	// Version labels this description, and says nothing of the software. Without it the
	// label is the addon's service_version, or else the extension's or the stack's version.
	Version string `yaml:"version,omitempty"`
	// Description says in one line what the service is.
	Description string `yaml:"description,omitempty"`
	// User is the unprivileged account that runs it.
	User string `yaml:"user"`
	// Notices are shown in every plan that includes the service.
	Notices []string `yaml:"notices,omitempty"`
	// Software says where the program comes from.
	Software Software `yaml:"software"`
	// Java describes how to start the service's classes, if it runs on a JVM.
	Java *Java `yaml:"java,omitempty"`
	// Uses lists the discovery records that it reads, by the kind of service that publishes them.
	Uses map[string]Use `yaml:"uses,omitempty"`
	// Config lists the types of config that users can set.
	Config map[string]ConfigType `yaml:"config,omitempty"`
	// Settings are named groups of keys that the pack sets and users cannot.
	Settings map[string]Settings `yaml:"settings,omitempty"`
	// Env holds templates for the environment of every component.
	Env map[string]string `yaml:"env,omitempty"`
	// Files are given to every component, by their path in its config directory.
	Files map[string]File `yaml:"files,omitempty"`
	// Components are the kinds of process that make up the service.
	Components map[string]Component `yaml:"components"`
	// Record is what clients need to reach the service, by key.
	Record map[string]File `yaml:"record,omitempty"`
	// Check proves that the whole service works.
	Check *Check `yaml:"check,omitempty"`
	// Commands are what operators can ask of the service, by names in upper case.
	Commands map[string]Command `yaml:"commands,omitempty"`
	// Client sets up the service's own tools on a user's machine.
	Client *Client `yaml:"client,omitempty"`
	// Ambari translates Ambari's names for components and config, for blueprints and for its API.
	Ambari Ambari `yaml:"ambari,omitempty"`

	// Scripted is what a service from metainfo.xml needs for its scripts to run. It is
	// nil for one from service.yaml.
	Scripted *metainfo.Definition `yaml:"-"`

	content   map[string][]byte
	templates map[string]*template.Template
	restarts  map[string]*regexp.Regexp
}

// Software lists the versions of a program that a pack knows how to get.
type Software struct {
	// Name is the same in services that run from one installation.
	Name string `yaml:"name"`
	// Default is the version used when the cluster file names none.
	Default string `yaml:"default"`
	// Versions says where each version comes from.
	Versions map[string]Source `yaml:"versions"`
	// Expect lists glob patterns that must match below the installation's top directory.
	Expect []string `yaml:"expect,omitempty"`
	// Observe tells agents how to find out the installed version. Without it, none is shown.
	Observe *Observe `yaml:"observe,omitempty"`
}

// Source is one way to get a program: a Maven lock, an archive, OS packages or a path.
type Source struct {
	// Maven is the path of a Maven lock in the pack.
	Maven string `yaml:"maven,omitempty" json:"maven,omitempty"`
	// Archive is the URL of a tar or tar.gz file, or its absolute path on the server.
	Archive string `yaml:"archive,omitempty" json:"archive,omitempty"`
	// Checksum is the archive's, as sha256:HEX or sha512:HEX.
	Checksum string `yaml:"checksum,omitempty" json:"checksum,omitempty"`
	// Packages lists OS packages by package manager: apt or dnf.
	Packages map[string][]string `yaml:"packages,omitempty" json:"packages,omitempty"`
	// Path is where the program lies on each host, already or once Packages are installed.
	Path string `yaml:"path,omitempty" json:"path,omitempty"`
	// Find takes the place of Path where systems differ. It lists absolute glob patterns, and the
	// first directory that has what the software expects is used. If there is none, Packages are
	// installed or, without root, unpacked privately.
	Find []string `yaml:"find,omitempty" json:"find,omitempty"`
	// Suppress names programs that do nothing while Packages are installed, such as one that
	// would create a default database. It goes with Find.
	Suppress []string `yaml:"suppress,omitempty" json:"suppress,omitempty"`
}

// Java is the part of a JVM's command line that all of a service's classes share.
type Java struct {
	// Min is the oldest major version that works.
	Min int `yaml:"min"`
	// Classpath lists templates for its entries.
	Classpath []string `yaml:"classpath"`
	// Flags lists templates, each for one argument of the JVM.
	Flags []string `yaml:"flags,omitempty"`
	// Options is a template for more arguments, split as a shell would split them.
	Options string `yaml:"options,omitempty"`
}

// Use is a dependency on another service's discovery record.
type Use struct {
	// Optional means that the record is used only if the cluster file names one.
	Optional bool `yaml:"optional,omitempty"`
	// Auto also takes an optional record if the cluster has one of the use's own name.
	Auto bool `yaml:"auto,omitempty"`
	// Claim asks for a private part of the provider, such as a znode, whose record it then reads.
	Claim string `yaml:"claim,omitempty"`
}

// Settings is a group of keys whose values follow from the cluster's shape.
type Settings struct {
	// Values holds a template for each key. The key is a template too.
	Values map[string]string `yaml:"values"`
	// When is a template. The group is left out unless it gives "true".
	When string `yaml:"when,omitempty"`
	// Each names a component. The group is then filled in once for each of its instances.
	Each string `yaml:"each,omitempty"`
	// Final marks the keys so that a Hadoop job cannot override them.
	Final bool `yaml:"final,omitempty"`
	// Hint tells a user who sets one of the keys what to do instead.
	Hint string `yaml:"hint,omitempty"`
}

// The formats that keys and values can be written in.
const (
	FormatXML        = "xml"
	FormatProperties = "properties"
)

// File is a file of a component or a key of a record. It has one of Format, Text,
// Template, Copy and Content.
type File struct {
	// Format writes keys and values: xml (Hadoop's) or properties (Java's).
	Format string `yaml:"format,omitempty"`
	// Inherit starts from the keys of a used record's file, named as "use/key".
	Inherit string `yaml:"inherit,omitempty"`
	// Config adds the properties of this config type.
	Config string `yaml:"config,omitempty"`
	// Settings adds these groups of settings.
	Settings []string `yaml:"settings,omitempty"`
	// Include has an xml file read others of the component's files, which can be activated in another way.
	Include []string `yaml:"include,omitempty"`
	// Text is a template for the whole content.
	Text string `yaml:"text,omitempty"`
	// Template is the path of a template in the pack.
	Template string `yaml:"template,omitempty"`
	// Copy is the path of a file in the pack to use as it is.
	Copy string `yaml:"copy,omitempty"`
	// Content names a property of type content, as "type/key", that holds the whole file.
	Content string `yaml:"content,omitempty"`
	// Fill holds a template for each {{name}} that Content can use. All else in it stays text.
	Fill map[string]string `yaml:"fill,omitempty"`
	// RestartWhen is a regular expression, for a file that is otherwise activated by reload. A change
	// to the groups of its matches needs a restart. A group named key tells settings apart: neither
	// its case nor the order of different keys counts.
	RestartWhen string `yaml:"restart_when,omitempty"`
	// Shared renders the file once for all hosts. Its templates then have no host.
	Shared bool `yaml:"shared,omitempty"`
	// Executable lets the file be run.
	Executable bool `yaml:"executable,omitempty"`
	// Activation says what makes a change take effect: restart (the default), reload or none.
	Activation string `yaml:"activation,omitempty"`
}

// Check is a command that exercises the service as a client would.
type Check struct {
	// On names the component in whose environment it runs.
	On string `yaml:"on"`
	// Title says what it does, as in "write and read a file".
	Title string `yaml:"title"`
	// Run must exit with 0 if the service works.
	Run Run `yaml:"run"`
}

// Command is work that an operator asks for by name, such as BACKUP.
type Command struct {
	// On names the component in whose environment it runs.
	On string `yaml:"on"`
	// Anywhere means that it does the same in each instance, so no host need be named.
	Anywhere bool `yaml:"anywhere,omitempty"`
	// Title says what it does, as in "back up every database".
	Title string `yaml:"title"`
	// Parameters are given to Run as HOWDAH_ARG_NAME in its environment, with the name in upper case.
	Parameters map[string]Parameter `yaml:"parameters,omitempty"`
	// Confirm says what it could cost. The operator must then confirm it by name.
	Confirm string `yaml:"confirm,omitempty"`
	// Run must exit with 0 if it succeeded. Its output is shown.
	Run Run `yaml:"run"`
}

// Parameter is one argument of a Command.
type Parameter struct {
	// Description says what it means.
	Description string `yaml:"description,omitempty" json:"description,omitempty"`
	// Required refuses a call without it. Otherwise it is empty unless given.
	Required bool `yaml:"required,omitempty" json:"required,omitempty"`
}

// Client is what `howdah run` starts. Its templates have the user's machine as their host,
// and know the service only by its record.
type Client struct {
	// Programs holds a command line for each name. The user's arguments follow it.
	Programs map[string]Run `yaml:"programs"`
	// Env adds to the keys of the record that are variables.
	Env map[string]string `yaml:"env,omitempty"`
	// Files adds to the keys of the record that are files.
	Files map[string]File `yaml:"files,omitempty"`
}

// Content returns a file that the service's description names.
func (s *Service) Content(path string) []byte { return s.content[path] }
