package console

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const quoted = `("(?:[^"\\]|\\.)*")`

var (
	inTemplates = regexp.MustCompile(`[^\w.$](?:t|n \S+ ` + quoted + `) ` + quoted)
	inSource    = regexp.MustCompile(`(?:\.t|phrase)\(` + quoted)
	verbs       = regexp.MustCompile(`%(?:\[\d\]|\.1)?([a-z])`)
)

func englishTexts(t *testing.T) map[string]bool {
	texts := map[string]bool{}
	for _, text := range slices.Concat(slices.Collect(maps.Values(phaseMeanings)), slices.Collect(maps.Values(notices))) {
		texts[string(text)] = true
	}
	for _, label := range labels {
		texts[string(label.Text)] = true
	}
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		pattern := map[string]*regexp.Regexp{".html": inTemplates, ".go": inSource}[filepath.Ext(name)]
		if pattern == nil || strings.HasSuffix(name, "_test.go") {
			return err
		}
		content, err := os.ReadFile(name)
		for _, found := range pattern.FindAllStringSubmatch(string(content), -1) {
			text, _ := strconv.Unquote(found[len(found)-1])
			texts[text] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestEveryTextIsTranslatedAndEveryTranslationUsed(t *testing.T) {
	texts := englishTexts(t)
	for text := range texts {
		var args []any
		for _, verb := range verbs.FindAllStringSubmatch(text, -1) {
			args = append(args, map[string]any{"d": 7, "f": 7.0, "s": "x", "q": "x", "v": "x"}[verb[1]])
		}
		if translated := chineseTexts()[text]; translated == "" {
			t.Errorf("zh-Hans.json lacks %q", text)
		} else if filled := (words{chinese}).t(phrase(text), args...); strings.Contains(filled, "%!") || len(verbs.FindAllString(translated, -1)) != len(args) {
			t.Errorf("%q does not take the values of %q", translated, text)
		}
	}
	for text := range chineseTexts() {
		if !texts[text] {
			t.Errorf("nothing says %q", text)
		}
	}
}

func TestTheLanguageIsTheFirstThatIsKnown(t *testing.T) {
	for _, c := range []struct{ chosen, accepted, want string }{
		{"", "", english}, {"", "de, zh-TW;q=0.8, en;q=0.5", chinese}, {"", "zh;q=0.1, en-US", english}, {"", "fr", english},
		{"", ";;;", english}, {english, "zh-CN", english}, {chinese, "en", chinese},
	} {
		if got := wordsFor(c.chosen, c.accepted).language; got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestEveryTemplateParses(t *testing.T) {
	names, _ := fs.Glob(templateFiles, "templates/*.html")
	for _, name := range names {
		if _, err := templateOf(strings.TrimSuffix(filepath.Base(name), ".html"), words{english}); err != nil {
			t.Error(err)
		}
	}
}
