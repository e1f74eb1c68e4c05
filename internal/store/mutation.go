package store

import (
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
)

// need says whether a part of a mutation must be there.
type need int

const (
	forbidden need = iota
	optional
	required
)

func (n need) admits(given bool) bool { return n == optional || given == (n == required) }

// shapes tells what each action takes.
var shapes = map[Action]struct{ archives, releases, bindings, activate need }{
	Import:    {required, forbidden, forbidden, forbidden},
	Install:   {required, forbidden, optional, optional},
	Enable:    {forbidden, required, optional, required},
	Update:    {required, required, optional, required},
	Bind:      {forbidden, required, required, required},
	Unbind:    {forbidden, required, required, required},
	Uninstall: {forbidden, required, forbidden, optional},
}

// malformed is the contract's answer to a request that parses but has the wrong shape.
func malformed(format string, args ...any) *mpack.Error {
	return mpack.Errorf(mpack.InvalidReceipt, format, args...)
}

func checkSchema(version int) error {
	if version != schemaVersion {
		return mpack.Errorf(mpack.UnsupportedSchema, "schema_version must be %d, not %d", schemaVersion, version)
	}
	return nil
}

// check looks at the mutation alone, and not at the store.
func (m Mutation) check() error {
	if err := checkSchema(m.SchemaVersion); err != nil {
		return err
	}
	shape, known := shapes[m.Action]
	if !known {
		return malformed("unknown action %q; choose from %v", m.Action, Actions)
	}
	for _, part := range []struct {
		name  string
		need  need
		given bool
	}{
		{"archive_digests", shape.archives, len(m.ArchiveDigests) > 0},
		{"release_ids", shape.releases, len(m.ReleaseIDs) > 0},
		{"bindings", shape.bindings, len(m.Bindings) > 0},
		{"activate: true", shape.activate, m.Activate},
	} {
		if !part.need.admits(part.given) && part.given {
			return malformed("%s does not take %s", m.Action, part.name)
		} else if !part.need.admits(part.given) {
			return malformed("%s needs %s", m.Action, part.name)
		}
	}
	if len(m.Bindings) > 0 && !m.Activate {
		return malformed("bindings need activate: true")
	}
	for _, b := range m.Bindings {
		if !mpack.ValidOlderName(b.StackName) || !mpack.ValidOlderVersion(b.StackVersion) ||
			!mpack.ValidOlderName(b.ExtensionName) || !mpack.ValidOlderVersion(b.ExtensionVersion) {
			return malformed("the binding %q has a malformed name or version", b.String())
		}
	}
	if err := checkList("archive_digests", "a SHA-256 digest in lower-case hex", m.ArchiveDigests, digest.Valid); err != nil {
		return err
	}
	return checkList("release_ids", "a release ID of the form NAME/VERSION", m.ReleaseIDs, func(id string) bool {
		_, _, valid := mpack.SplitID(id)
		return valid
	})
}

func checkList(field, form string, values []string, valid func(string) bool) error {
	seen := map[string]bool{}
	for _, value := range values {
		if !valid(value) {
			return malformed("%s: %.100q is not %s", field, value, form)
		}
		if seen[value] {
			return malformed("%s: %s is there twice", field, value)
		}
		seen[value] = true
	}
	return nil
}

// summarise names a few things, and counts the rest.
func summarise(names []string) string {
	const most = 3
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("and %d more", len(names)-most+1))
	}
	return strings.Join(names, ", ")
}
