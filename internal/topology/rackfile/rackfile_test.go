package rackfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/topology/rackfile"
)

var threeHosts = topology.Table{"w1": "/r1", "10.0.0.11": "/r1", "w2": "/r1", "10.0.0.12": "/r1", "w3": "/r2", "10.0.0.21": "/r2"}

// everyFormat says the same in each file.
var everyFormat = map[string]struct{ format, text string }{
	"topology.data": {rackfile.FormatColumns, "w1  /r1\n10.0.0.11\t/r1 # the old one\n\nW2. r1/\n10.0.0.12 /r1\nw3 /r2\n10.0.0.21 /r2\nw3 /r2\n"},
	"several hosts": {rackfile.FormatColumns, "Our racks\nw1 10.0.0.11 /r1\nw2 10.0.0.12 /r1\n/r2 w3 10.0.0.21\n"},
	"rack first":    {rackfile.FormatColumns, "Hadoop inventory for Q3 2026\n\nr1;w1;10.0.0.11\nr1;w2;10.0.0.12\n;;\nr2;w3;10.0.0.21\n"},
	"no header":     {rackfile.FormatColumns, "w1,10.0.0.11,r1\n\"w2\",\"10.0.0.12\",\"r1\"\nw3, 10.0.0.21, r2\n"},
	"spreadsheet": {rackfile.FormatColumns, "sep=;\nHost rack inventory;;;\n;;;\nRack ID;Notes;IP address;Host name\nr1;\"new; was in /r9\";10.0.0.11;w1\n" +
		"r1;;10.0.0.12;w2\nRack ID;Notes;IP address;Host name\nr2;slot #4;10.0.0.21;W3\n"},
	"tabs":  {rackfile.FormatColumns, "owner\tip\track\thost\n\t10.0.0.11\t/r1\tw1\nAnn Lee\t10.0.0.12\t/r1\tw2\n\t10.0.0.21\t/r2\tw3\n"},
	"wiki":  {rackfile.FormatColumns, "| Host | IP | Rack |\n|---|---|---|\n| w1 | 10.0.0.11 | r1 |\n| w2 | 10.0.0.12 | r1 |\n| w3 | 10.0.0.21 | r2 |\n"},
	"plain": {rackfile.FormatColumns, "HOST IP RACK\nw1 10.0.0.11 r1\nw2 10.0.0.12 r1\nw3 10.0.0.21 r2\n"},
	"ambari": {rackfile.FormatAmbari, "; by Ambari\n[network_topology]\nw1=/r1\n10.0.0.11=/r1\nw2 = /r1\n10.0.0.12: /r1\n" +
		"w3=/r2 ; moved\n10.0.0.21=/r2\n"},
	"cloudera": {rackfile.FormatCloudera, `<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- old -- <node name="w9" rack="/r9"/> -->
<topology><node name="w1" rack="/r1"/><node rack='/r1' name='10.0.0.11'/>
  <node name="w2" rack="/r1"></node><node name="10.0.0.12" rack="/r1"/><node name="w3" rack="/r2"/><node name="10.0.0.21" rack="/r2"/>
</topology>`},
	"python": {rackfile.FormatPython, `#!/usr/bin/env python
"""Like {"w9": "r9"}."""
import sys, os
os.remove("never run")
rack = {"w1": "r1", '10.0.0.11': u"r1",  # "w8": "r8",
        "w2": "r1", "10.0.0.12": "r1",
        "w3": "r2",
}
rack["10.0.0.21"] = "r2"
for name in sys.argv[1:]:
    if rack[name] == "x": pass
    print "/" + rack.get(name, "rack0")
`},
	"json by rack": {rackfile.FormatPython, `{"/r1": ["w1", "10.0.0.11", "w2", "10.0.0.12"], "\/r2": ["w3", "10.0.0.21"]}`},
	"ansible": {rackfile.FormatAnsible, "[r1]\nw[1:2]\n[r2]\nw3:2222 ansible_host=10.0.0.21\n[datanodes]\nw1 ansible_host=10.0.0.11 motd='a b'\n" +
		"w2 ansible_host=10.0.0.12\n[hadoop:children]\nr1\nr2\n[all:vars]\nansible_user=ops\n"},
	"ansible variables": {rackfile.FormatAnsible, "[left]\nw1 ansible_host=10.0.0.11\nw2 ansible_host=10.0.0.12\nw3 ansible_host=10.0.0.21 rack=/r2\n[left:vars]\nrack=/r1\n"},
}

