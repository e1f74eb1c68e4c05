package fleet

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"howdah.dev/howdah/internal/audit"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/limit"
	"howdah.dev/howdah/internal/wire"
)

const maxJoinBytes = 32 << 10

type identity = auth.HostIdentity

// identityOf needs a request with a verified client certificate.
func identityOf(r *http.Request) identity { return auth.HostIdentityIn(r.TLS.VerifiedChains[0][0]) }

// slowDown answers with a *limit.TooOften.
func slowDown(w http.ResponseWriter, err error) {
	if tooOften, ok := errors.AsType[*limit.TooOften](err); ok {
		w.Header().Set("Retry-After", strconv.Itoa(tooOften.Seconds()))
	}
	http.Error(w, err.Error(), http.StatusTooManyRequests)
}

// readRequest answers the request itself unless it can decode its body.
func readRequest(w http.ResponseWriter, r *http.Request, what string, into any) (ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxJoinBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("%s is too large: the limit is %d KiB", what, maxJoinBytes>>10), http.StatusRequestEntityTooLarge)
		return false
	} else if err != nil { // not a 4xx, which the agent would take as final
		http.Error(w, what+" did not arrive whole", http.StatusServiceUnavailable)
		return false
	}
	if err := json.Unmarshal(body, into); err != nil {
		http.Error(w, "cannot read "+what+": "+err.Error(), http.StatusBadRequest)
		return false
	}
	return true
}

func (f *Fleet) serveJoin(w http.ResponseWriter, r *http.Request) {
	var request wire.JoinRequest
	if !readRequest(w, r, "the join request", &request) {
		return
	}

	refuse := func(status int, reason string) {
		// Only refusals count, so that a whole fleet can join from behind one address.
		if err := f.refusedJoins.Take(limit.Source(r.RemoteAddr)); err != nil {
			slowDown(w, err)
			return
		}
		f.log.Warn("join refused", "remote", r.RemoteAddr, "reason", reason)
		entry := joinEntry(request.Name, r.RemoteAddr, auth.Token{})
		entry.Outcome, entry.Detail = audit.Refused, reason
		if _, err := audit.Add(r.Context(), f.db, entry); err != nil {
			f.log.Error("cannot log a refused join", "error", err)
		}
		http.Error(w, reason, status)
	}
	certificate, err := f.join(r.Context(), request, r.RemoteAddr)
	switch {
	case errors.Is(err, auth.ErrDenied):
		refuse(http.StatusForbidden, err.Error())
	case errors.Is(err, auth.ErrInvalid):
		refuse(http.StatusBadRequest, err.Error())
	case errors.Is(err, errNameTaken):
		refuse(http.StatusConflict, fmt.Sprintf("host %s has already joined with a different key: choose another --name or, "+
			"if this machine replaces it, use a token from `howdah token create --host %[1]s`", request.Name))
	case err != nil:
		f.fail(w, r, err)
	default:
		f.sendCertificate(w, certificate)
	}
}

func (f *Fleet) join(ctx context.Context, request wire.JoinRequest, remote string) (*x509.Certificate, error) {
	token, err := f.auth.AuthenticateJoin(ctx, request.Secret, request.Name)
	if err != nil {
		return nil, err
	}
	certificate, err := f.auth.CA().HostCertificate(request.Name, []byte(request.CSR))
	if err != nil {
		return nil, err
	}
	replaced, err := f.admit(ctx, auth.HostIdentityIn(certificate), token.Host != "", joinEntry(request.Name, remote, token))
	if err != nil {
		return nil, fmt.Errorf("cannot admit host %s: %w", request.Name, err)
	}
	f.log.Info("host joined", "host", request.Name, "remote", remote, "token", token.ID, "replaced", replaced)
	return certificate, nil
}

func joinEntry(host, remote string, token auth.Token) audit.Entry {
	return audit.Entry{User: token.User, Token: token.ID, Address: limit.Host(remote), Action: "join-host", Target: host, Outcome: audit.Done}
}

// admit puts a key on record, and reports whether it replaced another.
func (f *Fleet) admit(ctx context.Context, id identity, mayReplace bool, entry audit.Entry) (replaced bool, err error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	ctx, cancel := writeContext(ctx)
	defer cancel()
	var joinedAt time.Time
	err = f.db.InTx(ctx, func(tx db.Querier) (err error) {
		if joinedAt, err = claimName(ctx, tx, id.Name, id.Origin, mayReplace); err == nil {
			_, err = audit.Add(ctx, tx, entry)
		}
		return err
	})
	if err != nil {
		return false, err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	m, joined := f.members[id.Name]
	if !joined {
		f.members[id.Name] = &member{Host: Host{Name: id.Name, JoinedAt: joinedAt}, keyDigest: id.Origin}
		return false, nil
	}
	if mayReplace {
		m.generation = 0
	}
	if m.keyDigest == id.Origin {
		return false, nil
	}
	m.keyDigest = id.Origin
	f.setStream(m, nil, "another machine has joined under this host's name")
	return true, nil
}

// membersOnly lets through a request whose certificate descends from the key on record for its host, and is its newest.
func (f *Fleet) membersOnly(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.VerifiedChains) == 0 {
			http.Error(w, "this needs a host's certificate: join with a token from `howdah token create`", http.StatusForbidden)
			return
		}
		id := identityOf(r)
		f.mu.Lock()
		m, err := f.memberFor(id)
		renewed := err == nil && id.Generation > m.generation
		f.mu.Unlock()
		if err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		if renewed {
			if err := f.supersede(r.Context(), id); err != nil {
				f.fail(w, r, err)
				return
			}
		}
		next(w, r)
	})
}

// memberFor returns the host that an identity may speak for. The caller holds f.mu.
func (f *Fleet) memberFor(id identity) (*member, error) {
	m, joined := f.members[id.Name]
	if !joined {
		return nil, fmt.Errorf("host %s was removed from the server: join again with a token from `howdah token create`", id.Name)
	}
	if m.keyDigest == revoked {
		return nil, fmt.Errorf("the certificate of host %s was revoked: join with a token from `howdah token create --host %[1]s`", id.Name)
	}
	if m.keyDigest == id.Origin && id.Generation < m.generation {
		return nil, fmt.Errorf("another machine has renewed the certificate of %s: to take the name back, "+
			"join with a token from `howdah token create --host %[1]s`", id.Name)
	}
	if m.keyDigest != id.Origin {
		return nil, fmt.Errorf("another machine has joined as %s: to take the name back, "+
			"join with a token from `howdah token create --host %[1]s`", id.Name)
	}
	return m, nil
}
