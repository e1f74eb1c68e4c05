package control

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	howdah "howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/test/kube/space"
)

const (
	// reader is a service that writes a key of its record to a file.
	reader = `schema: 1
name: reader
user: nobody
uses: {db: {}}
software: {name: reader, default: "1", versions: {"1": {path: /usr}}}
components:
  client:
    count: {min: 1}
    process: {command: [sh, -c, 'echo "$1" >"$2/host"; exec sleep 3600', sh, '{{.Record "db" "HOST"}}', "{{.Dirs.Log}}"]}
`
	shop = "name: shop\nhosts: [h1]\nservices: {reader: {uses: {db: kube/db}}}\n"
)

func (b *bridge) exports(name, cluster, records string) {
	b.Create("{apiVersion: howdah.dev/v1alpha1, kind: RecordExport, metadata: {name: %s}, spec: {secretName: server, cluster: %s, records: [%s]}}", name, cluster, records)
}

func (b *bridge) configMap(name, data string) {
	b.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

// has waits until these are all the records of the cluster kube.
func (b *bridge) has(want map[string]howdah.Record) {
	b.T.Helper()
	b.Await("the records", func() error {
		found := map[string]howdah.Record{}
		all, err := b.hosts.API.Records(b.T.Context(), "kube")
		for _, record := range all {
			found[record.Name], _ = b.hosts.API.Record(b.T.Context(), "kube", record.Name) // one that has just gone is a difference
		}
		return errors.Join(err, space.Differs(found, want))
	})
}

func (b *bridge) file(cluster string) howdah.ClusterFile {
	b.T.Helper()
	file, err := b.hosts.API.ClusterFile(b.T.Context(), cluster, 0)
	b.Must(err)
	return file
}

// saves is a person's edit of a cluster's file, which is not applied.
func (b *bridge) saves(cluster, text string) {
	b.T.Helper()
	_, err := b.hosts.API.SaveClusterFile(b.T.Context(), cluster, howdah.SaveFileRequest{Base: b.file(cluster).Version.Number, File: []byte(text)})
	b.Must(err)
}

func (b *bridge) enableReader() {
	archive := mpacktest.New("reader/1.0").Addon("reader", reader).Archive()
	b.hosts.Howdah("store", "import", b.hosts.Write("reader.tar.gz", string(archive))).Succeeds()
	b.hosts.Howdah("store", "enable", "reader", "--yes").Succeeds()
}

func TestAHostClusterUsesAnExportedRecord(t *testing.T) {
	b := newBridge(t)
	host := b.hosts.Join("h1")
	b.enableReader()
	reads := func(want string) {
		b.Await("the reader", func() error {
			text, err := os.ReadFile(filepath.Join(host.Dir, "logs/shop/reader/client/host"))
			return errors.Join(err, space.Differs(string(text), want+"\n"))
		})
	}
	b.configMap("database", "HOST: a")
	b.configMap("cache", "HOST: x")
	b.exports("all", "kube", "{name: db, configMap: database}, {name: cache, configMap: cache}")
	tells[Export](b, "all", "Available", "Published")
	b.hosts.Apply(shop).Succeeds()
	reads("a")
	b.hosts.Howdah("status", "kube").Succeeds().Says("has no services")

	space.Patch[corev1.ConfigMap](b.Space, "database", "data: {HOST: b}")
	b.has(map[string]howdah.Record{"db": {"HOST": "b"}, "cache": {"HOST": "x"}})
	b.hosts.Howdah("status", "shop").Says("stale")
	b.hosts.Howdah("apply", "shop", "--yes").Succeeds()
	reads("b")

	space.Patch[corev1.ConfigMap](b.Space, "cache", "data: {HOST: z}")
	space.Patch[Export](b.Space, "all", "spec: {records: [{name: renamed, configMap: cache}]}")
	b.Contains(tells[Export](b, "all", "Degraded", "RecordInUse"), "kube/db", "shop/reader")
	b.has(map[string]howdah.Record{"db": {"HOST": "b"}, "renamed": {"HOST": "z"}})

	b.hosts.Apply("name: shop\nhosts: [h1]\nservices: {}\n").Succeeds()
	tells[Export](b, "all", "Degraded", "Complete")
	b.has(map[string]howdah.Record{"renamed": {"HOST": "z"}})
}

func TestAnExportConfirmsNoWithdrawal(t *testing.T) {
	b := newBridge(t)
	b.hosts.Join("h1")
	b.enableReader()
	b.configMap("database", "HOST: a")
	b.exports("all", "kube", "{name: db, configMap: database}")
	tells[Export](b, "all", "Available", "Published")

	// The consumer comes after the export has looked for one.
	planning, used := b.holdPlans()
	space.Patch[Export](b.Space, "all", "spec: {records: []}")
	<-planning
	b.hosts.Apply(shop).Succeeds()
	used()
	tells[Export](b, "all", "Degraded", "RecordInUse")
	b.has(map[string]howdah.Record{"db": {"HOST": "a"}})
}

// holdPlans keeps requests for a plan at the front, until release is called.
func (b *bridge) holdPlans() (arrived <-chan struct{}, release func()) {
	first, released := make(chan struct{}), make(chan struct{})
	arrive, release := sync.OnceFunc(func() { close(first) }), sync.OnceFunc(func() { close(released) })
	b.T.Cleanup(release)
	b.answers(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/plans") {
			arrive()
			<-released
		}
		b.behind.ServeHTTP(w, r)
	})
	return first, release
}

