package render

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

const banner = "Written by Howdah. Change the cluster file, not this one."

// usualLine is the room that most properties need in XML.
const usualLine = 128

type entry struct {
	value string
	final bool
}

type entries map[string]entry

const xincludeNamespace = "http://www.w3.org/2001/XInclude"

func write(file pack.File, all entries) []byte {
	if file.Format == pack.FormatXML {
		return writeXML(all, file.Include)
	}
	return writeProperties(all)
}

// writeXML gives each property one line, so that a diff shows a key with its value.
func writeXML(all entries, includes []string) []byte {
	var file strings.Builder
	file.Grow(usualLine * (len(all) + 2))
	element := func(name, text string) {
		for _, part := range [...]string{"<", name, ">", secret.XML.Apply(text), "</", name, ">"} {
			file.WriteString(part)
		}
	}
	root := "<configuration>"
	if len(includes) > 0 {
		root = `<configuration xmlns:xi="` + xincludeNamespace + `">`
	}
	file.WriteString(xml.Header + "<!-- " + banner + " -->\n" + root + "\n")
	for _, key := range sortedKeys(all) {
		file.WriteString("  <property>")
		element("name", key)
		element("value", all[key].value)
		if all[key].final {
			element("final", "true")
		}
		file.WriteString("</property>\n")
	}
	// Hadoop looks for these on the class path. They come last, so their keys win.
	for _, name := range includes {
		fmt.Fprintf(&file, "  <xi:include href=\"%s\"/>\n", secret.XML.Apply(name))
	}
	file.WriteString("</configuration>\n")
	return []byte(secret.Escape(file.String(), secret.XML))
}

// keyEscaper adds what a key needs to the escapes of a value, and steps over those.
var keyEscaper = strings.NewReplacer(`\\`, `\\`, `\ `, `\ `, " ", `\ `, "=", `\=`, ":", `\:`, "#", `\#`, "!", `\!`)

func writeProperties(all entries) []byte {
	var file strings.Builder
	file.WriteString("# " + banner + "\n")
	for _, key := range sortedKeys(all) {
		fmt.Fprintf(&file, "%s=%s\n", keyEscaper.Replace(secret.Properties.Apply(key)), secret.Properties.Apply(all[key].value))
	}
	return []byte(secret.Escape(file.String(), secret.Properties))
}

// sortedKeys allocates once, where slices.Sorted would at every doubling.
func sortedKeys[T any](m map[string]T) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}
