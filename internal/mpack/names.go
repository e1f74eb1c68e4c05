package mpack

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"howdah.dev/howdah/internal/digest"
)

const longestPath = 1024 // characters

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,127}$`)
	versionPattern = regexp.MustCompile(`^(0|[1-9][0-9]{0,9})(\.(0|[1-9][0-9]{0,9})){0,4}$`)

	olderNamePattern    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
	olderVersionPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$`)
)

// form is a rule for a piece of text, and the words that explain it.
type form struct {
	valid func(string) bool
	words string
}

var (
	nameForm    = form{ValidName, "a name: a letter, then up to 127 letters, digits, hyphens and underscores"}
	versionForm = form{ValidVersion, "a version such as 1.0.2: one to five numbers of up to ten digits, with no leading zero and no suffix"}
	pathForm    = form{ValidPath, `a relative path of up to 1024 characters, with no backslash, colon or control character and no empty, "." or ".." part`}
	// A bundle can list older packs. Its names and versions must be its members' own, which have been checked.
	listedNameForm    = form{ValidOlderName, nameForm.words}
	listedVersionForm = form{ValidOlderVersion, versionForm.words}
	digestForm        = form{digest.Valid, "a SHA-256 digest: 64 lower-case hex digits"}
)

// ValidName reports whether text can name a pack, an artifact, a stack or a service.
func ValidName(text string) bool { return namePattern.MatchString(text) }

// ValidVersion reports whether text is one to five numbers with dots between them.
func ValidVersion(text string) bool { return versionPattern.MatchString(text) }

// ValidOlderName is ValidName for a pack from before Ambari 3.1, whose names can have dots.
func ValidOlderName(text string) bool { return olderNamePattern.MatchString(text) }

// ValidOlderVersion is ValidVersion for a pack from before Ambari 3.1. It admits 1.10.3-10
// and 1.0-SNAPSHOT, but not a placeholder such as ${project.version} or VERSION.
func ValidOlderVersion(text string) bool {
	return olderVersionPattern.MatchString(text) && strings.ContainsAny(text, "0123456789")
}

// ValidPath reports whether text can name a file in a pack. Such a path stays
// inside the directory that it is joined to.
func ValidPath(text string) bool {
	forbidden := func(r rune) bool { return r == '\\' || r == ':' || unicode.IsControl(r) }
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > longestPath || strings.ContainsFunc(text, forbidden) {
		return false
	}
	for part := range strings.SplitSeq(text, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	return true
}

// CompareVersions orders versions by number, part by part, so 1.0 ranks equal to
// 1.0.0. It orders any other text too: 1.10.3 < 1.10.3-9 < 1.10.3-10 < 1.10.4.
func CompareVersions(a, b string) int {
	for a != "" || b != "" {
		var partA, partB string
		partA, a, _ = strings.Cut(a, ".")
		partB, b, _ = strings.Cut(b, ".")
		for partA != "" || partB != "" {
			var numberA, numberB, textA, textB string
			numberA, textA, partA = cutNumberAndText(partA)
			numberB, textB, partB = cutNumberAndText(partB)
			order := cmp.Or(cmp.Compare(len(numberA), len(numberB)), cmp.Compare(numberA, numberB), cmp.Compare(textA, textB))
			if order != 0 {
				return order
			}
		}
	}
	return 0
}

// cutNumberAndText takes the leading digits, less their leading zeros, and what follows up to the next digit.
func cutNumberAndText(part string) (number, text, rest string) {
	const digits = "0123456789"
	text = strings.TrimLeft(part, digits)
	number = strings.TrimLeft(part[:len(part)-len(text)], "0")
	if next := strings.IndexAny(text, digits); next >= 0 {
		return number, text[:next], text[next:]
	}
	return number, text, ""
}

// SplitID takes a release's ID, NAME/VERSION, apart. It can be an older pack's.
func SplitID(id string) (name, version string, ok bool) {
	name, version, _ = strings.Cut(id, "/")
	if !ValidOlderName(name) || !ValidOlderVersion(version) {
		return "", "", false
	}
	return name, version, true
}

// ParseStack reads NAME/VERSION.
func ParseStack(text string) (Stack, bool) {
	name, version, ok := SplitID(text)
	return Stack{Name: name, Version: version}, ok
}

// Meets reports whether s is the stack that minimum names, at that version or a later one.
func (s Stack) Meets(minimum Stack) bool {
	return s.Name == minimum.Name && CompareVersions(s.Version, minimum.Version) >= 0
}

// Matches reports whether a release of the pack that d names will do. A single
// version is compared as text, so 1.0 does not match 1.0.0.
func (d Dependency) Matches(version, digest string) bool {
	return (d.Digest == "" || d.Digest == digest) &&
		(d.Version == "" || d.Version == version) &&
		(d.MinVersion == "" || CompareVersions(version, d.MinVersion) >= 0) &&
		(d.MaxVersion == "" || CompareVersions(version, d.MaxVersion) <= 0)
}

// String describes the dependency in words, such as "base 1.0 or newer".
func (d Dependency) String() string {
	text := d.Name
	switch {
	case d.Version != "":
		text += " " + d.Version
	case d.MinVersion != "" && d.MaxVersion != "":
		text += " " + d.MinVersion + " to " + d.MaxVersion
	case d.MinVersion != "":
		text += " " + d.MinVersion + " or newer"
	case d.MaxVersion != "":
		text += " " + d.MaxVersion + " or older"
	}
	if d.Digest != "" {
		text += " with the digest " + d.Digest
	}
	return text
}

// beneath returns the rest of a path that lies inside dir.
func beneath(dir, file string) (rest string, ok bool) {
	if len(file) <= len(dir) || file[len(dir)] != '/' || file[:len(dir)] != dir {
		return "", false
	}
	return file[len(dir)+1:], true
}
