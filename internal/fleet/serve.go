package fleet

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"howdah.dev/howdah/internal/wire"
)

const (
	// requestTimeout bounds each of the TLS handshake, a request and a stream's Hello.
	// It is long because a whole fleet reconnects at once after a restart.
	requestTimeout = 30 * time.Second
	// stallTimeout is how long a response may make no progress.
	stallTimeout   = 2 * time.Minute
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 16 << 10
)

// Serve answers agents on l, which it wraps in TLS and closes. When ctx ends it closes
// every stream, saves what the hosts last reported, and returns nil.
func (f *Fleet) Serve(ctx context.Context, l net.Listener) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	f.mu.Lock()
	f.serving, f.grace = serving, newGrace()
	f.mu.Unlock()

	// Close waits for no handler, so each one holds this lock for reading until it returns.
	var handling sync.RWMutex
	routes := f.routes()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handling.RLock()
			defer handling.RUnlock()
			if serving.Err() != nil {
				http.Error(w, "the server is shutting down", http.StatusServiceUnavailable)
				return
			}
			routes.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return serving },
		ReadHeaderTimeout: requestTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      stallTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(httpLog{f.log}, "", 0),
	}

	var background sync.WaitGroup
	background.Go(func() { f.keepSaving(serving) })
	background.Go(func() {
		<-serving.Done()
		_ = server.Close() // can only fail to close a listener that is already broken
	})
	err := server.Serve(tls.NewListener(f.handshakes.Listener(l), f.tlsConfig()))
	stop()
	background.Wait()

	handling.Lock()
	defer handling.Unlock()
	f.streams.Wait()
	f.save(ctx)
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("cannot serve agents on %s: %w", l.Addr(), err)
}

func (f *Fleet) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+wire.PathJoin, f.serveJoin)
	mux.Handle("POST "+wire.PathCertificate, f.membersOnly(f.serveRenewal))
	mux.Handle("GET "+wire.PathCertificate, f.membersOnly(func(http.ResponseWriter, *http.Request) {}))
	mux.Handle("GET "+wire.PathStream, f.membersOnly(f.serveStream))
	mux.Handle("GET "+wire.PathFiles+"{digest}", f.membersOnly(f.serveFile))
	mux.Handle("GET "+wire.PathSoftware+"{digest}", f.membersOnly(f.serveSoftware))
	return mux
}

func (f *Fleet) tlsConfig() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS13,
		GetCertificate: f.auth.CA().Renewing(wire.ServerName).Get,
		ClientAuth:     tls.VerifyClientCertIfGiven, // a joining host has none yet
		ClientCAs:      f.auth.CA().Pool(),
		NextProtos:     []string{"http/1.1"}, // a WebSocket needs it
	}
}

// fail answers a request that the server could not handle. An agent tries those again.
func (f *Fleet) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		f.log.Error("cannot answer an agent", "path", r.URL.Path, "remote", r.RemoteAddr, "error", err)
	}
	http.Error(w, "the server failed to answer: see its log", http.StatusInternalServerError)
}
