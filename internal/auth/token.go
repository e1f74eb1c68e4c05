package auth

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/wire"
)

// Kind says what a token is good for.
type Kind string

// The kinds of token.
const (
	KindLogin Kind = "login" // a user's session; only Login and LoginByLink make one
	KindLink  Kind = "link"  // is traded for a login, once
	KindAPI   Kind = "api"   // acts as a user, for scripts
	KindJoin  Kind = "join"  // admits any number of hosts until it expires
)

// Token describes a token. It never holds the secret.
type Token struct {
	ID   string
	Kind Kind
	// User is whom the token acts as or, for a join token, who made it.
	User string
	Note string
	// Roles are those in force, in what Authenticate and a login return. Elsewhere only a Narrowed token has any.
	Roles Roles
	// Narrowed means that it was made with roles of its own. It never has more than its user.
	Narrowed bool
	// Host limits a join token to one name, and lets it replace that host's identity.
	Host      string
	CreatedAt time.Time
	// ExpiresAt is zero for a token that never expires.
	ExpiresAt time.Time
}

const (
	// secretPrefix lets people and secret scanners recognise a leaked token.
	secretPrefix  = "howdah_"
	idLength      = 12
	maxNoteLength = 200
	// keepExpired is how long a refusal can still say "expired" rather than "unknown".
	keepExpired = 30 * 24 * time.Hour

	tokenColumns = `id, kind, user_name, note, host, created_at, expires_at, roles`
)

var errJoinToken = denied("this is a join token, which only admits hosts: log in or use an API token")

// CreateToken makes an API, join or link token from t's Kind, User, Note, Roles and Host. A ttl of
// zero means no expiry, which only API tokens may have. The secret cannot be had
// again; for a join token it is the whole wire.JoinToken. An API token that is the
// Caller gets nothing that would outlive it.
func (s *Service) CreateToken(ctx context.Context, t Token, ttl time.Duration) (secret string, created Token, err error) {
	if err := validateToken(t, ttl); err != nil {
		return "", Token{}, err
	}
	if t.Kind != KindJoin || t.User != "" {
		owner, err := s.User(ctx, t.User)
		if errors.Is(err, db.ErrNotFound) {
			return "", Token{}, invalid("there is no user %q to own the token", t.User)
		} else if err != nil {
			return "", Token{}, fmt.Errorf("cannot create the token: %w", err)
		}
		needed := t.Roles
		if t.Kind == KindJoin {
			needed = Roles{Administrator}
		}
		for _, role := range needed {
			if err := (Token{User: t.User, Roles: owner.Roles}).Require(role, "making that token"); err != nil {
				return "", Token{}, err
			}
		}
	}
	now := s.now()
	if maker, found := Caller(ctx); found {
		if err := maker.mayMake(t.Kind, now, ttl); err != nil {
			return "", Token{}, err
		}
	}
	t.Narrowed = len(t.Roles) > 0
	secret, created, err = s.issue(ctx, s.db, t, now, ttl)
	if err != nil {
		return "", Token{}, fmt.Errorf("cannot create the token: %w", err)
	}
	if t.Kind == KindJoin {
		secret = wire.JoinToken{CAFingerprint: s.ca.fingerprint(), Secret: secret}.String()
	}
	return secret, created, nil
}

func validateToken(t Token, ttl time.Duration) error {
	switch {
	case t.Kind != KindAPI && t.Kind != KindJoin && t.Kind != KindLink:
		return invalid("a token's kind must be %q, %q or %q, not %q", KindAPI, KindJoin, KindLink, t.Kind)
	case ttl < 0:
		return invalid("a token's lifetime cannot be negative")
	case t.Kind != KindAPI && ttl == 0:
		return invalid("a %s token must expire: give it a lifetime", t.Kind)
	case len(t.Roles) > 0 && t.Kind != KindAPI:
		return invalid("only an API token can have roles of its own")
	case t.Host != "" && t.Kind != KindJoin:
		return invalid("only a join token can name a host")
	case t.Host != "" && !wire.ValidHostName(t.Host):
		return invalidHostName(t.Host)
	case !plainText(t.Note) || utf8.RuneCountInString(t.Note) > maxNoteLength:
		return invalid("a token's note must be one line of at most %d characters", maxNoteLength)
	}
	return nil
}

// mayMake keeps an API token from prolonging itself. It refuses rather than shortens,
// because a script that got less than it asked for would learn of it only by an outage.
func (t Token) mayMake(kind Kind, now time.Time, ttl time.Duration) error {
	if t.Kind != KindAPI || t.ExpiresAt.IsZero() {
		return nil
	}
	var reason string
	switch left := t.ExpiresAt.Sub(now); {
	case kind == KindLink:
		reason = "a link, whose login could outlive it: use `howdah login`"
	case ttl == 0 || ttl > left:
		reason = fmt.Sprintf("a token that outlives it: ask for a lifetime under %s, or use `howdah login`", left.Truncate(time.Second))
	default:
		return nil
	}
	return refusal{ErrForbidden, fmt.Sprintf("this API token expires at %s, and cannot make %s", t.ExpiresAt.Format(time.RFC3339), reason)}
}

