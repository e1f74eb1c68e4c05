package fleet

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/limit"
	"howdah.dev/howdah/internal/wire"
)

const moment = time.Millisecond

func padded(text string, size int) []byte { return []byte(text + strings.Repeat(" ", size-len(text))) }

func TestHowLargeAnAgentsInputMayBe(t *testing.T) {
	s := serve(t)
	a := s.joined("w1")
	for path, within := range map[string]int{wire.PathJoin: 403, wire.PathCertificate: 400} {
		a.request(http.MethodPost, path, http.Header{}, padded("{}", 32<<10)).want(within, "")
		a.request(http.MethodPost, path, http.Header{}, padded("{}", 32<<10+1)).want(413, "the limit is 32 KiB")
	}
	for size, status := range map[int]int{16 << 10: 200, 20 << 10: 431} { // net/http allows 4 KiB more than it is told
		a.request(http.MethodGet, wire.PathCertificate, http.Header{"Padding": {strings.Repeat("x", size)}}, nil).want(status, "")
	}

	link := a.connect()
	check(t, link.conn.Write(s.ctx, websocket.MessageText, padded("{}", 8<<20)))
	link.roundTrip()
	link.conn.CloseRead(s.ctx)
	_ = link.conn.Write(s.ctx, websocket.MessageText, padded("{}", 8<<20+1)) // the server may hang up first
	s.awaitOffline("w1")
}

func TestAFastAgentIsSlowedAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInMemory(t)
		link := s.joined("w1").connect()
		// delay is that of a last message of some size, which follows a number of small ones.
		delay := func(small, size int) time.Duration {
			time.Sleep(5 * time.Second) // for a full allowance
			began := time.Now()
			for range small {
				check(t, link.conn.Write(s.ctx, websocket.MessageText, []byte("{}")))
			}
			check(t, link.conn.Write(s.ctx, websocket.MessageText, padded(fmt.Sprintf(`{"facts": {"cpus": %d}}`, size), size)))
			s.await("the last message counts", func() bool { return s.host("w1").Facts.CPUs == size })
			return s.host("w1").LastSeen.Sub(began).Round(10 * time.Millisecond)
		}
		equal(t, 0, delay(9999, 4<<10-1))
		equal(t, time.Second, delay(11_999, 100))
		equal(t, time.Second/2, delay(9999, 1000*(4<<10)))
	})
}

func TestOnlyRefusedJoinsAreSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInMemory(t)
		member, stranger := s.joined("w1"), s.newAgent("w2")
		token, _ := s.token("", time.Hour)
		token.Secret = "wrong"
		for range 999 { // without their handshakes, which would take seconds
			check(t, s.refusedJoins.Take(limit.Source(s.address)))
		}
		stranger.join(token).want(403, "unknown")
		time.Sleep(time.Second - moment)
		stranger.join(token).want(429, "too many joins from this address have been refused: try again in 1 s")
		s.joined("w3")
		member.get(wire.PathCertificate).want(200, "")
		time.Sleep(2 * moment)
		stranger.join(token).want(403, "unknown")
		stranger.join(token).want(429, "too many joins")
	})
}

func TestHowOftenAHostMayRenew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInMemory(t)
		w1, w2 := s.joined("w1"), s.joined("w2")
		// One that gets past the limit is refused for its empty request.
		renew := func(a *agent) reply {
			return a.request(http.MethodPost, wire.PathCertificate, http.Header{}, []byte("{}"))
		}
		for range 10 {
			renew(w1).want(400, "certificate request")
		}
		time.Sleep(time.Minute - moment)
		renew(w1).want(429, "too many certificates: try again in 1 s")
		renew(w2).want(400, "certificate request")
		time.Sleep(2 * moment)
		renew(w1).want(400, "certificate request")
		renew(w1).want(429, "too many certificates: try again in 60 s")
	})
}

// requestSlowly pauses before its handshake, in its request and before it reads the answer, and reports whether it got all of that.
func (a *agent) requestSlowly(path string, handshake, request, answer time.Duration) bool {
	plain, err := a.server.dial(a.server.ctx, "", "")
	check(a.t, err)
	defer func() { _ = plain.Close() }()
	connection := tls.Client(plain, a.tlsConfig())
	time.Sleep(handshake)
	_, _ = io.WriteString(connection, "GET "+path+" HTTP/1.1\r\n") // the answer shows a failure
	time.Sleep(request)
	_, _ = io.WriteString(connection, "Host: howdah\r\n\r\n")
	time.Sleep(answer)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}

func TestHowSlowAnAgentMayBe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInMemory(t)
		a := s.joined("w1")
		file, err := db.PutBlob(s.ctx, s.db, make([]byte, 1<<20))
		check(t, err)
		_, err = s.openCall("w1", "task", []string{file})
		check(t, err)
		for _, over := range []time.Duration{moment, -moment} {
			within := over < 0
			equal(t, within, a.requestSlowly(wire.PathCertificate, 30*time.Second+over, 0, 0))
			equal(t, within, a.requestSlowly(wire.PathCertificate, 0, 30*time.Second+over, 0))
			equal(t, within, a.requestSlowly(wire.PathFiles+file, 0, 0, 2*time.Minute+over))

			link := a.dial()
			time.Sleep(30*time.Second + over)
			_ = link.conn.Write(s.ctx, websocket.MessageText, []byte(`{"hello": {"protocol": 1}}`)) // the host's state shows a failure
			synctest.Wait()
			equal(t, within, s.host("w1").Online)
		}
	})
}
