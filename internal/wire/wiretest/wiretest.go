// Package wiretest gives tests connections in memory. Unlike sockets, they let the clock of testing/synctest run.
package wiretest

import (
	"context"
	"net"
	"os"

	"google.golang.org/grpc/test/bufconn"
)

// Listener takes the connections that its Dial makes.
type Listener struct{ net.Listener }

// Listen takes the number of bytes that a connection holds in each direction.
func Listen(buffer int) Listener { return Listener{bufconn.Listen(buffer)} }

// Dial ignores its network and address, which let it stand in for a net.Dialer.
func (l Listener) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return l.Listener.(*bufconn.Listener).DialContext(ctx)
}

// Accept waits for a Dial.
func (l Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return conn{accepted}, nil
}

// conn times out as a socket does. TLS takes bufconn's own error as final, and net/http interrupts reads on purpose.
type conn struct{ net.Conn }

func (c conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if os.IsTimeout(err) {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}