func TestEveryFormatAsPeopleSaveIt(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	savings := map[string]func(string) string{
		"clean":  func(text string) string { return text },
		"BOM":    func(text string) string { return "\ufeff" + text },
		"CRLF":   func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": utf16,
		"a comment in Latin-1": func(text string) string {
			if strings.HasPrefix(text, "<") {
				return text + "<!-- r\xe9serv\xe9 -->"
			}
			return text + "\n# r\xe9serv\xe9\n"
		},
	}
	for name, file := range everyFormat {
		for saving, save := range savings {
			got, err := rackfile.Read([]byte(save(file.text)), rackfile.Options{})
			if diff := cmp.Diff(threeHosts, got.Table); err != nil || diff != "" || got.Format != file.format {
				t.Errorf("%s, %s: read as %s, %v (-want +got):\n%s", name, saving, got.Format, err, diff)
			}
		}
	}
}

func TestWhatAFileLeavesToBeWorkedOut(t *testing.T) {
	for _, c := range []struct {
		text, prefix, note string
		want               topology.Table
	}{
		{"10.0.0.11 01\n10.0.0.21 02\n", "", "HDP", topology.Table{"10.0.0.11": "/default/rack_01", "10.0.0.21": "/default/rack_02"}},
		{"10.0.0.11 01\n", "/rack_", "", topology.Table{"10.0.0.11": "/rack_01"}},
		{"[network_topology]\nw1=/a/r1\nlocalhost.localdomain=/a/rest\n", "", "", topology.Table{"w1": "/a/r1", "*": "/a/rest"}},
		{"10.0.1.0/24=/dc1/r1\n2001:DB8::/32 = dc1/r2\n10.0.1.7/32=/dc1/r2\n2001:db8:0:0:0:0:0:1=/dc1/r1\n", "", "",
			topology.Table{"10.0.1.0/24": "/dc1/r1", "2001:db8::/32": "/dc1/r2", "10.0.1.7": "/dc1/r2", "2001:db8::1": "/dc1/r1"}},
		{"[rack_01:children]\nleft\n[left]\nw1\n[tasktrackers]\nw1\nw2\n[all:vars]\nrack=/rest\n", "", "", topology.Table{"w1": "/rack_01", "w2": "/rest"}},
		{"# host,ip,rack,role\nw1,10.0.0.1,A1,datanode\n", "", "", topology.Table{"w1": "/A1", "10.0.0.1": "/A1"}},
		{"#,Host,Rack\n1,w1,A1\nTotal,,1\n", "", "line 3 is taken for a total", topology.Table{"w1": "/A1"}},
		{"Name,Rack Location,Rack\nw1,U12,A1\n", "", `not from "Rack Location"`, topology.Table{"w1": "/A1"}},
		{"Cabinet,Primary IP,Subnet\nA1,10.0.0.1/24,255.255.255.0\n", "", "", topology.Table{"10.0.0.1": "/A1"}},
		{"w1 /R1\nw2 /r01\n", "", "look alike", topology.Table{"w1": "/R1", "w2": "/r01"}},
		{"w1 r1\n", "/dc1", "", topology.Table{"w1": "/dc1/r1"}},
		{"alpha left\nbeta right\ngamma left\n", "", "", topology.Table{"alpha": "/left", "beta": "/right", "gamma": "/left"}},
		{"master left\nw1 left\n", "", "", topology.Table{"master": "/left", "w1": "/left"}},
		{"Our racks\nw1 /r1\n", "", "line 1 is taken for a title", topology.Table{"w1": "/r1"}},
		{"[rack_01]\nw1\n[web]\nproxy\n", "", "line 4 is passed over", topology.Table{"w1": "/rack_01"}},
		{"[east]\nw1\n[west]\nw2\n[datanodes]\nw1\n", "", "taken for racks: east, west", topology.Table{"w1": "/east", "w2": "/west"}},
	} {
		got, err := rackfile.Read([]byte(c.text), rackfile.Options{RackPrefix: c.prefix})
		notes := strings.Join(got.Notes, "\n")
		if diff := cmp.Diff(c.want, got.Table); err != nil || diff != "" || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q: %v, with the notes %q (-want +got):\n%s", c.text, err, notes, diff)
		}
	}
}

