package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/coder/websocket"

	"howdah.dev/howdah/internal/wire"
)

// transmit needs the stream's turn, and gives that back once the message is written. It does not
// wait for that, so a slow agent holds up only the calls that wait for that agent.
func (f *Fleet) transmit(s *stream, message wire.FromServer) error {
	encoded, err := s.encode(message)
	if err != nil {
		<-s.turn
		return err
	}
	go func() {
		defer func() { <-s.turn }()
		ctx, cancel := context.WithTimeout(s.ctx, f.timing.peerTimeout)
		defer cancel()
		if err := s.conn.Write(ctx, websocket.MessageText, encoded); err != nil {
			s.end(fmt.Errorf("cannot send to the agent: %w", err))
		}
	}()
	return nil
}

// ping is for an agent that has been silent. It waits for its turn, since a pong can come only after what was sent before.
func (f *Fleet) ping(s *stream) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-s.ctx.Done():
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, f.timing.peerTimeout)
	defer cancel()
	if err := s.conn.Ping(ctx); err != nil {
		s.end(fmt.Errorf("the agent did not answer a ping: %w", err))
	}
}

// heard takes a ping or a pong as a sign of life.
func (f *Fleet) heard(s *stream) {
	if s.member != nil {
		s.silence.Reset(f.timing.pingInterval)
		f.apply(s.member, s, wire.FromAgent{})
	}
}

// dismiss ends a stream that is no longer its host's.
func (s *stream) dismiss(reason string) {
	if s.ctx.Err() == nil {
		s.close(reason)
		s.end(errors.New(reason))
	}
}
