package ambari

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/blueprint"
)

// laidOut is JSON as Ambari prints it, which shell scripts read line by line: one value
// on each, a space before each colon, and href first.
type laidOut []byte

func layOut(body any) (laidOut, error) {
	content, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	document, err := blueprint.DecodeJSON(content)
	if err != nil {
		return nil, err
	}
	p := &printer{}
	p.scalars = json.NewEncoder(p)
	p.scalars.SetEscapeHTML(false)
	p.value(document, 0)
	return append(p.Bytes(), '\n'), nil
}

type printer struct {
	bytes.Buffer
	scalars *json.Encoder
}

func (p *printer) value(value any, depth int) {
	switch value := value.(type) {
	case []any:
		p.block("[", "]", len(value), depth, func(i int) { p.value(value[i], depth+1) })
	case map[string]any:
		keys := sortedKeys(value)
		if at := slices.Index(keys, "href"); at > 0 {
			keys = slices.Insert(slices.Delete(keys, at, at+1), 0, "href")
		}
		p.block("{", "}", len(keys), depth, func(i int) {
			p.value(keys[i], 0)
			p.WriteString(" : ")
			p.value(value[keys[i]], depth+1)
		})
	default:
		_ = p.scalars.Encode(value) // it came from JSON, and goes to memory
		p.Truncate(p.Len() - len("\n"))
	}
}

func (p *printer) block(opening, closing string, size, depth int, item func(int)) {
	if size == 0 {
		p.WriteString(opening + " " + closing)
		return
	}
	for i := range size {
		p.WriteString(opening + "\n" + strings.Repeat("  ", depth+1))
		item(i)
		opening = ","
	}
	p.WriteString("\n" + strings.Repeat("  ", depth) + closing)
}
