package fleet

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/wire"
)

// revoked is in the place of the digest of a host's key.
const revoked = "revoked"

// serveRenewal stores nothing. The old certificate counts until the new one is first used,
// so either side can die at any moment.
func (f *Fleet) serveRenewal(w http.ResponseWriter, r *http.Request) {
	id := identityOf(r)
	if err := f.renewals.Take(id.Name); err != nil {
		slowDown(w, err)
		return
	}
	var request wire.RenewalRequest
	if !readRequest(w, r, "the request for a certificate", &request) {
		return
	}
	switch certificate, err := f.auth.CA().RenewHostCertificate(id, []byte(request.CSR)); {
	case errors.Is(err, auth.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		f.fail(w, r, err)
	default:
		f.sendCertificate(w, certificate)
	}
}

func (f *Fleet) sendCertificate(w http.ResponseWriter, certificate *x509.Certificate) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(wire.JoinResponse{ // an agent that misses the reply asks again
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})),
		CA:          string(f.auth.CA().PEM()),
	})
}

// supersede ends a host's older certificates.
func (f *Fleet) supersede(ctx context.Context, id identity) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	ctx, cancel := writeContext(ctx)
	defer cancel()
	_, err := f.db.ExecContext(ctx, `UPDATE hosts SET generation = $3 WHERE name = $1 AND key_digest = $2 AND generation < $3`, id.Name, id.Origin, id.Generation)
	if err != nil {
		return fmt.Errorf("cannot record the new certificate of host %s: %w", id.Name, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if m, err := f.memberFor(id); err == nil {
		m.generation = id.Generation
	}
	return nil
}

// Revoke refuses all of a host's certificates and closes its stream. The host stays on record, so
// only a new token for its name brings it back. It returns db.ErrNotFound for an unknown host.
func (f *Fleet) Revoke(ctx context.Context, name string) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	if _, joined := f.Host(name); !joined {
		return errNoHost(name)
	}
	ctx, cancel := writeContext(ctx)
	defer cancel()
	err := f.auth.RevokeJoinTokens(ctx, name) // its agent may still have one
	if err == nil {
		_, err = f.db.ExecContext(ctx, `UPDATE hosts SET key_digest = $2 WHERE name = $1`, name, revoked)
	}
	if err != nil {
		return fmt.Errorf("cannot revoke host %s: %w", name, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members[name].keyDigest = revoked
	f.setStream(f.members[name], nil, "this host's certificate was revoked")
	return nil
}
