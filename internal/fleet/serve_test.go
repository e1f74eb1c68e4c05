package fleet

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/turnstile"
	"howdah.dev/howdah/internal/wire"
)

func TestDownloads(t *testing.T) {
	s := serve(t)
	a := s.joined("w1")
	content := []byte("0123456789")
	name, err := db.PutBlob(s.ctx, s.db, content)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(string(s.archives), name), content, 0o600))

	a.get(wire.PathFiles+name).want(403, "no task of this host")
	own, err := s.openCall("w1", "task", []string{name, digest.Of(nil)})
	check(t, err)
	other := s.joined("w2")

	for _, route := range []string{wire.PathFiles, wire.PathSoftware} {
		equal(t, string(content), a.get(route+name).body)
		other.get(route+name).want(403, "no task of this host")
		rest := a.request(http.MethodGet, route+name, http.Header{"Range": {"bytes=6-"}}, nil)
		equal(t, http.StatusPartialContent, rest.status)
		equal(t, "6789", rest.body)
		a.get(route+digest.Of(nil)).want(404, digest.Of(nil))
		a.get(route+"..%2Fhowdah.db").want(400, "digest")
	}
	s.closeCall(own)
	a.get(wire.PathSoftware+name).want(403, "no task of this host")
}

func TestServeEndsStreamsThatNeverSaidHello(t *testing.T) {
	s := serve(t)
	link := s.joined("w1").dial()
	s.stop()
	link.wantClosed("")
}

func TestServeReportsABrokenListener(t *testing.T) {
	s := serve(t)
	listener := listen(t)
	check(t, listener.Close())
	wantText(t, s.Serve(s.ctx, listener), "cannot serve agents on 127.0.0.1")
}

func TestADownloadWaitsForItsTaskToBeSentAgain(t *testing.T) {
	s := serve(t, func(periods *timing) { periods.grantWait = time.Hour })
	a := s.joined("w1")
	name, err := db.PutBlob(s.ctx, s.db, []byte("content"))
	check(t, err)
	go func() {
		s.await("the download waits", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return len(s.watchers["w1"]) > 0
		})
		s.start(s.ctx, "w1", wire.Task{Configure: &render.Instance{Files: []render.File{{Digest: name}}}}, time.Hour)
	}()
	a.get(wire.PathFiles+name).want(200, "content")
}

func TestAHandshakeWaitsForItsTurnAndAStreamDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInMemory(t)
		early, late := s.joined("early").connect(), s.joined("late")
		defer early.drop()
		var holders []*turnstile.Conn
		for range runtime.GOMAXPROCS(0) {
			holder := s.handshakes.Guard(nil, []byte("\x16\x03\x01\x00\x04\x01\x00\x00\x00"))
			check(t, holder.Wait())
			holders = append(holders, holder)
		}
		const held = 5 * time.Second
		time.AfterFunc(held, holders[0].Leave)
		began := time.Now()
		early.roundTrip()
		equal(t, 0, time.Since(began))
		defer late.connect().drop()
		equal(t, held, time.Since(began).Round(time.Second))
	})
}

func TestPlainHTTPIsToldWhatIsWrong(t *testing.T) {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", serve(t).address)
	check(t, err)
	defer func() { _ = conn.Close() }()
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: howdah\r\n\r\n")
	check(t, err)
	answer, err := io.ReadAll(conn)
	if err != nil || !strings.Contains(string(answer), "HTTP request to an HTTPS server") {
		t.Errorf("got %q, and %v", answer, err)
	}
}
