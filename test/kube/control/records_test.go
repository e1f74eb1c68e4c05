package control

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	records "howdah.dev/howdah/api/records/v1alpha1"
	howdah "howdah.dev/howdah/client"
	"howdah.dev/howdah/test/kube/space"
	"howdah.dev/howdah/test/rig"
)

type (
	Import = records.RecordImport
	Export = records.RecordExport
)

// bridge is a namespace whose Secret "server" leads to a real Howdah server, through a front that speaks TLS.
type bridge struct {
	*space.Space
	hosts     *rig.Rig
	front     *httptest.Server
	ca, token string
	// reads and writes count what has reached the front.
	reads, writes atomic.Int32
	// intercept, if set, answers in the front's place. It can pass a request on to behind.
	intercept atomic.Pointer[http.HandlerFunc]
	behind    http.Handler
}

func newBridge(t *testing.T) *bridge {
	b := &bridge{Space: begin(t), hosts: rig.New(t)}
	target, err := url.Parse(b.hosts.API.Server())
	b.Must(err)
	b.behind = httputil.NewSingleHostReverseProxy(target)
	b.front = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			b.reads.Add(1)
		} else {
			b.writes.Add(1)
		}
		if intercept := b.intercept.Load(); intercept != nil {
			(*intercept)(w, r)
		} else {
			b.behind.ServeHTTP(w, r)
		}
	}))
	b.front.Config.ErrorLog = log.New(io.Discard, "", 0)
	b.front.StartTLS()
	t.Cleanup(func() {
		// Nothing ends a namespace here, and its resources would poll on.
		for _, kind := range []client.Object{&Import{}, &Export{}} {
			b.Must(cluster.DeleteAllOf(context.Background(), kind, client.InNamespace(b.Name)))
		}
		b.front.Close()
	})
	b.ca = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: b.front.Certificate().Raw}))
	b.token = b.hosts.Howdah("token", "create", "--api").Succeeds().Stdout
	b.secret("server", b.front.URL+"\n", b.token, b.ca)
	return b
}

func (b *bridge) secret(name, server, token, ca string) {
	b.Create("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {HOWDAH_SERVER: %q, HOWDAH_TOKEN: %q, ca.crt: %q}}", name, server, token, ca)
}

func (b *bridge) answers(handler http.HandlerFunc) { b.intercept.Store(&handler) }

// provides applies the cluster infra, which has only these records.
func (b *bridge) provides(records string, flags ...string) {
	b.T.Helper()
	b.hosts.Apply("name: infra\nhosts: []\nservices: {}\nsecrets: {key: {generate: true}}\nrecords: {"+records+"}\n", flags...).Succeeds()
}

func (b *bridge) imports(name, secret, record string) {
	b.Create("{apiVersion: howdah.dev/v1alpha1, kind: RecordImport, metadata: {name: %s}, spec: {secretName: %s, record: %s}}", name, secret, record)
}

// tells waits until a resource's current spec has a condition with this reason, and returns its message.
func tells[T any, P space.Object[T]](b *bridge, name, kind, reason string) string {
	b.T.Helper()
	var found *metav1.Condition
	space.Await(b.Space, name, func(resource P) error {
		var status records.Status
		switch resource := any(resource).(type) {
		case *Import:
			status = resource.Status
		case *Export:
			status = resource.Status
		}
		if found = meta.FindStatusCondition(status.Conditions, kind); found == nil || found.Reason != reason || found.ObservedGeneration != resource.GetGeneration() {
			return fmt.Errorf("it has %v", status.Conditions)
		}
		return nil
	})
	b.Equal(kind+" is true with "+reason, found.Status == metav1.ConditionTrue, reason == "Published" || kind == "Degraded" && reason != "Complete")
	return found.Message
}

// rests waits for more requests than one poll makes, and ends the test if anything was written meanwhile.
func (b *bridge) rests(requestsOfAPoll int32, versions func() string) {
	b.T.Helper()
	before, reads, writes := versions(), b.reads.Load(), b.writes.Load()
	b.Await("a whole poll", func() error { return space.Differs(b.reads.Load() > reads+requestsOfAPoll, true) })
	b.Equal("the resource versions", versions(), before)
	b.Equal("the writes to the server", b.writes.Load(), writes)
}

func TestAnImportFollowsItsRecord(t *testing.T) {
	b := newBridge(t)
	b.provides(`db: {HOST: a, PORT: 0755, site.xml: "<a>\n</a>\n"}`)
	b.imports("db", "server", "infra/db")
	tells[Import](b, "db", "Available", "Published")
	tells[Import](b, "db", "Degraded", "Complete")
	kept := space.Get[corev1.ConfigMap](b.Space, "db")
	b.Equal("the keys", kept.Data, map[string]string{"HOST": "a", "PORT": "0755", "site.xml": "<a>\n</a>\n"})
	b.Equal("it owns the ConfigMap", metav1.IsControlledBy(kept, space.Get[Import](b.Space, "db")), true)

	changed := map[string]string{"HOST": "b"}
	b.provides("db: {HOST: b}")
	space.Becomes(b.Space, "db", data, changed)
	space.Patch[corev1.ConfigMap](b.Space, "db", "data: {HOST: edited}")
	space.Becomes(b.Space, "db", data, changed)
	space.Delete[corev1.ConfigMap](b.Space, "db")
	space.Becomes(b.Space, "db", data, changed)
	b.rests(2, func() string {
		return space.Get[Import](b.Space, "db").ResourceVersion + " " + space.Get[corev1.ConfigMap](b.Space, "db").ResourceVersion
	})
}

