package entrance

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"time"

	"howdah.dev/howdah/client"
)

// These tell the coordinator about the client. They count only on a connection from a server, which always sets them.
const (
	headerRemote = "Howdah-Peer-Remote"
	headerTLS    = "Howdah-Peer-Tls"
)

// ServeHTTP has the coordinator answer. A request that a change of coordinator interrupts is
// sent again if it only reads, or if no coordinator has seen it.
func (e *Entrance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	repeatable := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0
	err := e.persist(r.Context(), func(to *route) bool {
		attempt := e.pass
		if to.local != nil {
			attempt = serveHere
		}
		switch attempt(w, r, to, repeatable) {
		case answered:
			return true
		case interrupted:
			if !repeatable {
				unavailable(w, "the coordinator changed during the request, which may or may not have taken effect")
				return true
			}
		}
		return false
	})
	if err != nil {
		unavailable(w, "no coordinator can be reached; see the logs of the servers and of PostgreSQL")
	}
}

type outcome int

const (
	answered outcome = iota
	unsent
	interrupted
)

func serveHere(w http.ResponseWriter, r *http.Request, to *route, repeatable bool) outcome {
	term := to.local
	if !term.certain() || !repeatable && !term.admitChange() {
		return unsent
	}
	if !repeatable {
		defer term.changes.Done()
	}
	if !term.serve(w, r) {
		return interrupted
	}
	return answered
}

func (e *Entrance) pass(w http.ResponseWriter, r *http.Request, to *route, repeatable bool) (result outcome) {
	transport := to.reads
	if !repeatable {
		transport = e.transport(to, carriesChange)
	}
	proxy := httputil.ReverseProxy{
		Transport: transport, ErrorLog: slog.NewLogLogger(e.log.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "http", peerName, r.URL.RawQuery
			// The coordinator judges these as it would from a client of its own.
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				p.Out.Header[name] = r.Header[name]
			}
			p.Out.Header.Set(headerRemote, r.RemoteAddr)
			p.Out.Header.Set(headerTLS, strconv.FormatBool(r.TLS != nil))
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if result = interrupted; errors.Is(err, errNoCoordinator) {
				result = unsent
			}
		},
	}
	sent := r.WithContext(r.Context())
	sent.Body = io.NopCloser(r.Body) // a failed attempt must leave it for the next
	proxy.ServeHTTP(w, sent)
	return result
}

func (e *Entrance) transport(to *route, carries string) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return e.dial(ctx, to, greeting{Carries: carries})
		},
		DisableKeepAlives: carries == carriesChange, DisableCompression: true,
		MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute, ExpectContinueTimeout: time.Second,
	}
}

// passedConn brings requests from another server, for the term that welcomed it.
type passedConn struct {
	net.Conn
	term *Term
}

type termKey struct{}

func servePassed(w http.ResponseWriter, r *http.Request) {
	r.RemoteAddr, r.TLS = r.Header.Get(headerRemote), nil
	if r.Header.Get(headerTLS) == "true" {
		r.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	if term := r.Context().Value(termKey{}).(*Term); !term.certain() || !term.serve(w, r) {
		panic(http.ErrAbortHandler) // the other server decides whether to try again
	}
}

func unavailable(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "1")
	w.Header().Set(client.HeaderAPI, "v1")
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(client.Error{Status: http.StatusServiceUnavailable, Code: client.CodeFailed, Message: message}) // the client has gone if this fails
}
