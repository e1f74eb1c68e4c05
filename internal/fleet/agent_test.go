package fleet

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// agent speaks the protocol one step at a time, as a test directs.
type agent struct {
	t            *testing.T
	server       *server
	name         string
	key          *ecdsa.PrivateKey
	certificates []tls.Certificate
}

func (s *server) newAgent(name string) *agent {
	s.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(s.t, err)
	return &agent{t: s.t, server: s, name: name, key: key}
}

func (a *agent) client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: a.server.dial, TLSClientConfig: a.tlsConfig()}}
}

func (a *agent) tlsConfig() *tls.Config {
	return &tls.Config{RootCAs: a.server.auth.CA().Pool(), ServerName: wire.ServerName, Certificates: a.certificates}
}

type reply struct {
	t      *testing.T
	status int
	body   string
	chain  []*x509.Certificate
}

func (r reply) want(status int, text string) {
	r.t.Helper()
	if r.status != status || !strings.Contains(r.body, text) {
		r.t.Fatalf("got %d %q, want %d with %q", r.status, r.body, status, text)
	}
}

func (a *agent) request(method, path string, header http.Header, body []byte) reply {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.server.ctx, method, "https://"+a.server.address+path, bytes.NewReader(body))
	check(a.t, err)
	request.Header = header
	client := a.client()
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	check(a.t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	check(a.t, err)
	return reply{a.t, response.StatusCode, string(content), response.TLS.PeerCertificates}
}

func (a *agent) get(path string) reply {
	a.t.Helper()
	return a.request(http.MethodGet, path, http.Header{}, nil)
}

func (a *agent) postJoin(body []byte) reply {
	a.t.Helper()
	return a.request(http.MethodPost, wire.PathJoin, http.Header{}, body)
}

func (a *agent) join(token wire.JoinToken) reply {
	a.t.Helper()
	csr, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, a.key)
	check(a.t, err)
	body, err := json.Marshal(wire.JoinRequest{
		Secret: token.Secret, Name: a.name, CSR: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: csr})),
	})
	check(a.t, err)
	r := a.postJoin(body)
	equal(a.t, token.CAFingerprint, digest.Of(r.chain[len(r.chain)-1].Raw))
	if r.status == http.StatusOK {
		var response wire.JoinResponse
		check(a.t, json.Unmarshal([]byte(r.body), &response))
		equal(a.t, string(a.server.auth.CA().PEM()), response.CA)
		block, _ := pem.Decode([]byte(response.Certificate))
		a.certificates = []tls.Certificate{{Certificate: [][]byte{block.Bytes}, PrivateKey: a.key}}
	}
	return r
}

// link is an agent's end of a stream. It answers pings only while it reads.
type link struct {
	*agent
	conn *websocket.Conn
}

func (a *agent) dial() *link {
	a.t.Helper()
	//nolint:bodyclose // the connection owns the body
	conn, _, err := websocket.Dial(a.server.ctx, "wss://"+a.server.address+wire.PathStream, &websocket.DialOptions{HTTPClient: a.client()})
	check(a.t, err)
	conn.SetReadLimit(wire.MaxMessageBytes)
	l := &link{a, conn}
	a.t.Cleanup(l.drop)
	return l
}

// connect returns once the server has taken in the Hello, which it recognises by a unique version.
func (a *agent) connect(instances ...wire.InstanceStatus) *link {
	a.t.Helper()
	l, version := a.dial(), rand.Text()
	l.send(wire.FromAgent{Hello: &wire.Hello{
		Protocol: wire.Protocol, Version: version, Facts: someFacts(), Report: wire.Report{Instances: instances},
	}})
	a.server.await(a.name+" has connected", func() bool { return a.server.host(a.name).Version == version })
	return l
}

func (l *link) drop() { _ = l.conn.CloseNow() }

func (l *link) send(message any) {
	l.t.Helper()
	check(l.t, wsjson.Write(l.server.ctx, l.conn, message))
}

func (l *link) report(instances ...wire.InstanceStatus) {
	l.t.Helper()
	l.send(wire.FromAgent{Report: &wire.Report{Instances: instances}})
}

func (l *link) finish(task, note string) {
	l.t.Helper()
	l.send(wire.FromAgent{Result: &wire.Result{Task: task, Note: note}})
}

func (l *link) next() (message wire.FromServer) {
	l.t.Helper()
	check(l.t, wsjson.Read(l.server.ctx, l.conn, &message))
	return message
}

// roundTrip proves that the stream works, that the server had nothing else to send,
// and that it has applied all that was sent before.
func (l *link) roundTrip() {
	l.t.Helper()
	id := rand.Text()
	call := l.server.start(l.server.ctx, l.name, wire.Task{ID: id}, 0)
	equal(l.t, wire.FromServer{Task: &wire.Task{ID: id}}, l.next())
	l.finish(id, "done")
	call.wantNote(l.t, "done")
}

func (l *link) wantClosed(reason string) {
	l.t.Helper()
	_, _, err := l.conn.Read(l.server.ctx)
	check(l.t, l.server.ctx.Err())
	wantText(l.t, err, reason)
}

func someFacts() wire.Facts {
	return wire.Facts{IP: "127.0.0.1", CPUs: 4, Java: []wire.Java{{Home: "/opt/java", Major: 17}}}
}

func datanode(host string, state wire.State) wire.InstanceStatus {
	return wire.InstanceStatus{Ref: render.Ref{Cluster: "demo", Service: "hdfs", Component: "datanode", Host: host}, State: state}
}
