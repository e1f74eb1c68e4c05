package mpack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
)

// Older says how a pack from before Ambari 3.1 was read. Such a pack's manifest has no schema_version.
type Older struct {
	// Notes tell all that was overlooked or given another meaning.
	Notes []*Error `json:"notes"`
	// Hooks have only a name, a type and a script, and never run.
	Hooks []Hook `json:"hooks,omitempty"`
	// Unversioned means that the manifest has no usable version, and that the archive's digest makes one.
	Unversioned bool `json:"unversioned,omitempty"`
}

// WhyHooksNeverRun explains the fate of an older pack's hooks.
const WhyHooksNeverRun = "older hooks change an Ambari server's own files, and do not confirm their work"

// NoVersion stands for a version that an older pack leaves out, or leaves to its build to fill in.
const NoVersion = "0"

var foreignToNames = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// olderReader takes from a manifest what Ambari 2 took, and notes the rest.
type olderReader struct {
	*document
	Older
	// taken has the values that have been asked for.
	taken map[*value]bool
	// respelt has the keys that were found with hyphens in place of underscores.
	respelt []string
}

// openOlder returns nil for anything but a JSON object without a schema_version.
func openOlder(content []byte) *olderReader {
	if len(content) > largestDocument {
		return nil
	}
	d, err := parseWithRepeats(ManifestFile, content)
	if err != nil || !d.root.isObject() || d.root.get("schema_version") != nil {
		return nil
	}
	r := &olderReader{document: d, taken: map[*value]bool{}}
	r.tell(0, "it has no schema_version, so it is read as a pack from before Ambari 3.1")
	for _, repeat := range d.repeats {
		r.tell(repeat.Line, "%s, and the last one counts", repeat.Message)
	}
	return r
}

func (r *olderReader) tell(line int, format string, args ...any) {
	r.tellOf(ManifestFile, line, format, args...)
}

func (r *olderReader) tellOf(file string, line int, format string, args ...any) {
	r.Notes = append(r.Notes, Errorf(InvalidManifest, format, args...).At(file, line))
}

// take returns a member of an object. Older manifests spell keys with hyphens as well.
func (r *olderReader) take(object *value, key string) *value {
	found := object.get(key)
	if hyphenated := strings.ReplaceAll(key, "_", "-"); found == nil && object.get(hyphenated) != nil {
		found, r.respelt = object.get(hyphenated), append(r.respelt, hyphenated)
	}
	r.taken[found] = true
	return found
}

// word returns a string, or a number as it is written. It is "" for anything else.
func (v *value) word() string {
	if v == nil {
		return ""
	}
	number, _ := v.token.(json.Number)
	text, _ := v.text()
	return cmp.Or(string(number), strings.TrimSpace(text))
}

// need returns the text of a key that nothing can stand in for.
func (r *olderReader) need(object *value, key string) string {
	text := r.take(object, key).word()
	if text == "" {
		r.refuse(object, "needs a %s", key)
	}
	return text
}

// identity reads the name and the version. They stay as they are written wherever an ID can hold them.
func (r *olderReader) identity() (name, version string) {
	written := r.need(r.root, "name")
	if name = written; name != "" && !ValidOlderName(name) {
		// The digest keeps apart the names that differ only in what is replaced.
		plain := cmp.Or(strings.Trim(foreignToNames.ReplaceAllString(name, "-"), "._-"), "pack")
		name = fmt.Sprintf("%.100s-%.8s", plain, digest.Of([]byte(written)))
		r.tell(r.root.get("name").line, "the name %.80q cannot be part of an ID, so the pack is called %s", written, name)
	}
	given := r.take(r.root, "version")
	if ValidOlderVersion(given.word()) {
		return name, given.word()
	}
	r.Unversioned = true
	r.tell(cmp.Or(given, r.root).line, "%.80q is not a version, so the pack's is %s- and the start of its archive's digest", given.word(), NoVersion)
	return name, NoVersion
}

// manifest needs the pack's files, since Ambari 2 went by the directories that it found.
func (r *olderReader) manifest(p *Pack) Manifest {
	m := Manifest{Description: r.take(r.root, "description").word()}
	m.Name, m.Version = r.identity()
	if kind := r.take(r.root, "type"); kind.word() != "full-release" {
		r.tell(cmp.Or(kind, r.root).line, "the type %.80q is read as full-release", kind.word())
	}
	if prerequisites := r.take(r.root, "prerequisites"); prerequisites != nil && len(prerequisites.members) > 0 {
		r.tell(prerequisites.line, "the prerequisites are not checked, since they are about older versions of Ambari and its stacks")
	}
	r.hooks(r.take(r.root, "hooks"))
	m.Artifacts = r.artifacts(p)
	r.tellOfKeys()
	return m
}

func (r *olderReader) hooks(hooks *value) {
	for _, written := range hooks.items() {
		hook := Hook{Name: written.get("name").word(), Type: written.get("type").word(), Script: written.get("script").word()}
		r.Hooks = append(r.Hooks, hook)
		r.tell(written.line, "the hook %.80s (%.200s) is never run: %s; read it, and do by hand what is still needed", hook.Name, hook.Script, WhyHooksNeverRun)
	}
}

// tellOfKeys names the keys that were respelt, and those that were passed over in an object of which others were taken.
func (r *olderReader) tellOfKeys() {
	var ignored []string
	line := 0
	var visit func(v *value)
	visit = func(v *value) {
		read := v.isObject() && slices.ContainsFunc(v.members, func(member *value) bool { return r.taken[member] })
		for _, member := range v.members {
			if read && !r.taken[member] {
				ignored, line = append(ignored, member.path()), cmp.Or(line, member.line)
			} else {
				visit(member)
			}
		}
	}
	if visit(r.root); len(ignored) > 0 {
		r.tell(line, "these keys are ignored: %s", listSome(ignored))
	}
	if slices.Sort(r.respelt); len(r.respelt) > 0 {
		r.tell(0, "these keys are read with underscores for their hyphens: %s", listSome(slices.Compact(r.respelt)))
	}
}

// listSome names the first few, and counts the rest.
func listSome(names []string) string {
	const most = 5
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, fmt.Sprintf("%.200s", name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}

// result bounds the notes, which a manifest can multiply.
func (r *olderReader) result() *Older {
	if more := len(r.Notes) - mostMistakes; more > 0 {
		r.Notes = r.Notes[:mostMistakes]
		r.tell(0, "there are %d more notes like these", more)
	}
	return &r.Older
}
