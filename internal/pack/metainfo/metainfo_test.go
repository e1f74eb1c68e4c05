package metainfo_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

const prolog = `<?xml version="1.0" encoding="UTF-8"?>`

const services = prolog + `
<metainfo>
  <schemaVersion>2.0</schemaVersion>
  <services>
    <service>
      <name>QUEUE</name>
      <displayName>Café queue</displayName>
      <comment>Holds messages
        for later</comment>
      <version>2.1-7</version>
      <components>
        <component>
          <name>BROKER</name>
          <category>MASTER</category>
          <cardinality>1-3</cardinality>
          <versionAdvertised>true</versionAdvertised>
          <commandScript><script>scripts/broker.py</script><scriptType>PYTHON</scriptType><timeout>60</timeout></commandScript>
          <customCommands><customCommand><name>DRAIN</name><background>true</background></customCommand></customCommands>
          <dependencies><dependency><name>DISK/MOUNT</name><scope>host</scope></dependency></dependencies>
          <logs><log><name>unknown</name></log></logs>
        </component>
      </components>
      <requiredServices><service>DISK</service></requiredServices>
      <osSpecifics><osSpecific><osFamily>redhat8, ubuntu22</osFamily><packages><package><name>queue</name></package></packages></osSpecific></osSpecifics>
      <themes><theme><fileName>theme.json</fileName></theme></themes>
    </service>
    <service><name>RELAY</name><configuration-dir>relay/</configuration-dir></service>
  </services>
</metainfo>
`

const config = prolog + `
<configuration supports_final="true">
  <property require-input="true">
    <name> content </name>
    <value>
  café = {{port}} &amp; <![CDATA[<b>]]>
</value>
    <property-type>TEXT PASSWORD</property-type>
    <value-attributes><type>content</type><entries><entry><value>a</value></entry></entries></value-attributes>
  </property>
  <property><name>empty</name><value/></property>
  <property><name>unset</name></property>
</configuration>
`

const stack = prolog + `
<metainfo>
  <versions><active>true</active></versions>
  <extends>1.0</extends>
  <prerequisites><min-stack-versions>
    <stack><name>BASE</name><version>2.0</version></stack>
  </min-stack-versions></prerequisites>
</metainfo>
`

var (
	wantServices = []metainfo.Service{{
		Name: "QUEUE", Line: 5, DisplayName: "Café queue", Comment: "Holds messages for later", Version: "2.1-7",
		Requires: []string{"DISK"}, ConfigDir: "configuration",
		Components: []metainfo.Component{{
			Name: "BROKER", Line: 12, Category: "MASTER", Cardinality: "1-3", VersionAdvertised: new(true),
			Script:       metainfo.Script{Path: "scripts/broker.py", Line: 17, Type: "PYTHON", TimeoutSeconds: 60},
			Commands:     []metainfo.Command{{Name: "DRAIN", Background: new(true)}},
			Dependencies: []metainfo.Dependency{{Name: "DISK/MOUNT", Scope: "host"}},
		}},
		Packages:  []metainfo.Package{{Name: "queue", Families: "redhat8,ubuntu22"}},
		Resources: []metainfo.Reference{{Path: "themes/theme.json", Line: 25}},
	}, {Name: "RELAY", Line: 27, ConfigDir: "relay"}}

	wantConfig = metainfo.Config{SupportsFinal: new(true), Properties: []metainfo.Property{
		{
			Name: "content", Value: new("\n  café = {{port}} & <b>\n"), RequiresInput: new(true),
			Types: []string{"TEXT", "PASSWORD"}, Attributes: map[string]string{"type": "content"}, Choices: []string{"a"},
		},
		{Name: "empty", Value: new("")},
		{Name: "unset"},
	}}

	wantStack = metainfo.Stack{Active: new(true), Extends: "1.0", ExtendsLine: 4, MinimumStacks: []mpack.Stack{{Name: "BASE", Version: "2.0"}}}
)

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	encode := func(declared string, in encoding.Encoding) func(string) string {
		return func(text string) string {
			encoded, err := in.NewEncoder().String(strings.Replace(text, "UTF-8", declared, 1))
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"as it is":                     replace(),
		"no prolog":                    replace(prolog, ""),
		"BOM":                          replace(prolog, "\ufeff"+prolog),
		"CRLF":                         replace("\n", "\r\n"),
		"CR":                           replace("\n", "\r"),
		"comment before the prolog":    replace(prolog, "<!-- © us --> "+prolog),
		"stylesheet and DOCTYPE":       replace(prolog, prolog+`<?xml-stylesheet href="a.xsl"?><!DOCTYPE a SYSTEM "a.dtd">`),
		"namespace":                    replace("<metainfo>", `<metainfo xmlns="urn:example">`),
		"space and case in values":     replace(">true<", "> True <", ">MASTER<", ">\tmaster <", ">1-3<", "> 1-3 <", ">QUEUE<", "> QUEUE <"),
		"ISO-8859-1":                   encode("ISO-8859-1", charmap.ISO8859_1),
		"windows-1252":                 encode("windows-1252", charmap.Windows1252),
		"UTF-16":                       encode("UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 that declares UTF-8":   encode("UTF-8", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-8 that declares UTF-16":   encode("utf-16", unicode.UTF8),
		"BOM that declares ISO-8859-1": encode("ISO-8859-1", unicode.UTF8BOM),
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, metainfo.ReadServices, save(services), wantServices)
			expect(t, metainfo.ReadConfig, save(config), wantConfig)
			expect(t, metainfo.ReadStack, save(stack), wantStack)
		})
	}
}

