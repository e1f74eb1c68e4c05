// Package auth says who may talk to the server: users with their roles, the tokens
// that stand in for them, and the certificate authority that agents trust.
//
// All of its state is in the database, so servers that share one agree. Passwords
// and tokens are stored only as hashes.
package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"howdah.dev/howdah/internal/db"
)

// The message of an error that matches one of these is fit to show to the client.
var (
	// ErrDenied means that a password or token was not accepted.
	ErrDenied = errors.New("denied")
	// ErrForbidden means that the caller is known, and lacks a role.
	ErrForbidden = errors.New("forbidden")
	// ErrConflict means that a change does not fit the users that there are.
	ErrConflict = errors.New("conflict")
	// ErrProvider means that the OIDC provider gave no usable answer.
	ErrProvider = errors.New("provider")
	// ErrInvalid means that the input was bad.
	ErrInvalid = errors.New("invalid")
)

// Service holds users, tokens and the CA. It is safe for concurrent use.
type Service struct {
	db       *db.DB
	ca       *CA
	hasher   *hasher
	verified *verified
	guesses  *guesses
	now      func() time.Time
}

// New loads the CA, creating it on first use. Servers that start at once get the same one.
func New(ctx context.Context, d *db.DB) (*Service, error) {
	ca, err := openCA(ctx, d)
	if err != nil {
		return nil, fmt.Errorf("cannot open the certificate authority: %w", err)
	}
	return &Service{db: d, ca: ca, hasher: newHasher(), verified: newVerified(), guesses: &guesses{failed: map[guesser]failures{}}, now: time.Now}, nil
}

// CA returns the certificate authority.
func (s *Service) CA() *CA { return s.ca }

// refusal matches a sentinel error without putting its word in the message.
type refusal struct {
	kind   error
	reason string
}

func (r refusal) Error() string { return r.reason }
func (r refusal) Unwrap() error { return r.kind }

func denied(format string, args ...any) error {
	return refusal{ErrDenied, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refusal{ErrInvalid, fmt.Sprintf(format, args...)}
}

func isNotFound(err error) bool { return errors.Is(err, db.ErrNotFound) }

// plainText reports whether text is safe to print and to put in a query:
// PostgreSQL fails on NUL and on broken UTF-8.
func plainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