func TestExportedValuesStayText(t *testing.T) {
	b := newBridge(t)
	texts := howdah.Record{
		"octal": "0755", "null": "~", "no": "no", "3.10": "3.10", "empty": "", "spaces": "  a \t", "lines": "a\r\n\n# b: c\n", "template": "{{.Host}} ${x} *a &b",
		"quotes": `"'\n\`, "unseen": "\x00\x1b\x7f\u0085\u00a0\u200b\u2028\ufeff\ufffd", "far": "é🐘", "long": strings.Repeat("word ", 20000),
	}
	source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.Name, Name: "odd"}, Data: maps.Clone(texts), BinaryData: map[string][]byte{"store.jks": {0xfe}}}
	source.Data["PASSWORD"] = "{{secret.key}}"
	b.Must(cluster.Create(t.Context(), source))
	b.exports("all", "kube", `{name: "null", configMap: odd}`)
	b.Contains(tells[Export](b, "all", "Degraded", "KeysLeftOut"), "store.jks", "PASSWORD")
	b.has(map[string]howdah.Record{"null": texts})
	b.rests(3, func() string { return space.Get[Export](b.Space, "all").ResourceVersion })
}

func TestRecordsOutlastTheirConfigMapAndTheirExport(t *testing.T) {
	b := newBridge(t)
	b.configMap("a", "HOST: a")
	b.configMap("b", "HOST: b")
	b.exports("all", "kube", "{name: a, configMap: a}")
	tells[Export](b, "all", "Available", "Published")
	both := map[string]howdah.Record{"a": {"HOST": "a"}, "b": {"HOST": "b"}}

	space.Delete[corev1.ConfigMap](b.Space, "a")
	space.Patch[Export](b.Space, "all", "spec: {records: [{name: a, configMap: a}, {name: b, configMap: b}]}")
	b.Contains(tells[Export](b, "all", "Available", "ConfigMapUnusable"), `no ConfigMap "a"`)
	b.has(both)
	err := cluster.Patch(t.Context(), space.Get[Export](b.Space, "all"), client.RawPatch(client.Merge.Type(), []byte(`{"spec":{"cluster":"other"}}`)))
	b.Contains(fmt.Sprint(err), "create a new RecordExport")

	b.answers(http.NotFound)
	space.Delete[Export](b.Space, "all")
	space.Gone[Export](b.Space, "all")
	b.has(both)

	b.intercept.Store(nil)
	b.exports("all", "kube", "")
	tells[Export](b, "all", "Available", "Published")
	b.has(nil)
}

func TestAnExportTouchesOnlyItsOwnCluster(t *testing.T) {
	b := newBridge(t)
	b.hosts.Join("h1")
	b.enableReader()
	b.configMap("database", "HOST: a")
	const db = "{name: db, configMap: database}"
	refused := func(export, cluster, says string) string {
		t.Helper()
		before := b.file(cluster)
		b.exports(export, cluster, db)
		message := tells[Export](b, export, "Available", "NameConflict")
		b.Contains(message, says)
		b.Equal("the file", b.file(cluster), before)
		space.Delete[Export](b.Space, export)
		return message
	}
	b.exports("first", "kube", db)
	tells[Export](b, "first", "Available", "Published")
	refused("second", "kube", "that of the RecordExport $NS/first")
	space.Delete[Export](b.Space, "first")
	own := string(b.file("kube").Content)
	mark, _, _ := strings.Cut(own, "\n")

	b.saves("kube", strings.Replace(own, "in Kubernetes ", "in Kubernetes other-", 1))
	refused("first", "kube", "in Kubernetes other-")
	b.saves("kube", strings.Replace(own, "hosts: []", "hosts: [h1]", 1))
	refused("first", "kube", "its file has hosts")

	// A service runs, although the newest file has none.
	b.hosts.Apply(shop).Succeeds()
	b.saves("shop", mark+"\nname: shop\nhosts: []\nservices: {}\n")
	refused("first", "shop", "it has the service reader")

	const byHand = "name: mine\nhosts: []\nservices: {}\nrecords: {db: {HOST: old}}\n"
	b.hosts.Apply(byHand).Succeeds()
	b.Contains(refused("first", "mine", "it is a person's"), mark)
	b.saves("mine", mark+"\n"+byHand)
	b.exports("first", "mine", db)
	tells[Export](b, "first", "Available", "Published")
	b.hosts.Howdah("discovery", "get", "mine/db", "--json").Says(`"a"`)

	// A person takes the name after the export has found it free.
	planning, taken := b.holdPlans()
	b.exports("late", "race", db)
	<-planning
	b.hosts.Apply(strings.Replace(byHand, "mine", "race", 1)).Succeeds()
	taken()
	tells[Export](b, "late", "Available", "NameConflict")
	b.Equal("the version", b.file("race").Version.Number, int64(1))
}
