package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/wire/wiretest"
)

const (
	answerSize = 256 << 10
	moment     = time.Millisecond
)

// caller has one connection to the users' door. It is in memory, so that the clock of synctest can run.
type caller struct {
	net.Conn
	answers *bufio.Reader
}

// send ignores a connection that was cut, which the answer shows.
func (c caller) send(text string) { _, _ = io.WriteString(c, text) }

// served reports whether a whole answer with the status 200 comes, when it is read in pieces of 64 KiB.
func (c caller) served(pause time.Duration) bool {
	response, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	for read := 0; read < answerSize && err == nil; read += 64 << 10 {
		time.Sleep(pause)
		_, err = io.CopyN(io.Discard, response.Body, 64<<10)
	}
	return err == nil && response.StatusCode == http.StatusOK
}

func callUsersDoor(t *testing.T) caller {
	listener := wiretest.Listen(4 << 10)
	handler := AccessConfig{}.surround(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Length", fmt.Sprint(answerSize))
		_, _ = w.Write(make([]byte, answerSize))
	}))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- (&doors{users: listener}).serveUsers(ctx, handler, slog.New(slog.DiscardHandler)) }()
	connection, err := listener.Dial(ctx, "", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = connection.Close()
		if stop(); <-ended != nil {
			t.Error("the door did not close cleanly")
		}
	})
	return caller{connection, bufio.NewReader(connection)}
}

func TestHowSlowAUserMayBe(t *testing.T) {
	const head = "POST / HTTP/1.1\r\nHost: howdah\r\n"
	pausing := func(before, after string) func(caller, time.Duration) bool {
		return func(c caller, pause time.Duration) bool {
			c.send(before)
			time.Sleep(pause)
			c.send(after)
			return c.served(0)
		}
	}
	for name, edge := range map[string]struct {
		within, beyond time.Duration
		served         func(caller, time.Duration) bool
	}{
		"headers":           {10*time.Second - moment, 10*time.Second + moment, pausing(head, "\r\n")},
		"a pause in a body": {time.Minute - moment, time.Minute + moment, pausing(head+"Content-Length: 2\r\n\r\na", "b")},
		"each KiB of a long body": {time.Second, 1050 * time.Millisecond, func(c caller, pause time.Duration) bool {
			c.send(fmt.Sprintf("%sContent-Length: %d\r\n\r\n", head, 2000<<10))
			for range 2000 {
				time.Sleep(pause)
				c.send(strings.Repeat("x", 1<<10))
			}
			return c.served(0)
		}},
		"each 64 KiB of an answer": {time.Minute - moment, time.Minute + moment, func(c caller, pause time.Duration) bool {
			c.send(head + "\r\n")
			return c.served(pause)
		}},
		"an idle connection": {2*time.Minute - moment, 2*time.Minute + moment, func(c caller, pause time.Duration) bool {
			c.send(head + "\r\n")
			return c.served(0) && pausing("", head+"\r\n")(c, pause)
		}},
	} {
		for pause, want := range map[time.Duration]bool{edge.within: true, edge.beyond: false} {
			synctest.Test(t, func(t *testing.T) {
				if got := edge.served(callUsersDoor(t), pause); got != want {
					t.Errorf("%s, with %s: served is %t", name, pause, got)
				}
			})
		}
	}
}
