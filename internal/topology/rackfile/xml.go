package rackfile

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
)

// xmlAside is a comment, in which people put dashes that XML forbids, or the declaration of an encoding that has been undone.
var xmlAside = regexp.MustCompile(`(?s)<!--.*?-->|<\?xml.*?\?>`)

// readXML reads Cloudera's topology.map.
func (r *reader) readXML(text string) {
	r.Format = FormatCloudera
	text = xmlAside.ReplaceAllStringFunc(text, func(aside string) string { return strings.Repeat("\n", strings.Count(aside, "\n")) })
	tokens := xml.NewDecoder(strings.NewReader(text))
	for {
		number, _ := tokens.InputPos()
		token, err := tokens.Token()
		if syntax, broken := errors.AsType[*xml.SyntaxError](err); broken {
			r.fail(syntax.Line, "this is not well-formed XML: %s", syntax.Msg)
		} else if err != nil && !errors.Is(err, io.EOF) {
			r.fail(number, "cannot read the XML: %v", err)
		}
		if err != nil {
			return
		}
		if element, starts := token.(xml.StartElement); starts && strings.EqualFold(element.Name.Local, "node") {
			attributes := map[string]string{}
			for _, attribute := range element.Attr {
				attributes[strings.ToLower(attribute.Name.Local)] = attribute.Value
			}
			if attributes["name"] == "" {
				r.fail(number, `a node needs a name, as in <node name="10.0.0.11" rack="/r1"/>`)
			} else {
				r.add(number, attributes["rack"], attributes["name"])
			}
		}
	}
}
