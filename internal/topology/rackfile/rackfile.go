// Package rackfile reads the files in which operators keep their racks. It tells their
// formats apart by content, and runs none of them.
package rackfile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/yamlfile"
)

// The formats that Read knows.
const (
	FormatColumns  = "columns"
	FormatAmbari   = "ambari"
	FormatAnsible  = "ansible"
	FormatCloudera = "cloudera"
	FormatPython   = "python"
	FormatExported = "script"
)

// RowsFollow is the line of an exported script after which its table stands.
const RowsFollow = "# The rack table, which `howdah racks` can read back"

// NumberPrefix is what HDP's script puts before the number of a rack.
const NumberPrefix = "/default/rack_"

// File is a topology file that has been read.
type File struct {
	Format string
	Table  topology.Table
	// Notes say what was assumed or passed over.
	Notes []string
}

// Options settle what a file leaves open.
type Options struct {
	// RackPrefix goes before each rack that has no first slash.
	RackPrefix string
}

// line has a number, and is not blank.
type line struct {
	number int
	text   string
}

// row puts hosts in a rack.
type row struct {
	line  int
	rack  string
	hosts []string
}

type reader struct {
	File
	rows     []row
	problems yamlfile.Problems
}

var (
	// plainly drops what editors and web pages add unseen.
	plainly      = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\ufeff", "", "\u200b", "", "\x1a", "")
	xmlStart     = regexp.MustCompile(`^\s*<`)
	dictStart    = regexp.MustCompile(`\{\s*([uUbBrR]?["']|\})|=\s*dict\(`)
	shellStart   = regexp.MustCompile(`^\s*#!.*\b(ba|da|k|z)?sh\b`)
	pythonStart  = regexp.MustCompile(`^\s*#!.*python`)
	sectionTitle = regexp.MustCompile(`^\[\s*([^\[\]]*?)\s*\](\s*[#;,].*)?$`)
	digits       = regexp.MustCompile(`^\d+$`)
)

// Read returns all of a file's mistakes as yamlfile.Problems.
func Read(content []byte, options Options) (File, error) {
	r := &reader{}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if text := plainly.Replace(strings.ToValidUTF8(string(decoded), "\ufffd")); err != nil || strings.ContainsRune(text, 0) {
		r.fail(0, "this is not a text file; save it as UTF-8, and a spreadsheet as CSV")
	} else {
		r.read(text)
	}
	r.build(options)
	if len(r.problems) > 0 {
		slices.SortStableFunc(r.problems, func(a, b yamlfile.Problem) int { return cmp.Compare(a.Line, b.Line) })
		return File{}, slices.Compact(r.problems)
	}
	return r.File, nil
}

func (r *reader) read(text string) {
	lines := split(text)
	if at := slices.IndexFunc(lines, func(l line) bool { return l.text == RowsFollow }); at >= 0 {
		r.Format = FormatExported
		r.readTable(uncommented(lines[at:]))
		return
	}
	lines = uncommented(revealHeader(lines))
	var code strings.Builder
	for _, l := range lines {
		code.WriteString(withoutComment(l.text) + "\n")
	}
	switch sections := slices.ContainsFunc(lines, isSection); {
	case xmlStart.MatchString(code.String()):
		r.readXML(text)
	case shellStart.MatchString(text):
		r.fail(1, "this is a script, which is never run unasked; name the data file that it reads, or have `howdah racks import --script` ask it about each host")
	case pythonStart.MatchString(text) || dictStart.MatchString(code.String()) && (!sections || !isSection(lines[0])):
		r.readPython(text)
	case sections:
		r.readSections(lines)
	default:
		r.Format = FormatColumns
		r.readTable(lines)
	}
}

func split(text string) (lines []line) {
	for i, one := range strings.Split(text, "\n") {
		// A first cell can be empty, so tabs stay.
		if strings.Trim(one, " \t,;|\"") != "" && !strings.HasPrefix(one, "```") {
			lines = append(lines, line{i + 1, strings.Trim(one, " ")})
		}
	}
	return lines
}

func uncommented(lines []line) []line {
	return slices.DeleteFunc(lines, func(l line) bool { return strings.HasPrefix(strings.TrimLeft(l.text, " \t\""), "#") })
}

var trailingComment = regexp.MustCompile(`(^|[\s,;])#.*`)

func withoutComment(text string) string {
	if strings.Contains(text, "#") {
		text = trailingComment.ReplaceAllString(text, "")
	}
	return strings.TrimSpace(text)
}

func (r *reader) add(line int, rack string, hosts ...string) {
	r.rows = append(r.rows, row{line, strings.TrimSpace(rack), hosts})
}

func (r *reader) fail(line int, format string, args ...any) {
	r.problems = append(r.problems, yamlfile.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
}

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *reader) build(options Options) {
	prefix := options.RackPrefix
	if prefix == "" && r.Format == FormatColumns && len(r.rows) > 0 && !slices.ContainsFunc(r.rows, func(one row) bool { return !digits.MatchString(one.rack) }) {
		prefix = NumberPrefix
		r.note("the racks are bare numbers, so %s is read as %s%[1]s, as HDP's script would; --rack-prefix chooses otherwise", r.rows[0].rack, prefix)
	}
	builder := topology.Builder{Report: func(line int, message string) { r.fail(line, "%s", message) }}
	for _, one := range r.rows {
		if one.rack == "" {
			r.fail(one.line, "%.80s has no rack", strings.Join(one.hosts, " "))
			continue
		}
		builder.Add(one.line, prefixed(prefix, one.rack), one.hosts...)
	}
	if r.Table = builder.Table(); len(r.Table) == 0 && len(r.problems) == 0 {
		r.fail(0, "the file gives no host a rack")
	}
	r.noteLookalikes()
}

// prefixed makes /rack01 of /rack and 01, but /dc1/r1 of /dc1 and r1.
func prefixed(prefix, rack string) string {
	switch {
	case prefix == "" || strings.HasPrefix(rack, "/"):
		return rack
	case runsTogether.MatchString(prefix + " " + rack):
		return prefix + "/" + rack
	}
	return prefix + rack
}

var (
	runsTogether = regexp.MustCompile(`\d \w|[A-Za-z] [A-Za-z]`)
	leadingZeros = regexp.MustCompile(`(\D)0+(\d)`)
)

func (r *reader) noteLookalikes() {
	first := map[string]string{}
	for _, rack := range slices.Compact(slices.Sorted(maps.Values(r.Table))) {
		plain := leadingZeros.ReplaceAllString(strings.ToLower(rack), "$1$2")
		if other, seen := first[plain]; seen {
			r.note("%s and %s look alike, but are two racks to Hadoop", other, rack)
		}
		first[plain] = rack
	}
}
