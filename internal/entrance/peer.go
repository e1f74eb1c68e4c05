package entrance

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"howdah.dev/howdah/internal/auth"
)

// A server that dials another sends peerMark, which no TLS handshake begins with. Mutual TLS
// follows, and in that a greeting: two bytes of length, and JSON. The coordinator answers with
// one byte once it is ready, or hangs up. So what is sent after that was sent to a coordinator
// that was alive a moment ago, and a failure before it has had no effect.
const (
	peerMark     = 0xF1
	peerName     = "howdah-peer"
	peerProtocol = "howdah-peer/1"
	welcome      = 1

	handshakeTimeout = 30 * time.Second
)

// What a connection between servers carries.
const (
	carriesAgent  = "agent"  // an agent's bytes
	carriesReads  = "reads"  // HTTP requests that can be repeated
	carriesChange = "change" // one HTTP request that cannot
)

type greeting struct {
	Carries string `json:"carries"`
	Epoch   int64  `json:"epoch"`
	// Remote is the agent's address.
	Remote string `json:"remote,omitempty"`
}

// peers authenticates servers to each other. Only one with the CA's key can have a server's certificate.
type peers struct{ config *tls.Config }

func newPeers(ca *auth.CA) *peers {
	own, roots := ca.Renewing(peerName), ca.Pool()
	return &peers{&tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{peerProtocol}, SessionTicketsDisabled: true,
		GetCertificate: own.Get, RootCAs: roots, ServerName: peerName,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own.Get(nil) },
		// The usual check of a client would admit hosts, whose certificates are from the same CA.
		ClientAuth: tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: peerName})
			return err
		},
	}}
}

// dial returns a connection that the coordinator has welcomed. It is closed when the route is replaced.
func (e *Entrance) dial(ctx context.Context, r *route, g greeting) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, holdTime)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", r.address)
	if err == nil {
		hangUp := func() { _ = plain.Close() }
		settled := context.AfterFunc(ctx, hangUp)
		g.Epoch = r.epoch
		var secure net.Conn
		if secure, err = e.peers.greet(plain, g); settled() && err == nil {
			forget := context.AfterFunc(r.ctx, hangUp)
			return &watchedConn{Conn: secure, closed: func() { forget() }}, nil
		}
		hangUp()
		err = errors.Join(err, ctx.Err())
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		e.complain(r, err)
	}
	return nil, fmt.Errorf("%w: %w", errNoCoordinator, err)
}

func (p *peers) greet(plain net.Conn, g greeting) (net.Conn, error) {
	encoded, err := json.Marshal(g)
	if err != nil {
		return nil, err
	}
	if _, err := plain.Write([]byte{peerMark}); err != nil {
		return nil, err
	}
	secure := tls.Client(plain, p.config)
	if _, err := secure.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(encoded))), encoded...)); err != nil {
		return nil, err
	}
	_, err = io.ReadFull(secure, make([]byte, 1))
	return secure, err
}

// hear is the other side of greet, after the mark and before the welcome.
func (p *peers) hear(plain net.Conn) (secure net.Conn, g greeting, err error) {
	secure = tls.Server(plain, p.config)
	var length uint16
	if err := binary.Read(secure, binary.BigEndian, &length); err != nil {
		return nil, g, err
	}
	encoded := make([]byte, length)
	if _, err = io.ReadFull(secure, encoded); err == nil {
		err = json.Unmarshal(encoded, &g)
	}
	return secure, g, err
}

// watchedConn tells once that it has been closed.
type watchedConn struct {
	net.Conn
	once   sync.Once
	closed func()
}

func (c *watchedConn) Close() error {
	defer c.once.Do(c.closed)
	return c.Conn.Close()
}
