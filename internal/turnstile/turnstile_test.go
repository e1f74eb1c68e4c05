package turnstile

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/wire/wiretest"
)

// hello is a record with one whole message, of one byte.
const hello = "\x16\x03\x01\x00\x05" + "\x01\x00\x00\x01" + "!"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// door is a server that notes who has got through, and answers nobody until it is told to.
type door struct {
	*Turnstile
	t   *testing.T
	log strings.Builder

	mu      sync.Mutex
	through []string
}

type visitor struct {
	client, server net.Conn
	// read has what the server has read until the end, once that has come.
	read chan string
	err  error
}

func inBubble(t *testing.T, turns int, test func(*door)) {
	synctest.Test(t, func(t *testing.T) {
		d := &door{t: t}
		d.Turnstile = New(turns, slog.New(slog.NewTextHandler(&d.log, nil)))
		test(d)
	})
}

func (d *door) visit(name, says string) *visitor {
	v, listener, dialled := &visitor{read: make(chan string, 1)}, wiretest.Listen(64<<10), make(chan net.Conn)
	go func() { dialled <- must(listener.Dial(d.t.Context(), "", "")) }()
	v.server, v.client = must(d.Listener(listener).Accept()), <-dialled
	d.t.Cleanup(func() { _, _ = v.client.Close(), v.server.Close() })
	go func() {
		first := make([]byte, 1)
		if _, v.err = v.server.Read(first); v.err != nil {
			v.read <- ""
			return
		}
		d.mu.Lock()
		d.through = append(d.through, name)
		d.mu.Unlock()
		rest, _ := io.ReadAll(v.server)
		v.read <- string(first) + string(rest)
	}()
	v.say(says)
	return v
}

func (v *visitor) say(text string) {
	must(io.WriteString(v.client, text))
	synctest.Wait()
}

func (v *visitor) answer() { must(io.WriteString(v.server, "answer")) }

func (v *visitor) wantRefusal(t *testing.T, want error) {
	t.Helper()
	if <-v.read; !errors.Is(v.err, want) {
		t.Errorf("got %v, want %v", v.err, want)
	}
}

func (d *door) want(names ...string) {
	d.t.Helper()
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Equal(d.through, names) {
		d.t.Fatalf("%q are through, want %q", d.through, names)
	}
}

func TestTurnsGoInOrderAndEndWithAnAnswerOrAClose(t *testing.T) {
	inBubble(t, 2, func(d *door) {
		a, b := d.visit("a", hello), d.visit("b", hello)
		for _, name := range []string{"c", "d", "e"} {
			d.visit(name, hello)
		}
		d.want("a", "b")
		b.answer()
		d.want("a", "b", "c")
		b.answer()
		_ = b.server.Close()
		d.want("a", "b", "c")
		_ = a.server.Close()
		d.want("a", "b", "c", "d")
	})
}

func TestASlowClientHoldsUpNobody(t *testing.T) {
	for cut := range len(hello) {
		inBubble(t, 1, func(d *door) {
			slow := d.visit("slow", hello[:cut])
			quick := d.visit("quick", hello)
			slow.say(hello[cut:])
			d.want("quick")
			quick.answer()
			d.want("quick", "slow")
		})
	}
}

func TestWhatAServerMightNotAnswerHasNoTurn(t *testing.T) {
	for name, says := range map[string]string{
		"plain HTTP":          "GET / HTTP/1.1\r\n",
		"a hello in parts":    "\x16\x03\x01\x00\x05" + "\x01\x00\x00\x02" + "!",
		"an empty record":     "\x16\x03\x01\x00\x00",
		"an oversized record": "\x16\x03\x01\xff\xff",
	} {
		inBubble(t, 1, func(d *door) {
			odd := d.visit(name, says)
			d.visit("agent", hello)
			d.want(name, "agent")
			if _ = odd.client.Close(); <-odd.read != says {
				d.t.Errorf("%s did not arrive whole", name)
			}
		})
	}
}

func TestNoByteIsLostToAWait(t *testing.T) {
	for _, early := range []bool{false, true} {
		inBubble(t, 1, func(d *door) {
			first, second := d.visit("first", hello), d.visit("second", hello)
			if !early {
				first.answer()
				d.want("first", "second")
			}
			second.say("and the rest")
			_ = second.client.Close()
			if got := <-second.read; got != hello+"and the rest" {
				d.t.Errorf("with the rest before the turn (%t), got %q", early, got)
			}
		})
	}
}

func TestWhoeverGivesUpCostsNoTurn(t *testing.T) {
	inBubble(t, 1, func(d *door) {
		first, gone, late := d.visit("first", hello), d.visit("gone", hello), d.visit("late", hello)
		d.visit("patient", hello)
		_ = gone.client.Close()
		gone.wantRefusal(d.t, io.EOF)
		_ = late.server.SetReadDeadline(time.Now().Add(time.Second))
		late.wantRefusal(d.t, os.ErrDeadlineExceeded)
		first.answer()
		d.want("first", "patient")
	})
}

func TestOnlySoManyWait(t *testing.T) {
	inBubble(t, 1, func(d *door) {
		d.maxWaiting = 1
		first, second := d.visit("first", hello), d.visit("second", hello)
		for _, pause := range []time.Duration{0, 0, 0, time.Minute} {
			time.Sleep(pause)
			d.visit("one too many", hello).wantRefusal(d.t, ErrFull)
		}
		if got := regexp.MustCompile(`warning=\d+`).FindAllString(d.log.String(), -1); !slices.Equal(got, []string{"warning=1", "warning=3"}) {
			d.t.Errorf("the log has %q", d.log.String())
		}
		first.answer()
		d.want("first", "second")
		d.visit("third", hello)
		second.answer()
		d.want("first", "second", "third")
	})
}
