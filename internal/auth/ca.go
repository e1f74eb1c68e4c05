package auth

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/wire"
)

const (
	year       = 365 * 24 * time.Hour
	caLifetime = 30 * year
	// serverLifetime stays under the 825 days beyond which Apple's clients refuse a certificate.
	serverLifetime = 2 * year
	// hostLifetime leaves a host that renews monthly eleven months to be switched off.
	hostLifetime = year
	// clockSkew backdates certificates far enough for a clock set in the wrong time zone.
	clockSkew  = 48 * time.Hour
	minRSABits = 2048
)

// CA signs the certificates of servers and hosts.
type CA struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
}

func openCA(ctx context.Context, q db.Querier) (*CA, error) {
	ca, err := loadCA(ctx, q)
	if !errors.Is(err, sql.ErrNoRows) {
		return ca, err
	}
	if err := createCA(ctx, q); err != nil {
		return nil, err
	}
	return loadCA(ctx, q) // possibly one that another server stored first
}

func loadCA(ctx context.Context, q db.Querier) (*CA, error) {
	var certificateDER, keyDER []byte
	err := q.QueryRowContext(ctx, `SELECT certificate, private_key FROM certificate_authority`).Scan(&certificateDER, &keyDER)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(certificateDER)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParsePKCS8PrivateKey(keyDER)
	if err != nil {
		return nil, err
	}
	return &CA{certificate: certificate, key: key}, nil
}

func createCA(ctx context.Context, q db.Querier) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		// The suffix tells installations apart in one trust store.
		Subject:               pkix.Name{CommonName: "Howdah CA " + rand.Text()[:8]},
		NotBefore:             time.Now().Add(-clockSkew),
		NotAfter:              time.Now().Add(caLifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	_, err = q.ExecContext(ctx,
		`INSERT INTO certificate_authority (id, certificate, private_key) VALUES (1, $1, $2) ON CONFLICT DO NOTHING`,
		certificateDER, keyDER)
	return err
}

// PEM returns the CA's certificate.
func (ca *CA) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.certificate.Raw})
}

// Pool returns a pool that trusts only this CA.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.certificate)
	return pool
}

func (ca *CA) fingerprint() string { return digest.Of(ca.certificate.Raw) }

// ServerCertificate makes a key and a certificate for these DNS names and IP addresses,
// valid for two years. The chain includes the CA, for clients that know only its fingerprint.
func (ca *CA) ServerCertificate(names ...string) (tls.Certificate, error) {
	if len(names) == 0 {
		return tls.Certificate{}, invalid("a server certificate needs a name")
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Howdah server"},
		NotAfter:    time.Now().Add(serverLifetime),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("cannot make a server key: %w", err)
	}
	leaf, err := ca.sign(template, key.Public())
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("cannot make a server certificate for %q: %w", names, err)
	}
	return tls.Certificate{Certificate: [][]byte{leaf.Raw, ca.certificate.Raw}, PrivateKey: key, Leaf: leaf}, nil
}

// HostCertificate makes a client certificate with the host's name as its common name.
// It takes only the key from the PEM request, so a host can never pose as a server.
func (ca *CA) HostCertificate(host string, requestPEM []byte) (*x509.Certificate, error) {
	return ca.hostCertificate(pkix.Name{CommonName: host}, requestPEM)
}

// HostIdentity is what a host's certificate says.
type HostIdentity struct {
	Name string
	// Origin is the digest of the key with which the host joined. Renewed certificates carry it on,
	// so a database that was restored from before a renewal still knows the host.
	Origin string
	// Generation is 0 at joining, and rises with each renewal.
	Generation int64
}

// HostIdentityIn reads a certificate that has been verified.
func HostIdentityIn(certificate *x509.Certificate) HostIdentity {
	subject := certificate.Subject
	if generation, err := strconv.ParseInt(subject.SerialNumber, 10, 64); err == nil && len(subject.OrganizationalUnit) == 1 {
		return HostIdentity{subject.CommonName, subject.OrganizationalUnit[0], generation}
	}
	return HostIdentity{Name: subject.CommonName, Origin: digest.Of(certificate.RawSubjectPublicKeyInfo)}
}

// RenewHostCertificate makes the next generation's, for a new key. Two renewals of one
// certificate differ in that, so a copy and its original cannot both live on.
func (ca *CA) RenewHostCertificate(id HostIdentity, requestPEM []byte) (*x509.Certificate, error) {
	generation := strconv.FormatInt(max(id.Generation+1, time.Now().UnixMicro()), 10)
	return ca.hostCertificate(pkix.Name{CommonName: id.Name, OrganizationalUnit: []string{id.Origin}, SerialNumber: generation}, requestPEM)
}

func (ca *CA) hostCertificate(subject pkix.Name, requestPEM []byte) (*x509.Certificate, error) {
	host := subject.CommonName
	if !wire.ValidHostName(host) {
		return nil, invalidHostName(host)
	}
	key, err := requestedKey(requestPEM)
	if err != nil {
		return nil, invalid("cannot use the certificate request: %v", err)
	}
	certificate, err := ca.sign(&x509.Certificate{
		Subject:     subject,
		NotAfter:    time.Now().Add(hostLifetime),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, key)
	if err != nil {
		return nil, fmt.Errorf("cannot make a certificate for host %s: %w", host, err)
	}
	return certificate, nil
}

func invalidHostName(name string) error {
	return invalid("%q is not a valid host name: use up to 253 lower-case letters, digits, dots, "+
		"dashes and underscores, with a letter or digit at each end", name)
}

// requestedKey returns the key that a certificate request proves its sender to hold.
func requestedKey(requestPEM []byte) (crypto.PublicKey, error) {
	block, _ := pem.Decode(requestPEM)
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, err
	}
	if key, isRSA := request.PublicKey.(*rsa.PublicKey); isRSA && key.N.BitLen() < minRSABits {
		return nil, fmt.Errorf("an RSA key needs at least %d bits", minRSABits)
	}
	return request.PublicKey, request.CheckSignature()
}

func (ca *CA) sign(template *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	template.NotBefore = time.Now().Add(-clockSkew)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.BasicConstraintsValid = true
	der, err := x509.CreateCertificate(rand.Reader, template, ca.certificate, key, ca.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
