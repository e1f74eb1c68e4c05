package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"howdah.dev/howdah/internal/cluster/spec"
)

const head = "name: c\nhosts: [m1]\n"

// additions mark with « and » what adding a, hdfs and b inserts.
var additions = map[string]string{
	"block":             head + "services:\n  hdfs: {}\n«  a: {}\n  b: {}\n»",
	"no final line end": head + "services:\n    hdfs: {} # ours«\n    a: {}\n    b: {}»",
	"not last": "# top\nservices: # these\n # first\n\n   hdfs:\n# off\n      config: {x: {y: z}}\n      # groups: []\n«   a: {}\n   b: {}\n»" +
		"\n# about the name\n" + head,
	"indented":            "---\n  name: c\n  hosts: m1\n  services:\n    hdfs:\n«    a: {}\n    b: {}\n»...\n",
	"byte order mark":     "\ufeffservices:\n  hdfs: {}\n«  a: {}\n  b: {}\n»" + head,
	"text at the end":     head + "services:\n  hdfs:\n    config:\n      x:\n        y: |\n          # text\n«  a: {}\n  b: {}\n»",
	"kept blank lines":    head + "services:\n  hdfs:\n    config:\n      x:\n        y: |+\n          text\n\n«  a: {}\n  b: {}\n»",
	"text without an end": head + "services:\n«  b: {}\n  a: {}\n»  hdfs:\n    config:\n      x:\n        y: |\n          text",
	"anchors":             head + "services: &all\n  hdfs: &same {}\n  yarn: *same\n«  a: {}\n  b: {}\n»",
	"flow":                "services: {hdfs: {}«, a: {}, b: {}»}\n" + head,
	"flow below its key":  head + "services: # {\n  {hdfs: {}«, a: {}, b: {}»}\n",
	"flow on lines":       head + "services: { # all\n  hdfs: {}«,\n  a: {},\n  b: {}»\n}\n",
	"one line":            `{name: c, hosts: [{name: m1, labels: {x: "services: {"}}], services: {hdfs: {}«, a: {}, b: {}»}}`,
	"JSON":                "{\n\t\"name\": \"c\",\n\t\"services\": {\n\t\t\"hdfs\": {}«,\n\t\t\"a\": {},\n\t\t\"b\": {}»\n\t},\n\t\"hosts\": [\"m1\"]\n}\n",
	"nothing is missing":  head + "services: {b: {}, hdfs: {},   a: {}}",
}

func beforeAndAfter(marked string) (before, after string) {
	start, rest, _ := strings.Cut(marked, "«")
	inserted, end, _ := strings.Cut(rest, "»")
	return start + end, start + inserted + end
}

func wantAdded(t *testing.T, name, before, after string) {
	t.Helper()
	got, err := spec.AddServices([]byte(before), []string{"a", "hdfs", "b"})
	if diff := cmp.Diff(after, string(got)); err != nil || diff != "" {
		t.Errorf("%s: %v (-want +got)\n%s", name, err, diff)
	}
}

func TestAddServicesOnlyInserts(t *testing.T) {
	for name, marked := range additions {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			before, after := beforeAndAfter(strings.ReplaceAll(marked, "\n", newline))
			wantAdded(t, name, before, after)
		}
	}
}

func TestAddServicesReadsUTF16(t *testing.T) {
	before, after := beforeAndAfter(additions["block"])
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(before)
		if err != nil {
			t.Fatal(err)
		}
		wantAdded(t, "UTF-16", encoded, after)
	}
}

func TestAddServicesToNone(t *testing.T) {
	const added = "  a: {}\n  b: {}\n  hdfs: {}\n"
	wantAdded(t, "braces", head+"services: {} # {none}\n", head+"services: # {none}\n"+added)
	const shared = "name: c\nhosts: [{name: m1, labels: &none {}}]\nservices:"
	wantAdded(t, "alias", shared+" *none\n", shared+"\n  <<: *none\n"+added)
}

func TestAddServicesRefusesABrokenFile(t *testing.T) {
	if got, err := spec.AddServices([]byte("services: ["), []string{"a"}); err == nil || !strings.Contains(err.Error(), "cannot read the cluster file") {
		t.Errorf("it gives %q, %v", got, err)
	}
}

func TestWriteGivesAFileThatReadsBack(t *testing.T) {
	content, err := spec.Write("null", "BIGTOP/3.3.0", []spec.HostEntry{{Name: "null"}, {Name: "10.0.0.1"}, {Name: "w[1-2]"}}, []string{"hdfs", "no"})
	want := spec.Cluster{
		Name: "null", Stack: "BIGTOP/3.3.0",
		Hosts:    []spec.HostEntry{{Name: "null"}, {Name: "10.0.0.1"}, {Name: "w[1-2]"}},
		Services: map[string]spec.Service{"hdfs": {}, "no": {}},
	}
	if diff := cmp.Diff(want, spec.Parse(content).Cluster); err != nil || diff != "" {
		t.Errorf("%v (-want +got)\n%s", err, diff)
	}
	for _, c := range []struct{ name, host, want string }{
		{"", "m1", "the cluster needs a name"},
		{"c\nstack: x", "m1", "cannot name a cluster"},
		{"c", "m1, m2", "is not a host's name"},
	} {
		if _, err := spec.Write(c.name, "HOWDAH/1.0", []spec.HostEntry{{Name: c.host}}, []string{"hdfs"}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
