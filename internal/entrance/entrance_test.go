package entrance

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db/dbtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCA(t *testing.T) *auth.CA {
	return must(auth.New(t.Context(), dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db")))).CA()
}

func open(t *testing.T, ca *auth.CA) (*Entrance, net.Addr) {
	e, listener := New(ca, slog.New(slog.DiscardHandler)), must(net.Listen("tcp", "127.0.0.1:0"))
	var serving sync.WaitGroup
	serving.Go(func() { e.ServeAgents(t.Context(), listener) })
	t.Cleanup(func() { e.Hold(); serving.Wait() })
	return e, listener.Addr()
}

// openPair returns the term of a coordinator that echoes, and a server that passes to it.
func openPair(t *testing.T) (*Term, *Entrance, net.Addr) {
	ca := newCA(t)
	coordinator, address := open(t, ca)
	front, frontAddress := open(t, ca)
	term := coordinator.Coordinate(t.Context(), 1, http.HandlerFunc(echo), certain, address)
	front.Forward(1, address.String())
	return term, front, frontAddress
}

func certain() error { return nil }

func echo(w http.ResponseWriter, r *http.Request) {
	_, _ = fmt.Fprint(w, r.RemoteAddr, " ", r.Host, " ", r.TLS != nil, " ", string(must(io.ReadAll(r.Body))))
}

func ask(e *Entrance, method, body string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, "https://howdah.test/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set(headerRemote, "198.51.100.1:1")
	e.ServeHTTP(answer, request)
	return answer
}

func TestTheCoordinatorSeesTheRealClient(t *testing.T) {
	term, front, frontAddress := openPair(t)
	if got := ask(front, http.MethodPost, "text").Body.String(); got != "192.0.2.1:1234 howdah.test true text" {
		t.Errorf("the coordinator saw %q", got)
	}

	agent := must(net.Dial("tcp", frontAddress.String()))
	defer func() { _ = agent.Close() }()
	must(io.WriteString(agent, "hello"))
	arrived, first := must(term.Agents().Accept()), make([]byte, 5)
	defer func() { _ = arrived.Close() }()
	if must(io.ReadFull(arrived, first)); string(first) != "hello" || arrived.RemoteAddr().String() != agent.LocalAddr().String() {
		t.Errorf("%q came from %s, and the agent is at %s", first, arrived.RemoteAddr(), agent.LocalAddr())
	}
}

func TestOnlyWhatIsSafeIsSentAgain(t *testing.T) {
	ca := newCA(t)
	for _, here := range []bool{true, false} {
		for method, want := range map[string]int{http.MethodGet: http.StatusOK, http.MethodPost: http.StatusServiceUnavailable} {
			first, firstAddress := open(t, ca)
			second, secondAddress := open(t, ca)
			front := first
			if !here {
				front, _ = open(t, ca)
				front.Forward(1, firstAddress.String())
			}
			term, end := context.WithCancel(t.Context())
			first.Coordinate(term, 1, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				end()
				second.Coordinate(t.Context(), 2, http.HandlerFunc(echo), certain, secondAddress)
				front.Forward(2, secondAddress.String())
				http.Error(w, "the database has gone", http.StatusInternalServerError)
			}), certain, firstAddress)
			if answer := ask(front, method, ""); answer.Code != want {
				t.Errorf("an interrupted %s (at the coordinator: %t) got %d %s", method, here, answer.Code, answer.Body)
			}
			end()
		}
	}
}

func TestAHostIsNoServer(t *testing.T) {
	ca := newCA(t)
	coordinator, address := open(t, ca)
	coordinator.Coordinate(t.Context(), 1, http.HandlerFunc(echo), certain, address)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	request := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: must(x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key))})
	host := must(ca.HostCertificate(peerName, request))

	for name, certificate := range map[string]tls.Certificate{
		"a server":             must(ca.ServerCertificate(peerName)),
		"a host":               {Certificate: [][]byte{host.Raw}, PrivateKey: key, Leaf: host},
		"another installation": must(newCA(t).ServerCertificate(peerName)),
	} {
		caller := newPeers(ca)
		caller.config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
		plain := must(net.Dial("tcp", address.String()))
		if _, err := caller.greet(plain, greeting{Carries: carriesReads, Epoch: 1}); (err == nil) != (name == "a server") {
			t.Errorf("with the certificate of %s: %v", name, err)
		}
		_ = plain.Close()
	}
}

// hello is the shortest thing that passes for the start of a TLS handshake.
const hello = "\x16\x03\x01\x00\x04\x01\x00\x00\x00"

func TestACrowdOfAgentsWaitsAtTheServerThatItCameTo(t *testing.T) {
	term, front, frontAddress := openPair(t)
	arrivals := make(chan net.Conn, 2*relayTurns)
	go func() {
		for arrived, err := term.Agents().Accept(); err == nil; arrived, err = term.Agents().Accept() {
			arrivals <- arrived
		}
	}()
	defer func() { _ = term.Agents().Close() }()
	for range 2 * relayTurns {
		agent := must(net.Dial("tcp", frontAddress.String()))
		defer func() { _ = agent.Close() }()
		must(io.WriteString(agent, hello))
	}

	var unanswered []net.Conn
	for range relayTurns {
		unanswered = append(unanswered, <-arrivals)
	}
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if answer := ask(front, method, ""); answer.Code != http.StatusOK {
			t.Errorf("a %s behind the agents got %d %s", method, answer.Code, answer.Body)
		}
	}
	select {
	case <-arrivals:
		t.Fatalf("more than %d agents were on their way at once", relayTurns)
	case <-time.After(200 * time.Millisecond):
	}

	// An answer and a refusal each make way for the next.
	for i, arrived := range unanswered {
		if i%2 == 0 {
			must(io.WriteString(arrived, "answer"))
			defer func() { _ = arrived.Close() }()
		} else {
			_ = arrived.Close()
		}
		next, got := <-arrivals, make([]byte, len(hello))
		defer func() { _ = next.Close() }()
		if must(io.ReadFull(next, got)); string(got) != hello {
			t.Errorf("an agent that waited has sent %q", got)
		}
	}
}
