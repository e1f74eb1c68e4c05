package link

import (
	"context"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/wire"
)

const (
	// renewAfter is the age of a certificate, to which up to a day is added so that a fleet does not ask at once.
	renewAfter = 30 * 24 * time.Hour
	// renewalPause follows each try, so that a wrong clock cannot make a flood of them.
	renewalPause = time.Hour
)

// keepRenewing replaces the host's key and certificate when they are due, until stop is called.
// The stream that was opened with the old ones stays.
func (l *Link) keepRenewing(ctx context.Context, server string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	timer := time.AfterFunc(time.Until(l.renewAt), func() {
		defer close(done)
		for {
			l.renewAt = time.Now().Add(renewalPause)
			if err := l.renew(ctx, server); err != nil && ctx.Err() == nil {
				l.config.Log.Warn("cannot renew this host's certificate; trying on", "error", err)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(max(time.Until(l.renewAt), renewalPause)):
			}
		}
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-done
		}
	}
}

func (l *Link) renew(ctx context.Context, server string) (err error) {
	next := identity{Name: l.name}
	if next.Key, err = newKey(); err != nil {
		return err
	}
	csr, err := next.certificateRequest()
	if err != nil {
		return err
	}
	old := l.client
	answer, err := askForCertificate(ctx, old, server+wire.PathCertificate, wire.RenewalRequest{CSR: csr})
	if err != nil {
		return err
	}
	next.Certificate, next.CA = answer.Certificate, answer.CA
	if _, err := next.mutualTLS(); err != nil {
		return err
	}
	// The server takes the old certificate until it sees the new one, so that is saved before it is used.
	if err := statefile.Save(l.identityPath(), next); err != nil {
		return err
	}
	if err := l.assume(next); err != nil {
		return err
	}
	old.CloseIdleConnections()
	l.config.Log.Info("renewed this host's certificate")
	if body, err := l.get(ctx, wire.PathCertificate, 0); err == nil { // or else the next connection shows it
		_ = body.Close()
	}
	return nil
}

func renewalTime(certificate *x509.Certificate) time.Time {
	return certificate.NotBefore.Add(renewAfter + rand.N(24*time.Hour))
}

// refusedAsExpired turns the server's TLS alert, which has no type to ask for, into the refusal that it is.
func (l *Link) refusedAsExpired(err error) error {
	if err == nil || !strings.Contains(err.Error(), "remote error: tls: expired certificate") {
		return err
	}
	return &statusError{status: http.StatusForbidden, reason: fmt.Sprintf("by the server's clock this host's certificate has expired: "+
		"start the agent with a --token from `howdah token create --host %s`", l.name)}
}