func TestMistakesNameTheirLinesAndCauses(t *testing.T) {
	for text, want := range map[string]string{
		"w1 /r1\n\nW1. /r2\n":                                "line 3: w1 is in /r2 here, but in /r1 on line 1",
		"a1 /dc1/r1\nw1 /r1\nw2 /r2\n":                       "line 1: the rack /dc1/r1 has depth 2, but /r1 on line 2 has depth 1",
		"w1 /r1\nw2\n":                                       "line 2: w2 has no rack",
		"w0\nw1 /r1\n":                                       "line 1: w0 has no rack",
		"w1,10.0.0.1,r1\nw2,10.0.0.2,\n":                     "line 2: w2 10.0.0.2 has no rack",
		"w1 /r1 /r2\n":                                       "line 1: this line has more than one rack",
		"w1 /r1\n/r2\n":                                      "line 2: the rack /r2 has no host",
		"10.0.0.300 /r1\n":                                   `line 1: "10.0.0.300" is not an IP`,
		"10.0.0.0/33 /r1\n":                                  "is not a subnet",
		"10.0.0.5/24 /r1\n":                                  "write 10.0.0.5 or 10.0.0.0/24",
		"w1 /r$1\n":                                          `line 1: "/r$1" is not a rack`,
		"w\xe9 /r1\n":                                        "is not a host's name",
		"host,rack\nw1,Rack 1\n":                             `line 2: "Rack 1" is not a rack`,
		"host,rack\n,r1\n":                                   "line 2: this line names no host",
		"host,dc,rack\nw1,east,r1\nw2,west,r1\n":             `line 3: the rack r1 is in "west" here, but in "east" on line 2`,
		"<topology>\n<node name=\"w1\"/>\n</topology>":       "line 2: w1 has no rack",
		"<topology>\n<node name=\"w1\" rack=\"/r1\"/>\n":     "not well-formed XML",
		"rack = {'w1': 'r1',\n 'w2': PREFIX + 'r2'}\n":       `line 2: expected hosts and racks in quotes, and found "PREFIX"`,
		"rack = {'w1': 'r1'}\nrack.update(more())\n":         "line 2: expected hosts and racks in quotes",
		"rack = {'w1': 'r1',\n 'w2': 'r2',\n":                "the end of the file",
		"old = {'w1': 'r1'}\nnew = {'w1': 'r2'}\n":           "line 2: this dict and the one on line 1",
		"#!/usr/bin/python\nprint(open('racks').read())\n":   "no dict",
		"#!/bin/bash\nwhile [ $# -gt 0 ]; do shift; done\n":  "--script",
		"[rack1]\nw1\n[rack2]\nw1\n":                         "line 4: w1 is in /rack2 here, but in /rack1 on line 2",
		"w1,10.0.0.11\nw2,10.0.0.12\n":                       "line 1: w1 looks like a host, and no column like racks",
		"host,ip,rack\n":                                     "gives no host a rack",
		"w1,10.0.0.1,A1,datanode\nw2,10.0.0.2,A2,datanode\n": "line 1: cannot tell which word is the rack",
		"w1,10.0.0.1,r1,12\n":                                "line 1: cannot tell which word is the rack",
		"[namenodes]\nm1\n[datanodes]\nw1\n":                 "look like roles",
		"Host,Rack (old),Rack (new)\nw1,r1,r2\n":             "could each hold the racks",
		"host,model,rack\nw1,Dell, R740,r1\n":                "line 2: this line has 4 columns, and the header has 3",
		"10.0.1.1-20 /r2\n":                                  "as in 10.0.1.[1-20]",
		"# nothing\n":                                        "gives no host a rack",
		"PK\x03\x04\x00":                                     "not a text file",
	} {
		if _, err := rackfile.Read([]byte(text), rackfile.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAskingAScript(t *testing.T) {
	hosts := []rackfile.Host{{Name: "w1", Aliases: []string{"10.0.0.11"}}, {Name: "w2", Aliases: []string{"10.0.0.12", "w2.example"}}, {Name: "edge"}}
	ask := func(body string) (rackfile.File, error) {
		dir := t.TempDir()
		for name, content := range map[string]string{"topology.sh": "#!/bin/sh\n" + body, "beside.data": "r2"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		return rackfile.AskScript(t.Context(), filepath.Join(dir, "topology.sh"), hosts)
	}
	file, err := ask(`case $1 in 10.0.0.11) echo /r1 ;; w1) echo /stale ;; w2.example) cat beside.data ;; *) printf '/default-rack ' ;; esac`)
	if diff := cmp.Diff(topology.Table{"w1": "/r1", "w2": "/r2"}, file.Table); err != nil || diff != "" || len(file.Notes) != 1 {
		t.Errorf("%v, with the notes %q (-want +got):\n%s", err, file.Notes, diff)
	}
	for body, want := range map[string]string{
		"echo no data >&2; exit 3": "failed for 10.0.0.11 (exit status 3): no data",
		"echo /r1 /r2":             "with one rack",
		"echo /default/rack":       "knows none",
		`case $1 in 10.0.0.11) echo /a/b ;; *) echo /c ;; esac`: "one depth",
	} {
		if _, err := ask(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}
