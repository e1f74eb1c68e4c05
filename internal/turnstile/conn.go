package turnstile

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync/atomic"
)

// The framing of TLS, from RFC 8446.
const (
	handshakeRecord = 22
	recordHeader    = 5 // the type, two bytes of version, and two of length
	messageHeader   = 4 // the type, and three bytes of length
	largestRecord   = 1 << 14
)

// leastRead takes a whole hello, and a whole request of plain HTTP, whose refusal would otherwise end in a reset.
const leastRead = 2 << 10

// Conn waits for its turn at its first Read, and gives that up at its first Write or at Close.
// It can have one reader at a time.
type Conn struct {
	net.Conn
	turnstile *Turnstile
	hasTurn   atomic.Bool

	// The rest belongs to the reader.
	waited  bool
	refusal error
	unread  []byte
	// ahead brings the byte after the hello. Asking for it is how to learn that a client has hung up.
	ahead chan readAhead
}

type readAhead struct {
	data []byte
	err  error
}

// Wait returns at the connection's turn. It fails if the client hangs up first, the connection is closed,
// or its read deadline passes.
func (c *Conn) Wait() error {
	if !c.waited {
		c.waited = true
		var complete bool
		if complete, c.refusal = c.readHello(); complete {
			c.refusal = c.takeTurn()
		}
	}
	return c.refusal
}

// readHello reports whether the first record holds a whole message, to which a server must answer.
func (c *Conn) readHello() (complete bool, err error) {
	if err := c.fill(recordHeader); err != nil {
		return false, err
	}
	length := int(binary.BigEndian.Uint16(c.unread[recordHeader-2:]))
	if c.unread[0] != handshakeRecord || length < messageHeader || length > largestRecord {
		return false, nil
	}
	if err := c.fill(recordHeader + length); err != nil {
		return false, err
	}
	return messageHeader+int(binary.BigEndian.Uint32(c.unread[recordHeader:])&0xFFFFFF) <= length, nil
}

func (c *Conn) fill(size int) error {
	had := len(c.unread)
	if had >= size {
		return nil
	}
	buffer := slices.Grow(c.unread, max(size, leastRead)-had)
	n, err := io.ReadAtLeast(c.Conn, buffer[had:cap(buffer)], size-had)
	c.unread = buffer[:had+n]
	return err
}

func (c *Conn) takeTurn() error {
	t := c.turnstile
	select {
	case t.turns <- struct{}{}:
		c.hasTurn.Store(true)
		return nil
	default:
	}
	defer t.waiting.Add(-1)
	if t.waiting.Add(1) > t.maxWaiting {
		return t.turnAway()
	}
	ahead := make(chan readAhead, 1)
	go func() {
		next := make([]byte, 1)
		n, err := c.Conn.Read(next)
		ahead <- readAhead{next[:n], err}
	}()
	select {
	case t.turns <- struct{}{}:
		c.hasTurn.Store(true)
		c.ahead = ahead
		return nil
	case early := <-ahead:
		c.unread = append(c.unread, early.data...)
		return early.err
	}
}

// Leave ends the turn early.
func (c *Conn) Leave() {
	if c.hasTurn.CompareAndSwap(true, false) {
		<-c.turnstile.turns
	}
}

func (c *Conn) Read(p []byte) (int, error) {
	if err := c.Wait(); err != nil {
		return 0, err
	}
	if len(c.unread) == 0 && c.ahead != nil {
		next := <-c.ahead
		if c.unread, c.ahead = next.data, nil; len(next.data) == 0 {
			return 0, next.err
		}
	}
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	if c.unread = c.unread[n:]; len(c.unread) == 0 {
		c.unread = nil // the connection may last for months
	}
	return n, nil
}

func (c *Conn) Write(p []byte) (int, error) {
	c.Leave()
	return c.Conn.Write(p)
}

// Close also ends a Wait.
func (c *Conn) Close() error {
	c.Leave()
	return c.Conn.Close()
}
