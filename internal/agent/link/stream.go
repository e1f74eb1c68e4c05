package link

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"

	"github.com/coder/websocket"

	"howdah.dev/howdah/internal/wire"
)

// Stream is one WebSocket to a server. Any failure ends it.
type Stream struct {
	// LocalIP is this host's end of the connection.
	LocalIP string

	server string
	// shared means that the server may be one of several.
	shared bool
	conn   *websocket.Conn
	ctx    context.Context
	cancel context.CancelCauseFunc
	// recalled belongs to the caller of Receive.
	recalled map[string]wire.Recall
}

// dial opens a stream that lasts until ctx ends, unless dialing ends first.
func dial(ctx, dialing context.Context, client *http.Client, server string) (*Stream, error) {
	s := &Stream{server: server}
	dialing, cancel := context.WithTimeout(dialing, answerTimeout)
	defer cancel()
	dialing = httptrace.WithClientTrace(dialing, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		s.LocalIP, _, _ = net.SplitHostPort(got.Conn.LocalAddr().String())
	}})
	conn, response, err := websocket.Dial(dialing, "wss://"+server+wire.PathStream, &websocket.DialOptions{HTTPClient: client})
	if response != nil && response.Body != nil {
		defer func() { _ = response.Body.Close() }()
		if err != nil && response.StatusCode != http.StatusSwitchingProtocols {
			err = readStatusError(response)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", server, withoutURL(err))
	}
	conn.SetReadLimit(wire.MaxMessageBytes)
	s.conn, s.shared = conn, response.Header.Get(wire.HeaderShared) != ""
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	return s, nil
}

// Done is closed once the stream has ended.
func (s *Stream) Done() <-chan struct{} { return s.ctx.Done() }

// Receive waits for a message, and returns false once the stream has ended.
func (s *Stream) Receive() (message wire.FromServer, ok bool) {
	_, content, err := s.conn.Read(s.ctx)
	if err == nil {
		err = json.Unmarshal(content, &message)
	}
	if err == nil {
		err = s.recall(message.Task)
	}
	if err != nil {
		s.end(err)
	}
	return message, err == nil
}

// Send writes a message, unless the stream has ended. Nothing is lost then: the next
// stream opens with the host's whole state, and the server sends its tasks again.
func (s *Stream) Send(message wire.FromAgent) {
	if s.ctx.Err() != nil {
		return
	}
	if message.Hello != nil {
		message.Hello.Recalls = true
	}
	content, err := json.Marshal(message)
	if err == nil {
		err = s.conn.Write(s.ctx, websocket.MessageText, content)
	}
	if err != nil {
		s.end(err)
	}
}

func (s *Stream) end(cause error) {
	s.cancel(cause)
	_ = s.conn.CloseNow()
}
