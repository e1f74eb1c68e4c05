package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"howdah.dev/howdah/internal/wire"
)

// maxCloseReason is the room in a WebSocket close frame.
const maxCloseReason = 123

// An agent's messages are taken in at so many a second, where each messageUnit of bytes counts as one more.
// One that sends more is slowed and not refused, so no Result is lost.
const (
	messageRate, messageBurst = 2000, 10_000
	messageUnit               = 4 << 10
)

// stream is one connection from an agent. At rest it has one goroutine, which reads it.
type stream struct {
	conn   *websocket.Conn
	remote string
	pace   *rate.Limiter
	// ctx lasts as long as the stream.
	ctx context.Context
	end context.CancelCauseFunc
	// member, protocol, recalls and silence are set before the stream becomes its host's.
	member   *member
	protocol int
	recalls  bool
	// silence has the agent pinged, unless its own pings put that off.
	silence *time.Timer

	// turn is full while somebody writes. A message stays with its Call until it can be written.
	turn chan struct{}
	// recalled holds the last of each hook, and belongs to whoever has the turn.
	recalled map[string]wire.Recall
}

func (f *Fleet) serveStream(w http.ResponseWriter, r *http.Request) {
	s := &stream{remote: r.RemoteAddr, turn: make(chan struct{}, 1)}
	if f.Shared {
		w.Header().Set(wire.HeaderShared, "true")
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OnPingReceived: func(context.Context, []byte) bool { f.heard(s); return true },
		OnPongReceived: func(context.Context, []byte) { f.heard(s) },
	})
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(wire.MaxMessageBytes)
	s.conn, s.pace = conn, rate.NewLimiter(messageRate, messageBurst)
	s.ctx, s.end = context.WithCancelCause(f.serving)

	id := identityOf(r)
	log := f.log.With("host", id.Name, "remote", s.remote)
	hello, err := s.readHello(s.ctx)
	if err == nil {
		err = f.attach(id, s, hello)
	}
	if err != nil {
		if f.serving.Err() == nil {
			log.Log(s.ctx, severityOf(err), "agent refused", "reason", err)
			s.close(err.Error())
		}
		s.end(err)
		_ = conn.CloseNow() // often closed already
		return
	}
	log.Info("agent connected", "version", hello.Version)
	// The request and the stack of its handshake would double what a host costs.
	f.streams.Go(func() {
		if err := f.converse(s.member, s); f.serving.Err() == nil {
			log.Info("agent disconnected", "reason", err)
		}
	})
}

func (s *stream) readHello(ctx context.Context) (*wire.Hello, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message, err := s.read(ctx)
	// The protocol is checked before err, since a newer Hello may decode only in part.
	switch hello := message.Hello; {
	case hello != nil && hello.Protocol > wire.Protocol:
		return nil, fmt.Errorf("the agent speaks protocol %d but the server only %d: upgrade the server first", hello.Protocol, wire.Protocol)
	case err != nil:
		return nil, err
	case hello == nil || hello.Protocol < 1:
		return nil, errors.New("a stream must open with a hello that names its protocol")
	default:
		return hello, nil
	}
}

func (s *stream) read(ctx context.Context) (wire.FromAgent, error) {
	var message wire.FromAgent
	_, encoded, err := s.conn.Read(ctx)
	if err == nil {
		err = s.pace.WaitN(ctx, 1+len(encoded)/messageUnit)
	}
	if err != nil {
		return message, err
	}
	if err := json.Unmarshal(encoded, &message); err != nil {
		return message, fmt.Errorf("cannot read the agent's message: %w", err)
	}
	return message, nil
}

// close tells the agent why, if it is still listening.
func (s *stream) close(reason string) {
	reason = reason[:min(len(reason), maxCloseReason)]
	_ = s.conn.Close(websocket.StatusPolicyViolation, strings.ToValidUTF8(reason, ""))
}

// attach brings a host online. It checks the identity again, because the host may
// have been removed while the server waited for its Hello.
func (f *Fleet) attach(id identity, s *stream, hello *wire.Hello) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, err := f.memberFor(id)
	if err != nil {
		return err
	}
	if !m.arrived && !m.LastSeen.IsZero() {
		f.grace.extend()
	}
	m.Version, m.LastSeen, m.arrived = hello.Version, now(), true
	f.setFacts(m, hello.Facts)
	m.setReport(hello.Report)
	s.member, s.protocol, s.recalls = m, hello.Protocol, hello.Recalls
	s.silence = time.AfterFunc(f.timing.pingInterval, func() { f.ping(s) })
	f.setStream(m, s, "another agent connected as this host, from "+s.remote)
	return nil
}

// converse runs a stream until it ends, takes the host offline, and returns the cause.
func (f *Fleet) converse(m *member, s *stream) error {
	for s.ctx.Err() == nil {
		if message, err := s.read(s.ctx); err != nil {
			s.end(err)
		} else {
			f.apply(m, s, message)
		}
	}
	s.silence.Stop()
	f.mu.Lock()
	if m.stream == s {
		f.setStream(m, nil, "the stream broke")
	}
	f.mu.Unlock()
	_ = s.conn.CloseNow() // often closed already
	return context.Cause(s.ctx)
}

// apply takes in one message. It ignores a dismissed stream, whose late Report could
// undo a newer one; a task whose Result is lost that way is sent again.
func (f *Fleet) apply(m *member, s *stream, message wire.FromAgent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.stream != s {
		return
	}
	m.LastSeen = now()
	if message.Facts != nil {
		f.setFacts(m, *message.Facts)
	}
	if message.Report != nil {
		m.setReport(*message.Report)
	}
	f.viewEnded = f.viewEnded || message.Facts != nil || message.Report != nil
	if message.Facts != nil || message.Report != nil || m.LastSeen.Sub(m.savedAt) > lastSeenInterval {
		f.unsaved[m] = struct{}{}
	}
	for _, c := range m.calls {
		c.notify(message)
	}
}

// setReport keeps only the host's own instances. The caller holds Fleet.mu.
func (m *member) setReport(report wire.Report) {
	m.Instances = slices.DeleteFunc(report.Instances, func(status wire.InstanceStatus) bool { return status.Host != m.Name })
}
