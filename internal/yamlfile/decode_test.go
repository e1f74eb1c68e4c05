package yamlfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/yamlfile"
)

type file struct {
	Name   string            `yaml:"name"`
	Count  *int              `yaml:"count"`
	Open   bool              `yaml:"open"`
	Items  []string          `yaml:"items"`
	Values map[string]string `yaml:"values"`
	Parts  []file            `yaml:"parts"`
}

func decode(text string) (file, error) {
	var decoded file
	err := yamlfile.Decode([]byte(text), &decoded).Err()
	return decoded, err
}

func inUTF16(text string, bigEndian bool) string {
	var content []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		if bigEndian {
			content = append(content, byte(unit>>8), byte(unit))
		} else {
			content = append(content, byte(unit), byte(unit>>8))
		}
	}
	return string(content)
}

const clean = `name: café😀
count: 3
open: true
items:
  - a
  - b
values:
  version: 3.10
  text: two words
`

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	want := file{
		Name: "café😀", Count: new(3), Open: true, Items: []string{"a", "b"},
		Values: map[string]string{"version": "3.10", "text": "two words"},
	}
	with := func(old, replacement string) string { return strings.ReplaceAll(clean, old, replacement) }
	for name, text := range map[string]string{
		"clean":                clean,
		"BOM":                  "\ufeff" + clean,
		"UTF-16 LE":            inUTF16(with("\n", "\r\n"), false),
		"UTF-16 BE":            inUTF16(clean, true),
		"CRLF":                 with("\n", "\r\n"),
		"CR":                   with("\n", "\r"),
		"Ctrl-Z":               clean + "\x1a",
		"no final newline":     strings.TrimSpace(clean),
		"trailing spaces":      with("\n", "  \n"),
		"trailing tabs":        with("\n", "\t\n"),
		"tabs after colons":    with(": ", ":\t"),
		"space before colons":  with(":", " :"),
		"lines of only a tab":  with("\n", "\n\t\n"),
		"comments":             with("\n", " # it's: [so\n# more\n"),
		"comments after a tab": with("\n", "\t# one\n\t# two\n"),
		"Latin-1 comment":      "# caf\xe9\n" + clean,
		"document markers":     "---\n" + clean + "...\n",
		"stray markers":        "---\n# title\n---\n" + clean + "---\n",
		"version directive":    "%YAML 1.2\n---\n" + clean,
		"all indented":         "  " + with("\n", "\n  "),
		"lists not indented":   with("  - ", "- "),
		"quoted number":        with("3\n", "\"3\"\n"),
		"capital True":         with("true", "True"),
		"standard tag":         with("3.10", "!!str 3.10"),
		"folded text":          with("two words", ">-\n    two\n    words"),
		"merges":               with("  version: 3.10", "  <<: [&v {version: 3.10}, {version: 9, text: lost}, *v]"),
		"JSON": "{\n\t\"name\": \"caf\\u00e9\\ud83d\\ude00\",\n\t\"count\":3,\"open\":true,\"items\":[\"a\",\"b\"]," +
			"\"parts\":null,\"values\":{\"version\":3.10,\"text\":\"two words\"}\n}",
	} {
		got, err := decode(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestScalarsKeepTheirSpelling(t *testing.T) {
	for _, text := range strings.Fields(`3.10 0755 0o17 1e3 0x1F 1_000 +1 -0 .5 1. .inf .NaN no Off y TRUE null Null ~ =
		2024-01-01 2024-01-01T10:00:00Z 12:30 99999999999999999999999 a#b a<< ...x -Xmx1g http://a:1/b`) {
		for _, form := range []string{"values:\n  %[1]s: %[1]s\nitems:\n- %[1]s", "{values: {%[1]s: %[1]s}, items: [%[1]s]}"} {
			got, err := decode(fmt.Sprintf(form, text))
			if diff := cmp.Diff(file{Values: map[string]string{text: text}, Items: []string{text}}, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", fmt.Sprintf(form, text), err, diff)
			}
		}
	}
}

func TestTextOverSeveralLinesOrWithTabs(t *testing.T) {
	for text, want := range map[string]string{
		"name: -Da=1\t-Db=2":                   "-Da=1\t-Db=2",
		"name: -Da=1\n  -Db=2 # why\n":         "-Da=1 -Db=2",
		"name: -Da=1\n  -Db=2\n    \nitems: a": "-Da=1 -Db=2",
		"name: |-\n  a \n  \t# b \n":           "a \n\t# b ",
		"name: |\r\n  a\r\n  b\r\n":            "a\nb\n",
		`{"name": "\\ud83d\/\ud83d\ude00"}`:    `\ud83d/😀`,
	} {
		if got, err := decode(text); err != nil || got.Name != want {
			t.Errorf("%q reads as %q, %v; want %q", text, got.Name, err, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	const syntax = "this is not valid YAML: "
	for _, c := range []struct{ text, want string }{
		{"", "the file is empty"},
		{"# only this\n---\n", "the file is empty"},
		{"- a", "line 1: the file must be a mapping"},
		{"name: a\n---\n---\nname: b", "line 4: a second YAML document"},
		{"name: a\nname: b", `line 2: "name" is given twice; the first is on line 1`},
		{"\nnamr: a", `line 2: unknown key "namr"; did you mean "name"?`},
		{"prats:\n- count: x", "line 1: unknown key \"prats\"\nline 2: \"count\" must be a whole number, not \"x\""},
		{"value: x", `line 1: unknown key "value"; did you mean "values"?`},
		{"count: 3.0\nopen: yes\nitems: {a: b}\nvalues: [a]",
			"line 1: \"count\" must be a whole\nline 2: \"open\" must be true or false\nline 3: \"items\" must be a list\nline 4: \"values\" must be a mapping"},
		{"items:\n- a\n- [b]", `line 3: an item of "items" must be a single value`},
		{"name: {{ cluster }}", "line 1: \"name\" must be a single value; put quotes"},
		{"values: {list: a,b}", `line 1: "b" has no value`},
		{"values: {a:1}", `line 1: "a:1" has no value`},
		{"{count:1}", `line 1: put a space after the colon in "count:1"`},
		{"name: !secret", "line 1: YAML reads !secret as a tag"},
		{"name: ! a", "line 1: YAML reads ! as a tag"},
		{"name: &secret", "line 1: YAML reads &secret as an anchor"},
		{"values: &v {<<: *v}", "line 1: "},
		{"values: {<<: a}", "line 1: << must name another mapping"},
		{"\nname: 'a #caf\xe9'", "line 2: this line is not UTF-8 text"},
		{inUTF16(clean, false)[2:], "line 1: this line is not UTF-8 text"},
		{"values:\n\u00a0\u00a0a: b", "line 2: this line has a no-break space"},
		{"name:\u00a0a\ncount: 1", "line 1: this line has a no-break space"},
		{"```yaml\nname: a\n```", "line 1: " + syntax + "delete the lines of backticks"},
		{"\n# a\u2028name: b", "line 2: this line holds the invisible character U+2028"},
		{"values:\n  \u200ba: b", "line 2: this line holds the invisible character U+200B"},
		{"name: a\nitems: [*.example]", "line 2: " + syntax + "put quotes around a value that starts with *"},
		{"name: a\nitems: *none", "line 2: " + syntax + "put quotes around a value that starts with *"},
		{"name: a\nvalues:\n\ta: b", "line 3: " + syntax + "indent with spaces"},
		{"parts:\n- name: a\n- {name: w[1-2]}", "line 3: " + syntax + "put quotes around a name with a range"},
		{"open: true\nname: \"a\ncount: 1\nitems: b\n", "line 2: " + syntax + "a quote is never closed"},
		{"open: true\nitems: [a\ncount: 1\nname: b\n", "line 2: " + syntax + "a bracket is not closed"},
		{"parts:\n  - {name: a\n  - {name: b}\n", "line 2: " + syntax + "a bracket is not closed"},
		{"values:\n  a: 1\n  b: 2\n c: 3\n", "line 4: " + syntax + "this line is not indented like"},
		{"values:\n  a: 1\n    b: 2\n", "line 3: " + syntax + "no key can start here"},
		{"name: a\ncount:1\nopen: true", "line 2: " + syntax + "put a space after the colon"},
		{"values:\n  a: 1\n  b=2\n  c: 3", "line 3: " + syntax + "write `key: value`"},
		{"open: true\nname: a: b", "line 2: " + syntax + "put quotes around a value that holds a colon"},
		{"name: a\n<<<<<<< HEAD\ncount: 1", "line 2: " + syntax + "the file holds an unresolved merge conflict"},
	} {
		_, err := decode(c.text)
		got, want := strings.Split(fmt.Sprint(err), "\n"), strings.Split(c.want, "\n")
		if !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestAliasesCannotMultiplyWithoutEnd(t *testing.T) {
	text := "parts:\n- values: &v0 {a: b}\n"
	for i := range 40 {
		text += fmt.Sprintf("- values: &v%d {<<: [*v%d, *v%[2]d]}\n", i+1, i)
	}
	document := yamlfile.Decode([]byte(text), &file{})
	if err := document.Err(); document.Parsed() || !strings.Contains(fmt.Sprint(err), "expands to more than") {
		t.Errorf("got %v", err)
	}
}

func TestAFileMayExpandUpToItsLimits(t *testing.T) {
	// The file's mapping, its key and the outer list are three values, and each part is 1,000.
	values := "parts:\n- &part {items: [" + strings.Repeat("a,", 997) + "]}\n" + strings.Repeat("- *part\n", 998)
	// The key has five bytes.
	bytes := "items: [&text " + strings.Repeat("x", 64<<10) + strings.Repeat(", *text", 1023-1) + ", "
	for message, text := range map[string]func(extra int) string{
		"more than 1000000 values": func(extra int) string { return values + "- {items: [" + strings.Repeat("a,", 994+extra) + "]}" },
		"more than 64 MiB":         func(extra int) string { return bytes + strings.Repeat("x", 64<<10-5+extra) + "]" },
	} {
		if _, err := decode(text(0)); err != nil {
			t.Error(err)
		}
		if _, err := decode(text(1)); !strings.Contains(fmt.Sprint(err), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestLaterChecksNameLinesAndStayQuietAboutRejectedValues(t *testing.T) {
	document := yamlfile.Decode([]byte("count: x\nparts:\n  - name: a\n  - 7\n"), &file{})
	document.At("count").Missing()
	document.At("parts", 1, "name").Missing()
	document.At("parts", 0, "items").Missing()
	document.At("name").Missing()
	want := yamlfile.Problems{
		{Message: `"name" is missing`},
		{Line: 1, Message: `"count" must be a whole number, not "x"`},
		{Line: 3, Message: `"items" is missing`},
		{Line: 4, Message: "an item of \"parts\" must be a mapping of `key: value` pairs, not \"7\""},
	}
	if diff := cmp.Diff(error(want), document.Err()); diff != "" {
		t.Error(diff)
	}
}
