package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"howdah.dev/howdah/internal/wire"
)

// maxCloseReason is the room in a WebSocket close frame.
const maxCloseReason = 123

// stream is one connection from an agent. One goroutine reads it and another writes
// it, so a slow agent holds up only the calls that wait for that agent.
type stream struct {
	conn   *websocket.Conn
	remote string
	// protocol is the agent's. It is set before the stream becomes its host's.
	protocol int
	// outbox has no buffer: a message stays with its Call until it can be written.
	outbox chan []byte
	// dismissed has room for the one reason sent when the stream stops being its host's.
	dismissed chan string
}

func (f *Fleet) serveStream(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }() // often closed already
	conn.SetReadLimit(wire.MaxMessageBytes)
	s := &stream{conn: conn, remote: r.RemoteAddr, outbox: make(chan []byte), dismissed: make(chan string, 1)}

	id := identityOf(r)
	log := f.log.With("host", id.name, "remote", s.remote)
	hello, err := s.readHello(r.Context())
	var m *member
	if err == nil {
		m, err = f.attach(id, s, hello)
	}
	if err != nil {
		if r.Context().Err() == nil {
			log.Warn("agent refused", "reason", err)
			s.close(err.Error())
		}
		return
	}
	log.Info("agent connected", "version", hello.Version)
	if err := f.converse(r.Context(), m, s); r.Context().Err() == nil {
		log.Info("agent disconnected", "reason", err)
	}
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
func (f *Fleet) attach(id identity, s *stream, hello *wire.Hello) (*member, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, err := f.memberFor(id)
	if err != nil {
		return nil, err
	}
	m.Version, m.LastSeen = hello.Version, now()
	f.setFacts(m, hello.Facts)
	m.setReport(hello.Report)
	s.protocol = hello.Protocol
	f.setStream(m, s, "another agent connected as this host, from "+s.remote)
	return m, nil
}

// converse runs a stream until it ends, takes the host offline, and returns the cause.
func (f *Fleet) converse(ctx context.Context, m *member, s *stream) error {
	ctx, end := context.WithCancelCause(ctx)
	var both sync.WaitGroup
	both.Go(func() { end(f.receive(ctx, m, s)) })
	both.Go(func() { end(f.transmit(ctx, m, s)) })
	<-ctx.Done()

	f.mu.Lock()
	if m.stream == s {
		f.setStream(m, nil, "the stream broke")
	}
	f.mu.Unlock()
	both.Wait()
	return context.Cause(ctx)
}

func (f *Fleet) receive(ctx context.Context, m *member, s *stream) error {
	for {
		message, err := s.read(ctx)
		if err != nil {
			return err
		}
		f.apply(m, s, message)
	}
}

func (f *Fleet) transmit(ctx context.Context, m *member, s *stream) error {
	withTimeout := func(send func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, f.timing.peerTimeout)
		defer cancel()
		return send(ctx)
	}
	pings := time.NewTicker(f.timing.pingInterval)
	defer pings.Stop()
	for {
		select {
		case message := <-s.outbox:
			err := withTimeout(func(ctx context.Context) error { return s.conn.Write(ctx, websocket.MessageText, message) })
			if err != nil {
				return fmt.Errorf("cannot send to the agent: %w", err)
			}
		case <-pings.C:
			if err := withTimeout(s.conn.Ping); err != nil {
				return fmt.Errorf("the agent did not answer a ping: %w", err)
			}
			f.apply(m, s, wire.FromAgent{}) // a pong is a sign of life like any message
		case reason := <-s.dismissed:
			s.close(reason)
			return errors.New(reason)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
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