func expect[T any](t *testing.T, read func([]byte) (T, metainfo.Findings), text string, want T) {
	t.Helper()
	got, findings := read([]byte(text))
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()) + cmp.Diff(metainfo.Findings{}, findings); diff != "" {
		t.Error(diff)
	}
}

func findingsOf(sample, text string) (findings metainfo.Findings) {
	switch sample {
	case services:
		_, findings = metainfo.ReadServices([]byte(text))
	case config:
		_, findings = metainfo.ReadConfig([]byte(text))
	default:
		_, findings = metainfo.ReadStack([]byte(text))
	}
	return findings
}

func TestEachMistakeIsReportedOnceOnItsLine(t *testing.T) {
	for _, c := range []struct{ sample, old, replacement, want string }{
		{services, "</displayName>", "</displayname>", "not well-formed XML: element <displayName> closed by </displayname>"},
		{services, "Café", "R & D", "write & as &amp;"},
		{services, "Café", "Caf\xe9", "save the file as UTF-8"},
		{services, "<?", "<\x00?\x00", "UTF-16 without a byte order mark"},
		{services, "UTF-8", "EBCDIC-9", "the encoding is unknown"},
		{services, services, "", "the file has no <metainfo>"},
		{services, services, "<metainfo/>", "needs a <service>"},
		{services, services, strings.Repeat("<a>", 101), "nested more than 100 deep"},
		{services, services, "<configuration/>", "must be <metainfo>, not <configuration>"},
		{services, "</metainfo>", "</metainfo><metainfo/>", "comes after the end"},
		{services, "<metainfo>", "oops<metainfo>", "text outside <metainfo>"},
		{services, "<name>RELAY</name>", "", "<service> needs a <name>"},
		{services, "RELAY", "queue", "the service queue is declared already, on line 5"},
		{services, "BROKER", "A BROKER", `"A BROKER" is not a name`},
		{services, "MASTER", "BOSS", `<category> must be MASTER, SLAVE or CLIENT, not "BOSS"`},
		{services, "1-3", "3-1", "<cardinality> must be"},
		{services, "1-3", "many", "<cardinality> must be"},
		{services, ">true</version", ">yes</version", `versionAdvertised must be true or false, not "yes"`},
		{services, ">60<", ">1m<", "number of seconds"},
		{services, "scripts/broker.py", "../broker.py", "relative path"},
		{services, "relay/", "/etc", "relative path"},
		{config, "<name>unset</name>", "", "<property> needs a <name>"},
		{config, "<value/>", "<value><b/></value>", "<![CDATA["},
		{config, `supports_final="true"`, `supports_final="on"`, "supports_final must be true or false"},
		{stack, ">1.0<", ">BASE/1.0<", "<extends> must be a version"},
		{stack, "<version>2.0</version>", "", "<stack> needs a <version>"},
	} {
		before, _, _ := strings.Cut(c.sample, c.old)
		line := 1 + strings.Count(before, "\n")
		got := findingsOf(c.sample, strings.Replace(c.sample, c.old, c.replacement, 1)).Mistakes
		if len(got) != 1 || got[0].Line != line || !strings.Contains(got[0].Message, c.want) {
			t.Errorf("with %q:\n got %#v\nwant line %d: %s", c.replacement, got, line, c.want)
		}
	}
}

func TestElementsMayNestUpToTheLimit(t *testing.T) {
	for depth, want := range map[int]int{100: 0, 101: 1} {
		_, findings := metainfo.ReadConfig([]byte("<configuration>" + strings.Repeat("<a>", depth-1) + strings.Repeat("</a>", depth-1) + "</configuration>"))
		if len(findings.Mistakes) != want {
			t.Errorf("at depth %d: got %v", depth, findings.Mistakes)
		}
	}
}

func TestDeclaredEntitiesAreRefusedAndNotExpanded(t *testing.T) {
	for _, entity := range []string{`"text"`, `SYSTEM "neighbour.txt"`} {
		_, findings := metainfo.ReadConfig([]byte("<!DOCTYPE configuration [<!ENTITY e " + entity + ">]>\n" +
			"<configuration><property><name>a</name><value>&e;</value></property></configuration>"))
		if got := findings.Mistakes; len(got) != 1 || got[0].Line != 2 || !strings.Contains(got[0].Message, "declare no entities") {
			t.Errorf("with %s: got %v", entity, got)
		}
	}
}

func TestTheLastOfARepeatedPropertyCounts(t *testing.T) {
	got, findings := metainfo.ReadConfig([]byte(strings.Replace(config, "unset", "empty", 1)))
	if len(got.Properties) != 2 || got.Properties[1].Value != nil || len(findings.Mistakes) != 0 || len(findings.Warnings) != 1 {
		t.Errorf("got %+v and %+v", got, findings)
	}
}
