package fleet

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/coder/websocket"

	"howdah.dev/howdah/internal/wire"
)

func TestHostFollowsItsAgent(t *testing.T) {
	s := serve(t)
	link := s.joined("w1").connect(datanode("w2", wire.Crashed), datanode("w1", wire.Starting))
	equal(t, someFacts(), s.host("w1").Facts)
	equal(t, []wire.InstanceStatus{datanode("w1", wire.Starting)}, s.host("w1").Instances)

	s.host("w1").Instances[0].State = wire.Crashed
	s.Hosts()[0].Facts.Java[0].Major = 8
	equal(t, wire.Starting, s.host("w1").Instances[0].State)
	equal(t, someFacts(), s.host("w1").Facts)

	link.send(map[string]any{"added_later": true})
	link.send(wire.FromAgent{Facts: &wire.Facts{CPUs: 8}})
	link.report(datanode("w1", wire.Healthy), datanode("w2", wire.Crashed))
	link.roundTrip()
	link.drop()
	s.awaitOffline("w1")
	equal(t, wire.Facts{CPUs: 8}, s.host("w1").Facts)
	equal(t, []wire.InstanceStatus{datanode("w1", wire.Healthy)}, s.host("w1").Instances)
}

func TestAwaitOnline(t *testing.T) {
	s := serve(t)
	ended, cancel := context.WithCancel(s.ctx)
	cancel()
	_, err := s.AwaitOnline(ended, "w1")
	equal(t, true, errors.Is(err, context.Canceled))

	online := make(chan Host, 1)
	go func() {
		host, _ := s.AwaitOnline(s.ctx, "w1") // a failure shows as an empty host
		online <- host
	}()
	s.joined("w1").connect()
	equal(t, someFacts(), (<-online).Facts)
	equal(t, 0, len(s.watchers))
}

func TestSecondStreamReplacesFirst(t *testing.T) {
	s := serve(t)
	a := s.joined("w1")
	first := a.connect()
	call := s.start(s.ctx, "w1", wire.Task{ID: "t"}, 0)
	first.next()

	second := a.connect(datanode("w1", wire.Healthy))
	first.report(datanode("w1", wire.Crashed))
	first.finish("t", "stale")
	first.wantClosed("another agent connected")
	equal(t, "t", second.next().Task.ID)
	second.finish("t", "current")
	call.wantNote(t, "current")
	equal(t, wire.Healthy, s.host("w1").Instances[0].State)
}

func TestBadOpeningLeavesTheCurrentStream(t *testing.T) {
	s := serve(t)
	a := s.joined("w1")
	current := a.connect()
	for _, test := range []struct {
		opening any
		reason  string
	}{
		{wire.FromAgent{Hello: &wire.Hello{Protocol: wire.Protocol + 1}}, "upgrade the server"},
		{map[string]any{"hello": map[string]any{"protocol": wire.Protocol + 1, "facts": "reshaped"}}, "upgrade the server"},
		{wire.FromAgent{Hello: &wire.Hello{}}, "must open with a hello"},
		{wire.FromAgent{Report: &wire.Report{}}, "must open with a hello"},
		{"text", "cannot read"},
	} {
		link := a.dial()
		link.send(test.opening)
		link.wantClosed(test.reason)
	}
	current.roundTrip()
}

func TestBadMessageEndsTheStream(t *testing.T) {
	s := serve(t)
	link := s.joined("w1").connect()
	check(t, link.conn.Write(s.ctx, websocket.MessageText, []byte("{")))
	s.awaitOffline("w1")
}

func TestSilentAgentGoesOffline(t *testing.T) {
	s := serve(t, func(t *timing) { t.pingInterval, t.peerTimeout = time.Millisecond, 10*time.Millisecond })
	s.joined("w1").connect()
	s.awaitOffline("w1")
}

func TestPongCountsAsSeen(t *testing.T) {
	s := serve(t, func(t *timing) { t.pingInterval = time.Millisecond })
	link := s.joined("w1").connect()
	connected := s.host("w1").LastSeen
	link.conn.CloseRead(s.ctx)
	s.await("w1 is seen again", func() bool { return s.host("w1").LastSeen.After(connected) })
}
