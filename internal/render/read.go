package render

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

// readEdited takes a file that a person has edited. It refuses what it would otherwise drop.
func readEdited(file pack.File, content string) (entries, error) {
	if file.Format == pack.FormatXML {
		return readEditedXML(content, file.Include)
	}
	return readProperties(content)
}

type xmlFile struct {
	Properties []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
		Final bool   `xml:"final"`
	} `xml:"property"`
}

func readXML(content string) (entries, error) {
	var file xmlFile
	if err := xml.Unmarshal([]byte(content), &file); err != nil {
		return nil, err
	}
	all := entries{}
	for _, property := range file.Properties {
		all[strings.TrimSpace(property.Name)] = entry{value: secret.Unescape(property.Value, secret.XML), final: property.Final}
	}
	return all, nil
}

// xmlParents gives the element in which each one belongs.
var xmlParents = map[string]string{
	"configuration": "", "property": "configuration",
	"name": "property", "value": "property", "final": "property", "description": "property",
}

func readEditedXML(content string, includes []string) (entries, error) {
	decoder, open, roots := xml.NewDecoder(strings.NewReader(content)), []string{""}, 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch element := token.(type) {
		case xml.StartElement:
			name := element.Name.Local
			if len(open) == 2 && len(includes) > 0 && isInclude(element, includes[0]) {
				includes = includes[1:]
			} else if parent, known := xmlParents[name]; !known || parent != open[len(open)-1] {
				line, _ := decoder.InputPos()
				return nil, fmt.Errorf("its line %d has a <%s>, for which config values have no place", line, name)
			}
			if len(open) == 1 {
				roots++
			}
			open = append(open, name)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
	if roots != 1 {
		return nil, fmt.Errorf("it needs one <configuration>, and has %d", roots)
	}
	if len(includes) > 0 {
		return nil, fmt.Errorf("its include of %s was removed, and the pack sets it", includes[0])
	}
	all, err := readXML(content)
	if _, nameless := all[""]; nameless {
		return nil, errors.New("it has a <property> without a <name>")
	}
	return all, err
}

func isInclude(element xml.StartElement, name string) bool {
	return element.Name == xml.Name{Space: xincludeNamespace, Local: "include"} &&
		slices.Contains(element.Attr, xml.Attr{Name: xml.Name{Local: "href"}, Value: name})
}

// surrogates matches the two escapes of one character, and steps over an escaped backslash.
var surrogates = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

func readProperties(content string) (entries, error) {
	// The library would decode each half on its own.
	content = surrogates.ReplaceAllStringFunc(content, func(pair string) string {
		if pair == `\\` {
			return pair
		}
		high, _ := strconv.ParseInt(pair[2:6], 16, 32) // the pattern has checked the digits
		low, _ := strconv.ParseInt(pair[8:], 16, 32)
		return string(utf16.DecodeRune(rune(high), rune(low)))
	})
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	// It would also end a continued line between its \r and \n, and miss a last key that has no value.
	file, err := loader.LoadBytes([]byte(strings.ReplaceAll(content, "\r\n", "\n") + "\n"))
	if err != nil {
		return nil, err
	}
	all := entries{}
	for key, value := range file.Map() {
		all[key] = entry{value: secret.Unescape(value, secret.Properties)}
	}
	return all, nil
}
