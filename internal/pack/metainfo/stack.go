package metainfo

import (
	"strings"

	"howdah.dev/howdah/internal/mpack"
)

// Stack is the metainfo.xml of a stack's version, or of an extension's.
type Stack struct {
	// Active is nil if the file does not say.
	Active *bool
	// Extends is the version that it inherits services from, as given on ExtendsLine.
	Extends     string
	ExtendsLine int
	// MinimumStacks lists the stacks that an extension fits.
	MinimumStacks []mpack.Stack
}

// ReadStack reads the description of a stack or an extension.
func ReadStack(content []byte) (Stack, Findings) { return readStack(content, (*Findings).version) }

// ReadOlderStack is ReadStack for a pack from before Ambari 3.1, whose versions can be 2.3.ECS or 1.0.*.
func ReadOlderStack(content []byte) (Stack, Findings) {
	return readStack(content, (*Findings).olderVersion)
}

func readStack(content []byte, versionOf func(*Findings, *element) string) (Stack, Findings) {
	var f Findings
	root := f.parse(content, "metainfo")
	stack := Stack{Active: f.flag(root.one("versions/active"))}
	if extends := root.one("extends"); extends.text() != "" {
		stack.Extends, stack.ExtendsLine = versionOf(&f, extends), extends.line
	}
	for _, e := range root.all("prerequisites/min-stack-versions/stack") {
		minimum := mpack.Stack{Name: f.name(e)}
		if version := e.one("version"); version.text() == "" {
			f.mistake(e.line, "<stack> needs a <version>")
		} else if minimum.Version = versionOf(&f, version); minimum.Name != "" && minimum.Version != "" {
			stack.MinimumStacks = append(stack.MinimumStacks, minimum)
		}
	}
	return stack, f
}

func (f *Findings) olderVersion(e *element) string {
	version, wild := strings.CutSuffix(e.text(), ".*")
	if !mpack.ValidOlderVersion(version) {
		return f.version(e)
	}
	if wild {
		f.warn(e.line, "the version %s is read as %s", e.text(), version)
	}
	return version
}

func (f *Findings) version(e *element) string {
	if !mpack.ValidVersion(e.text()) {
		f.mistake(e.line, "<%s> must be a version such as 1.0, not %q", e.name, e.text())
		return ""
	}
	return e.text()
}
