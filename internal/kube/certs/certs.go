// Package certs issues a cluster's certificates from a CA of its own, and reads a user's.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	day = 24 * time.Hour
	// A CA's renewal would have to reach every client, so it outlasts the cluster.
	authorityLife = 30 * 365 * day
	leafLife      = 365 * day
	renewWithin   = 90 * day
)

// Bundle is a private key followed by its certificates, in the PEM that a JVM reads.
type Bundle []byte

func (b Bundle) parse() (tls.Certificate, error) { return tls.X509KeyPair(b, b) }

// Certificates returns the part that is no secret.
func (b Bundle) Certificates() []byte {
	_, rest := pem.Decode(b)
	return rest
}

func bundle(key any, chain ...[]byte) (Bundle, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	for _, certificate := range chain {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	}
	return text, err
}

// FromUser checks a certificate, its key in any usual form, and the CA that should have signed it.
func FromUser(certificate, key, authority []byte, now time.Time) (Bundle, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("cannot use tls.crt with tls.key: %w", err)
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	if !options.Roots.AppendCertsFromPEM(authority) {
		return nil, errors.New("ca.crt holds no certificate")
	}
	options.Intermediates.AppendCertsFromPEM(certificate)
	if _, err := pair.Leaf.Verify(options); err != nil {
		return nil, fmt.Errorf("cannot verify tls.crt by ca.crt: %w", err)
	}
	return bundle(pair.PrivateKey, pair.Certificate...)
}

// NewAuthority makes a CA.
func NewAuthority(name string, now time.Time) (Bundle, error) {
	return issue(nil, now, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: now.Add(authorityLife),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// Renew returns current if the CA has issued it for all of hosts and it is not near its
// end, and otherwise a new one. It serves both a server and a client.
func Renew(authority, current Bundle, hosts []string, now time.Time) (Bundle, error) {
	signer, err := authority.parse()
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA: %w", err)
	}
	if pair, err := current.parse(); err == nil && pair.Leaf.CheckSignatureFrom(signer.Leaf) == nil && pair.Leaf.NotAfter.Sub(now) > renewWithin &&
		!slices.ContainsFunc(hosts, func(host string) bool { return !slices.Contains(pair.Leaf.DNSNames, host) }) {
		return current, nil
	}
	return issue(&signer, now, &x509.Certificate{
		Subject: pkix.Name{CommonName: "server"}, DNSNames: hosts, NotAfter: now.Add(leafLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

func issue(signer *tls.Certificate, now time.Time, template *x509.Certificate) (Bundle, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = now.Add(-time.Hour) // for clocks that are behind
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	return bundle(key, der)
}
