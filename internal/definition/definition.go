// Package definition works out which services a set of packs puts on which stacks.
//
// Read sums up a pack once, in an Outline. Resolve combines outlines and reads no
// file, so it stays quick with thousands of packs. Only Service.Load and Compare go
// back to the files.
package definition

import (
	"io/fs"

	"howdah.dev/howdah/internal/mpack"
)

// BuiltInStack exists in every tree. No pack provides it, and it has no services of its own.
var BuiltInStack = mpack.Stack{Name: "HOWDAH", Version: "1.0"}

// Binding attaches an extension to a version of a stack.
type Binding struct {
	StackName        string `json:"stack_name"`
	StackVersion     string `json:"stack_version"`
	ExtensionName    string `json:"extension_name"`
	ExtensionVersion string `json:"extension_version"`
}

// Stack returns the stack that b attaches to.
func (b Binding) Stack() mpack.Stack { return mpack.Stack{Name: b.StackName, Version: b.StackVersion} }

func (b Binding) String() string {
	return b.ExtensionName + "/" + b.ExtensionVersion + " on " + b.Stack().String()
}

// Extension is a set of services that can be bound to stacks.
type Extension struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// MinimumStacks lists the stacks that it fits, each at that version or a later one.
	MinimumStacks []mpack.Stack `json:"minimum_stacks"`
	// AnyStack means that it is an older pack's, and can be bound to other stacks too.
	AnyStack bool `json:"any_stack,omitempty"`
	// Addon means that it stands for an older pack's addon, which is on exactly its MinimumStacks without a binding.
	Addon bool `json:"addon,omitempty"`
}

// Problem is a reason why some of a release's definitions cannot be used.
type Problem struct {
	Release string       `json:"release"`
	Err     *mpack.Error `json:"error"`
}

// Tree is the definitions of some packs, combined. It never changes.
type Tree struct {
	Stacks map[mpack.Stack]*Stack
	// Problems are in a stable order. What a problem touches is left out of Stacks, and all else is there.
	Problems []Problem
	// Warnings are for a pack's author, and keep nothing from being used. They include the outlines' own.
	Warnings []Problem
}

// Stack is one version of a stack, with its own, inherited, added and bound services.
type Stack struct {
	mpack.Stack
	// Release provides it, and is empty for BuiltInStack.
	Release string
	// Active means that new clusters can use it.
	Active bool
	// Digest covers the stack's files outside its services, inherited ones too.
	Digest string
	// Services are by Key.
	Services map[string]*Service

	group *group
}

// Service is one service on one stack, whether service.yaml or metainfo.xml describes it.
// Its lists are shared between stacks, and must not be changed.
type Service struct {
	// Name is as the pack spells it, such as HDFS. Key is that in lower case, as cluster files have it.
	Name, Key                string
	DisplayName, Description string
	// Label is the version that the description gives itself. It says nothing about installed software.
	Label string
	Stack mpack.Stack
	// Release provides it. Binding is set if it comes from an extension.
	Release string
	Binding *Binding
	// Digest covers its files, inherited ones too, and not the archives that they came in.
	Digest string
	// Requires lists the names of the services that it cannot do without.
	Requires []string
	// Components and ConfigTypes are sorted by name.
	Components  []Component
	ConfigTypes []string
	// Scripted means that metainfo.xml describes it, and that scripts would run it.
	Scripted bool

	lineage *lineage
}

// Component is the structure of a component: what a cluster that runs it relies on.
type Component struct {
	Name string `json:"name"`
	// Category is MASTER, SLAVE or CLIENT. Only metainfo.xml gives one.
	Category string `json:"category,omitempty"`
	// Cardinality is N, N+, N-M or ALL.
	Cardinality       string `json:"cardinality"`
	VersionAdvertised bool   `json:"version_advertised,omitempty"`
}

// Offer is a service that a pack would put on a stack, and the bindings that this takes.
type Offer struct {
	*Service
	Bindings []Binding
}

// Opener gives the files of the archive with a digest.
type Opener func(archive string) fs.FS

// Difference is what changes between two definitions of a service.
type Difference struct {
	// Components has a line for each that comes, goes or changes.
	Components []string        `json:"components,omitempty"`
	Defaults   []DefaultChange `json:"defaults,omitempty"`
	Files      []FileChange    `json:"files,omitempty"`
}

// DefaultChange is a config property whose default changes. Nil stands for no such property.
// A password reads as Hidden, and a long value is cut short.
type DefaultChange struct {
	ConfigType string  `json:"config_type"`
	Key        string  `json:"key"`
	Before     *string `json:"before"`
	After      *string `json:"after"`
}

// FileChange is a file that differs.
type FileChange struct {
	// Path is relative to the service's directory. A parent's file that a child has too
	// is followed by " (inherited)".
	Path string `json:"path"`
	// Change is added, removed or changed.
	Change string `json:"change"`
	// Diff is a unified diff, for a changed file of text that is not too long and holds no password.
	Diff string `json:"diff,omitempty"`
}
