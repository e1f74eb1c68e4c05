package link

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/wire"
)

const day = 24 * time.Hour

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a real server's side, and the state directory of the host w1.
type site struct {
	t            *testing.T
	db           *db.DB
	auth         *auth.Service
	address, dir string
	stop         func()
}

func emptySite(t *testing.T) *site {
	s := &site{t: t, db: dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db")), dir: t.TempDir(), stop: func() {}}
	var err error
	s.auth, err = auth.New(t.Context(), s.db)
	check(t, err)
	return s
}

func newSite(t *testing.T) *site {
	s := emptySite(t)
	s.restart()
	check(t, s.connect(s.dir, s.token(""), nil))
	return s
}

func (s *site) restart() {
	s.stop()
	hosts, err := fleet.New(s.t.Context(), s.db, s.auth, nil, slog.New(slog.DiscardHandler))
	check(s.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	ctx, cancel := context.WithCancel(s.t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { _ = hosts.Serve(ctx, listener) })
	s.address, s.stop = listener.Addr().String(), func() { cancel(); serving.Wait() }
	s.t.Cleanup(s.stop)
}

func (s *site) token(host string) string {
	secret, _, err := s.auth.CreateToken(s.t.Context(), auth.Token{Kind: auth.KindJoin, Host: host}, time.Hour)
	check(s.t, err)
	return secret
}

// connect holds a stream until a condition holds, if there is one, and returns why it got none.
func (s *site) connect(dir, token string, until func() bool) error {
	l, err := New(Config{Servers: []string{s.address}, Token: token, Name: "w1", StateDir: dir, Log: slog.New(slog.NewTextHandler(s.t.Output(), nil))})
	check(s.t, err)
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	err = l.Keep(ctx, func(*Stream) error {
		for until != nil && !until() && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		return os.ErrClosed
	})
	if check(s.t, ctx.Err()); errors.Is(err, os.ErrClosed) {
		return nil
	}
	return err
}

func (s *site) generation() (generation int64) {
	check(s.t, s.db.QueryRowContext(s.t.Context(), `SELECT generation FROM hosts`).Scan(&generation))
	return generation
}

// age signs the host's certificate again as if that had been some time ago, and returns a copy of its state.
func (s *site) age(by time.Duration) (copied string) {
	var own identity
	check(s.t, statefile.Load(filepath.Join(s.dir, "identity.json"), &own))
	var der []byte
	check(s.t, s.db.QueryRowContext(s.t.Context(), `SELECT private_key FROM certificate_authority`).Scan(&der))
	key, err := x509.ParsePKCS8PrivateKey(der)
	check(s.t, err)
	ca, err := x509.ParseCertificate(firstBlock(own.CA))
	check(s.t, err)
	certificate, err := x509.ParseCertificate(firstBlock(own.Certificate))
	check(s.t, err)
	certificate.NotBefore, certificate.NotAfter = certificate.NotBefore.Add(-by), certificate.NotAfter.Add(-by)
	der, err = x509.CreateCertificate(rand.Reader, certificate, ca, certificate.PublicKey, key)
	check(s.t, err)
	own.Certificate, copied = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), s.t.TempDir()
	for _, dir := range []string{s.dir, copied} {
		check(s.t, statefile.Save(filepath.Join(dir, "identity.json"), own))
	}
	return copied
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q", err, text)
	}
}

func TestACertificateRenewsItselfAndEndsTheOldOne(t *testing.T) {
	s := newSite(t)
	for range 2 {
		before, old := s.generation(), s.age(300*day)
		check(t, s.connect(s.dir, "", func() bool { return s.generation() > before }))
		s.restart()
		wantError(t, s.connect(old, "", nil), "another machine has renewed")
		check(t, s.connect(s.dir, "", nil))
	}

	// A backup from before the renewals still knows the host.
	_, err := s.db.ExecContext(t.Context(), `UPDATE hosts SET generation = 0`)
	check(t, err)
	s.restart()
	check(t, s.connect(s.dir, "", nil))
}

func TestARenewalThatTheHostDidNotKeepChangesNothing(t *testing.T) {
	s := newSite(t)
	l, err := New(Config{StateDir: s.dir})
	check(t, err)
	defer l.client.CloseIdleConnections()
	key, err := newKey()
	check(t, err)
	csr, err := identity{Key: key}.certificateRequest()
	check(t, err)
	for range 10 {
		_, err := askForCertificate(t.Context(), l.client, s.address+wire.PathCertificate, wire.RenewalRequest{CSR: csr})
		check(t, err)
	}
	_, err = askForCertificate(t.Context(), l.client, s.address+wire.PathCertificate, wire.RenewalRequest{CSR: csr})
	wantError(t, err, "too many certificates")
	check(t, s.connect(s.dir, "", nil))
}

func TestAHostThatWasOffForAYearIsToldTheWayBack(t *testing.T) {
	s := newSite(t)
	s.age(366 * day)
	wantError(t, s.connect(s.dir, "", nil), "has expired: start the agent with a --token from `howdah token create --host w1`")
	check(t, s.connect(s.dir, s.token("w1"), nil))
	check(t, s.connect(s.dir, "", nil))
}