// issue stores a new token. A secret has 128 random bits, so a fast hash protects it.
func (s *Service) issue(ctx context.Context, q db.Querier, t Token, now time.Time, ttl time.Duration) (string, Token, error) {
	now = now.UTC().Truncate(time.Millisecond)
	if _, err := q.ExecContext(ctx, `DELETE FROM tokens WHERE expires_at < $1`, now.Add(-keepExpired).UnixMilli()); err != nil {
		return "", Token{}, err
	}
	t.ID, t.CreatedAt, t.ExpiresAt = strings.ToLower(rand.Text()[:idLength]), now, time.Time{}
	if ttl > 0 {
		t.ExpiresAt = now.Add(ttl).Truncate(time.Millisecond)
	}
	secret := rand.Text()
	if t.Kind != KindJoin {
		secret = secretPrefix + secret
	}
	own := ""
	if t.Narrowed {
		own = t.Roles.String()
	}
	_, err := q.ExecContext(ctx,
		`INSERT INTO tokens (secret_digest, `+tokenColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		digest.Of([]byte(secret)), t.ID, t.Kind, t.User, t.Note, t.Host,
		now.UnixMilli(), sql.NullInt64{Int64: t.ExpiresAt.UnixMilli(), Valid: ttl > 0}, own)
	return secret, t, err
}

// Authenticate returns the login or API token with this secret, or ErrDenied.
func (s *Service) Authenticate(ctx context.Context, secret string) (Token, error) {
	if _, err := wire.ParseJoinToken(secret); err == nil {
		return Token{}, errJoinToken
	}
	const advice = "log in again or use another API token"
	t, found, err := s.lookUp(ctx, secret)
	switch {
	case err != nil:
		return Token{}, err
	case !found || t.Kind == KindLink:
		return Token{}, denied("the token is unknown or was revoked: %s", advice)
	case t.Kind == KindJoin:
		return Token{}, errJoinToken
	case s.expired(t):
		return Token{}, denied("the token expired at %s: %s", t.ExpiresAt.Format(time.RFC3339), advice)
	}
	return s.empower(ctx, s.db, t)
}

// AuthenticateJoin returns the join token with this wire.JoinToken.Secret if it
// admits the host, and otherwise ErrDenied.
func (s *Service) AuthenticateJoin(ctx context.Context, secret, host string) (Token, error) {
	const advice = "get a new one from `howdah token create`"
	t, found, err := s.lookUp(ctx, secret)
	switch {
	case err != nil:
		return Token{}, err
	case !found || t.Kind != KindJoin:
		return Token{}, denied("the join token is unknown or was revoked: %s", advice)
	case s.expired(t):
		return Token{}, denied("the join token expired at %s: %s", t.ExpiresAt.Format(time.RFC3339), advice)
	case t.Host != "" && t.Host != host:
		return Token{}, denied("the join token admits only host %s: join with `--name %[1]s`, or %s", t.Host, advice)
	case t.User == "":
		return t, nil
	}
	if t, err = s.empower(ctx, s.db, t); err == nil && !t.Roles.Allow(Administrator) {
		return Token{}, denied("%s, who made the join token, is no longer an administrator: %s", t.User, advice)
	}
	return t, err
}

// Tokens lists the tokens that have not expired, oldest first.
func (s *Service) Tokens(ctx context.Context) ([]Token, error) {
	tokens, err := db.Collect(ctx, s.db, scanToken,
		`SELECT `+tokenColumns+` FROM tokens WHERE expires_at IS NULL OR expires_at > $1 ORDER BY created_at, id`,
		s.now().UnixMilli())
	if err != nil {
		return nil, fmt.Errorf("cannot list tokens: %w", err)
	}
	return tokens, nil
}

// TokensFor lists those that a caller may see and revoke: an administrator all, a user their own, and a narrowed token itself.
func (s *Service) TokensFor(ctx context.Context, caller Token) ([]Token, error) {
	tokens, err := s.Tokens(ctx)
	return slices.DeleteFunc(tokens, func(t Token) bool {
		return t.ID != caller.ID && !caller.Roles.Allow(Administrator) && (caller.Narrowed || t.User != caller.User)
	}), err
}

// Revoke ends a token, or returns db.ErrNotFound. Hosts that joined with it stay.
func (s *Service) Revoke(ctx context.Context, id string) error {
	if !plainText(id) {
		return fmt.Errorf("token %q: %w", id, db.ErrNotFound)
	}
	found, err := db.Changed(ctx, s.db, `DELETE FROM tokens WHERE id = $1`, id)
	if err != nil {
		return fmt.Errorf("cannot revoke token %q: %w", id, err)
	}
	if !found {
		return fmt.Errorf("token %q: %w", id, db.ErrNotFound)
	}
	return nil
}

// RevokeJoinTokens ends those that admit one host by name.
func (s *Service) RevokeJoinTokens(ctx context.Context, host string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM tokens WHERE kind = $1 AND host = $2`, KindJoin, host)
	return err
}

func (s *Service) expired(t Token) bool {
	return !t.ExpiresAt.IsZero() && !s.now().Before(t.ExpiresAt)
}

func (s *Service) lookUp(ctx context.Context, secret string) (t Token, found bool, err error) {
	tokens, err := db.Collect(ctx, s.db, scanToken,
		`SELECT `+tokenColumns+` FROM tokens WHERE secret_digest = $1`, digest.Of([]byte(secret)))
	if err != nil {
		return Token{}, false, fmt.Errorf("cannot check the token: %w", err)
	}
	if len(tokens) == 0 {
		return Token{}, false, nil
	}
	return tokens[0], true, nil
}

func scanToken(rows *sql.Rows) (Token, error) {
	var (
		t       Token
		created int64
		roles   string
		expires sql.NullInt64
	)
	if err := rows.Scan(&t.ID, &t.Kind, &t.User, &t.Note, &t.Host, &created, &expires, &roles); err != nil {
		return Token{}, err
	}
	t.CreatedAt, t.Roles, t.Narrowed = time.UnixMilli(created).UTC(), storedRoles(roles), roles != ""
	if expires.Valid {
		t.ExpiresAt = time.UnixMilli(expires.Int64).UTC()
	}
	return t, nil
}