func TestAnImportLeavesOutWhatNoConfigMapShouldHave(t *testing.T) {
	b := newBridge(t)
	b.provides(`db: {HOST: a, PASSWORD: "{{secret.key}}", URL: "db://me:{{secret.key}}@a", "a:b": c}`)
	b.imports("db", "server", "infra/db")
	b.Contains(tells[Import](b, "db", "Degraded", "KeysLeftOut"), "secrets: PASSWORD, URL", "such a key: a:b")
	tells[Import](b, "db", "Available", "Published")
	b.Equal("the keys", space.Get[corev1.ConfigMap](b.Space, "db").Data, map[string]string{"HOST": "a"})

	b.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}, data: {mine: text}}")
	b.imports("taken", "server", "infra/db")
	b.Contains(tells[Import](b, "taken", "Available", "NameConflict"), `ConfigMap "taken" is someone else's`)
	b.Equal("the user's", space.Get[corev1.ConfigMap](b.Space, "taken").Data, map[string]string{"mine": "text"})
}

func TestAnImportOutlastsItsServer(t *testing.T) {
	b := newBridge(t)
	b.provides("db: {HOST: a}")
	b.imports("db", "server", "infra/db")
	tells[Import](b, "db", "Available", "Published")

	b.answers(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	tells[Import](b, "db", "Available", "ServerUnreachable")
	b.provides("db: {HOST: b}")
	b.Equal("the keys", space.Get[corev1.ConfigMap](b.Space, "db").Data, map[string]string{"HOST": "a"})
	b.intercept.Store(nil)
	tells[Import](b, "db", "Available", "Published")

	b.provides("other: {HOST: c}")
	b.Contains(tells[Import](b, "db", "Available", "RecordNotFound"), `no record "db"`)
	b.front.Close()
	b.Contains(tells[Import](b, "db", "Available", "ServerUnreachable"), "refuses the connection")
	b.Equal("the keys", space.Get[corev1.ConfigMap](b.Space, "db").Data, map[string]string{"HOST": "b"})
}

func TestAnImportSaysWhatIsWrongWithItsSecret(t *testing.T) {
	b := newBridge(t)
	b.provides("db: {HOST: a}")
	plain := b.hosts.API.Server()
	for name, row := range map[string]struct{ server, token, ca, reason, says string }{
		"plain":     {plain, b.token, "", "Published", ""},
		"token":     {b.front.URL, "wrong", b.ca, "TokenRefused", "token"},
		"no-token":  {b.front.URL, "", b.ca, "SecretUnusable", "HOWDAH_TOKEN"},
		"no-server": {"", b.token, b.ca, "SecretUnusable", "HOWDAH_SERVER"},
		"no-scheme": {strings.TrimPrefix(plain, "http://"), b.token, "", "SecretUnusable", "HOWDAH_SERVER"},
		"query":     {b.front.URL + "/other?", b.token, b.ca, "SecretUnusable", "query"},
		"user":      {strings.Replace(b.front.URL, "//", "//me:word@", 1), b.token, b.ca, "SecretUnusable", "user"},
		// This names no host and is no loopback address, so even without the guard it would lead to the front.
		"clear":  {strings.Replace(b.front.URL, "https://127.0.0.1", "http://", 1), b.token, "", "SecretUnusable", "must start with https://"},
		"no-ca":  {b.front.URL, b.token, "", "ServerUntrusted", "ca.crt"},
		"bad-ca": {b.front.URL, b.token, "text", "SecretUnusable", "PEM"},
		"no-tls": {strings.Replace(plain, "http", "https", 1), b.token, b.ca, "ServerUnreachable", "does not speak TLS"},
	} {
		b.secret(name, row.server, row.token, row.ca)
		b.imports(name, name, "infra/db")
		b.Contains(tells[Import](b, name, "Available", row.reason), row.says)
	}

	b.imports("late", "late", "infra/db")
	b.Contains(tells[Import](b, "late", "Available", "SecretUnusable"), `no Secret "late"`)
	b.secret("late", b.front.URL, b.token, b.ca)
	tells[Import](b, "late", "Available", "Published")
	err := cluster.Create(t.Context(), b.Parse("{apiVersion: howdah.dev/v1alpha1, kind: RecordImport, metadata: {name: bare}, spec: {secretName: server, record: db}}"))
	b.Contains(fmt.Sprint(err), "write CLUSTER/NAME")
}

func TestNothingIsTakenFromAStranger(t *testing.T) {
	b := newBridge(t)
	b.provides("moved: {HOST: a}")
	b.answers(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "moved":
			w.Header().Set(howdah.HeaderAPI, "v1")
			http.Redirect(w, r, b.hosts.API.Server()+r.URL.Path, http.StatusTemporaryRedirect)
		case "page":
			http.Error(w, "private words", http.StatusInternalServerError)
		case "refusal":
			http.Error(w, `{"code": "not_found", "message": "private words"}`, http.StatusNotFound)
		case "json":
			_, _ = io.WriteString(w, `{"KEY": "private words"}`)
		case "noise":
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, "private words\r\n\r\n")
				_ = conn.Close()
			}
		}
	})
	for name, says := range map[string]string{"moved": "status 307", "page": "status 500", "refusal": "status 404", "json": "status 200", "noise": "connection"} {
		b.imports(name, "server", "infra/"+name)
		b.Contains(tells[Import](b, name, "Available", "ServerUnreachable"), says)
		b.Equal("the status of "+name+" quotes the answer", strings.Contains(fmt.Sprint(space.Get[Import](b.Space, name).Status), "private"), false)
		space.Gone[corev1.ConfigMap](b.Space, name)
	}
}
