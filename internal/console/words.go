package console

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"

	"golang.org/x/text/language"
)

const (
	english = "en"
	chinese = "zh-Hans"
)

//go:embed zh-Hans.json
var chineseFile []byte

// chineseTexts are by their English. A test keeps them complete.
var chineseTexts = sync.OnceValue(func() (texts map[string]string) {
	if err := json.Unmarshal(chineseFile, &texts); err != nil {
		panic(err)
	}
	return texts
})

// words speaks one language.
type words struct{ language string }

// wordsFor takes the first of a browser's languages that is English or any Chinese, unless one was chosen.
func wordsFor(chosen, accepted string) words {
	tags, _, _ := language.ParseAcceptLanguage(chosen + "," + accepted) // a header that is wrong names none
	for _, tag := range tags {
		switch base, _ := tag.Base(); base.String() {
		case "zh":
			return words{chinese}
		case "en":
			return words{english}
		}
	}
	return words{english}
}

// phrase marks a text that is translated later.
type phrase string

func (w words) say(text phrase) string {
	if w.language == chinese {
		if translated, found := chineseTexts()[string(text)]; found {
			return translated
		}
	}
	return string(text)
}

// t translates a format, and fills it in.
func (w words) t(format phrase, args ...any) string { return fmt.Sprintf(w.say(format), args...) }

// n is t for a count. Chinese has one form.
func (w words) n(count int, one, many phrase) string {
	if count == 1 && w.language == english {
		return fmt.Sprintf(string(one), count)
	}
	return w.t(many, count)
}
