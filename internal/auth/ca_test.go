package auth

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/wire"
)

func TestServersStartingTogetherShareOneCA(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		services := make([]*Service, 8)
		var all errgroup.Group
		for i := range services {
			all.Go(func() (err error) {
				services[i], err = New(t.Context(), database)
				return err
			})
		}
		check(t, all.Wait())
		want := open(t, database).CA().PEM()
		for i, s := range services {
			if !bytes.Equal(s.CA().PEM(), want) {
				t.Errorf("server %d has a CA of its own", i)
			}
		}
	})
}

func newCA(t *testing.T) *CA {
	t.Helper()
	return open(t, dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db"))).CA()
}

func TestServerCertificate(t *testing.T) {
	ca := newCA(t)
	names := []string{"howdah.test", "127.0.0.1", "::1"}
	certificate, err := ca.ServerCertificate(names...)
	check(t, err)
	if chain := certificate.Certificate; len(chain) != 2 || !bytes.Equal(chain[1], ca.certificate.Raw) {
		t.Error("the chain does not end in the CA")
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca.PEM())
	slowClock := time.Now().Add(-24 * time.Hour)
	for _, name := range names {
		_, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name, CurrentTime: slowClock})
		check(t, err)
	}
	if certificate.Leaf.VerifyHostname("other.test") == nil {
		t.Error("the certificate is good for a name that was not asked for")
	}
	_, err = ca.ServerCertificate()
	wantError(t, err, ErrInvalid, "needs a name")
}

// requestServerName returns a PEM certificate request that asks for more than a host may have.
func requestServerName(t *testing.T, key crypto.Signer) []byte {
	t.Helper()
	der, err := x509.CreateCertificateRequest(rand.Reader,
		&x509.CertificateRequest{Subject: pkix.Name{CommonName: wire.ServerName}, DNSNames: []string{wire.ServerName}}, key)
	check(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
}

func TestHostCertificateIsOnlyForThatClient(t *testing.T) {
	ca := newCA(t)
	_, key, err := ed25519.GenerateKey(nil)
	check(t, err)
	certificate, err := ca.HostCertificate("w1", requestServerName(t, key))
	check(t, err)
	if certificate.Subject.CommonName != "w1" || len(certificate.DNSNames) > 0 || certificate.IsCA {
		t.Errorf("issued to %s, names %q, CA %v", certificate.Subject, certificate.DNSNames, certificate.IsCA)
	}
	for _, offset := range []time.Duration{-24 * time.Hour, year - time.Hour} {
		_, err = certificate.Verify(x509.VerifyOptions{
			Roots: ca.Pool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}, CurrentTime: time.Now().Add(offset),
		})
		check(t, err)
	}
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: ca.Pool()}); err == nil {
		t.Error("a host's certificate is good for a server")
	}
}

func TestHostCertificateRefusesBadRequests(t *testing.T) {
	ca := newCA(t)
	weak, err := rsa.GenerateKey(rand.Reader, 1024)
	check(t, err)
	_, key, err := ed25519.GenerateKey(nil)
	check(t, err)
	damaged, _ := pem.Decode(requestServerName(t, key))
	damaged.Bytes[len(damaged.Bytes)-1] ^= 1

	for want, request := range map[string][]byte{
		"not PEM":              nil,
		"certificate request":  ca.PEM(),
		"2048 bits":            requestServerName(t, weak),
		"verification failure": pem.EncodeToMemory(damaged),
	} {
		_, err := ca.HostCertificate("w1", request)
		wantError(t, err, ErrInvalid, want)
	}
}
