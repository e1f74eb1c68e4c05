package auth

import (
	"database/sql"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/wire"
)

func TestAPITokenLastsUntilRevoked(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		ctx := t.Context()
		secret, token, err := s.CreateToken(ctx, Token{Kind: KindAPI, User: Admin, Note: "nightly"}, 0)
		check(t, err)
		s.advance(10 * year)
		got, err := open(t, s.db).Authenticate(ctx, secret)
		check(t, err)
		if token.Roles = (Roles{Administrator}); !reflect.DeepEqual(got, token) || got.Note != "nightly" || !got.ExpiresAt.IsZero() {
			t.Errorf("another server sees %+v, want %+v", got, token)
		}
		_, err = s.Authenticate(ctx, secret)
		check(t, err)
		_, err = s.AuthenticateJoin(ctx, secret, "w1")
		wantError(t, err, ErrDenied, "howdah token create")

		check(t, s.Revoke(ctx, token.ID))
		for _, secret := range []string{secret, "", "\x00"} {
			_, err = s.Authenticate(ctx, secret)
			wantError(t, err, ErrDenied, "revoked")
		}
		wantError(t, s.Revoke(ctx, token.ID), db.ErrNotFound, token.ID)
		wantError(t, s.Revoke(ctx, "\x00"), db.ErrNotFound, "token")
	})
}

func TestJoinTokenOnlyAdmitsHosts(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		ctx := t.Context()
		whole, _, err := s.CreateToken(ctx, Token{Kind: KindJoin, Host: "w1"}, time.Hour)
		check(t, err)
		token, err := wire.ParseJoinToken(whole)
		check(t, err)
		for _, secret := range []string{whole, token.Secret} {
			_, err = s.Authenticate(ctx, secret)
			wantError(t, err, ErrDenied, "is a join token")
		}
		_, err = s.AuthenticateJoin(ctx, token.Secret, "w1")
		check(t, err)
		_, err = s.AuthenticateJoin(ctx, token.Secret, "w2")
		wantError(t, err, ErrDenied, "--name w1")
		s.advance(time.Hour)
		_, err = s.AuthenticateJoin(ctx, token.Secret, "w1")
		wantError(t, err, ErrDenied, "expired")
	})
}

func TestCreateTokenRefusesBadInput(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		for _, test := range []struct {
			token Token
			ttl   time.Duration
			want  string
		}{
			{Token{User: Admin}, time.Hour, "kind"},
			{Token{Kind: KindLogin, User: Admin}, time.Hour, "kind"},
			{Token{Kind: KindAPI}, 0, "no user"},
			{Token{Kind: KindAPI, User: "nobody"}, 0, "no user"},
			{Token{Kind: KindAPI, User: Admin}, -time.Hour, "negative"},
			{Token{Kind: KindAPI, User: Admin, Host: "w1"}, 0, "only a join token"},
			{Token{Kind: KindJoin}, 0, "must expire"},
			{Token{Kind: KindJoin, Host: "W1"}, time.Hour, "host name"},
			{Token{Kind: KindJoin, Note: "two\nlines"}, time.Hour, "one line"},
			{Token{Kind: KindJoin, Note: strings.Repeat("x", 201)}, time.Hour, "at most 200"},
		} {
			_, _, err := s.CreateToken(t.Context(), test.token, test.ttl)
			wantError(t, err, ErrInvalid, test.want)
		}
	})
}

func TestExpiredTokensAreHiddenThenDeleted(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		create := func(ttl time.Duration) (string, Token) {
			s.advance(time.Minute)
			secret, token, err := s.CreateToken(t.Context(), Token{Kind: KindAPI, User: Admin}, ttl)
			check(t, err)
			return secret, token
		}
		expired, _ := create(time.Second)
		_, lasting := create(0)
		_, fresh := create(time.Hour)
		listed, err := s.Tokens(t.Context())
		check(t, err)
		if diff := cmp.Diff([]Token{lasting, fresh}, listed); diff != "" {
			t.Error(diff)
		}
		_, err = s.Authenticate(t.Context(), expired)
		wantError(t, err, ErrDenied, "expired")

		s.advance(keepExpired)
		create(0)
		_, err = s.Authenticate(t.Context(), expired)
		wantError(t, err, ErrDenied, "unknown")
	})
}

func TestAnAPITokenMakesNothingThatOutlivesIt(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		s.advance(0)
		create := func(maker Token, kind Kind, ttl time.Duration) (Token, error) {
			_, made, err := s.CreateToken(WithCaller(t.Context(), maker), Token{Kind: kind, User: Admin}, ttl)
			return made, err
		}
		_, login, err := s.Login(t.Context(), Admin, adminPassword)
		check(t, err)
		lasting, err := create(login, KindAPI, 0)
		check(t, err)
		_, err = create(lasting, KindLink, time.Minute)
		check(t, err)
		maker, err := create(lasting, KindAPI, 3*time.Hour)
		check(t, err)

		s.advance(time.Hour)
		left := maker.ExpiresAt.Sub(s.now())
		for _, kind := range []Kind{KindAPI, KindJoin} {
			made, err := create(maker, kind, left)
			if check(t, err); made.ExpiresAt.After(maker.ExpiresAt) {
				t.Errorf("a token of kind %s lasts until %s, and its maker until %s", kind, made.ExpiresAt, maker.ExpiresAt)
			}
			_, err = create(maker, kind, left+time.Millisecond)
			wantError(t, err, ErrForbidden, "ask for a lifetime under "+left.Truncate(time.Second).String())
		}
		_, err = create(maker, KindAPI, 0)
		wantError(t, err, ErrForbidden, "outlives it")
		_, err = create(maker, KindLink, time.Minute)
		wantError(t, err, ErrForbidden, "cannot make a link")
	})
}

func TestDatabaseHoldsNoSecret(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		secret, _, err := s.Login(t.Context(), Admin, adminPassword)
		check(t, err)
		rows, err := db.Collect(t.Context(), s.db,
			func(rows *sql.Rows) (row string, err error) {
				err = rows.Scan(&row)
				return row, err
			},
			`SELECT password_hash FROM users UNION SELECT id || secret_digest || note FROM tokens`)
		check(t, err)
		stored := strings.Join(rows, "\n")
		if !strings.Contains(stored, hashPrefix) || strings.Contains(stored, adminPassword) ||
			strings.Contains(stored, strings.TrimPrefix(secret, secretPrefix)) {
			t.Errorf("the database holds:\n%s", stored)
		}
	})
}

func TestTokensOfAProvidersUserLapseWithoutALogin(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		o := &OIDC{service: s, config: OIDCConfig{RolesClaim: "realm.roles"}, roles: map[string]Roles{"staff": {Viewer}}}
		logIn := func() {
			_, _, err := o.logIn(t.Context(), "issuer 1", "olga", o.rolesIn(map[string]any{"realm": map[string]any{"roles": "staff"}}))
			check(t, err)
		}
		logIn()
		secret, _, err := s.CreateToken(t.Context(), Token{Kind: KindAPI, User: "olga"}, 0)
		check(t, err)
		s.advance(confirmationLifetime + time.Minute)
		_, err = s.Authenticate(t.Context(), secret)
		wantError(t, err, ErrDenied, "suspended")
		logIn()
		_, err = s.Authenticate(t.Context(), secret)
		check(t, err)
	})
}
