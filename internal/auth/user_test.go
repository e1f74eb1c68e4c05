package auth

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
)

func TestGeneratedPasswordIsShownOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := open(t, database)
		shown := make([]string, 4)
		var servers errgroup.Group
		for i := range shown {
			servers.Go(func() (err error) {
				shown[i], err = s.EnsureAdmin(t.Context(), "")
				return err
			})
		}
		check(t, servers.Wait())
		shown = slices.DeleteFunc(shown, func(password string) bool { return password == "" })
		if len(shown) != 1 {
			t.Fatalf("%d passwords were shown, want 1", len(shown))
		}
		for _, later := range []string{"", "another password", "short"} {
			if generated, err := s.EnsureAdmin(t.Context(), later); generated != "" || err != nil {
				t.Errorf("EnsureAdmin(%q) on a later start = %q, %v", later, generated, err)
			}
		}
		check(t, s.CheckPassword(t.Context(), Admin, shown[0]))
	})
}

func TestFirstPasswordMustBeLongEnough(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := open(t, database)
		_, err := s.EnsureAdmin(t.Context(), "admin")
		wantError(t, err, ErrInvalid, "at least 8")
		if generated, err := s.EnsureAdmin(t.Context(), adminPassword); generated != "" || err != nil {
			t.Fatalf("EnsureAdmin = %q, %v", generated, err)
		}
		check(t, s.CheckPassword(t.Context(), Admin, adminPassword))
	})
}

func TestLoginLastsTwelveHours(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		s.advance(0)
		secret, token, err := s.Login(t.Context(), Admin, adminPassword)
		check(t, err)
		s.advance(12*time.Hour - time.Second)
		got, err := s.Authenticate(t.Context(), secret)
		check(t, err)
		if !reflect.DeepEqual(got, token) || got.Kind != KindLogin || got.User != Admin {
			t.Errorf("authenticated as %+v after logging in as %+v", got, token)
		}
		s.advance(time.Second)
		_, err = s.Authenticate(t.Context(), secret)
		wantError(t, err, ErrDenied, "expired")
	})
}

func TestBadLoginsLookAlike(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		for _, login := range [][2]string{
			{Admin, "wrong password"}, {Admin, ""}, {"nobody", adminPassword}, {"", ""}, {"ad\x00min\xff", adminPassword},
		} {
			_, _, err := s.Login(t.Context(), login[0], login[1])
			if !errors.Is(err, ErrDenied) || err.Error() != errBadLogin.Error() {
				t.Errorf("Login%q: %v", login, err)
			}
		}
	})
}

func TestEveryLoginWaitsForAHashingSlot(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		check(t, s.hasher.slots.Acquire(t.Context(), concurrentHashes))
		for _, user := range []string{Admin, "nobody"} {
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			err := s.CheckPassword(ctx, user, adminPassword)
			cancel()
			if err == nil || errors.Is(err, ErrDenied) {
				t.Errorf("user %s got the verdict %v with no slot free", user, err)
			}
		}
	})
}

func TestSetPasswordEndsOnlyLogins(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		ctx := t.Context()
		login, _, err := s.Login(ctx, Admin, adminPassword)
		check(t, err)
		api, _, err := s.CreateToken(ctx, Token{Kind: KindAPI, User: Admin}, 0)
		check(t, err)

		wantError(t, s.SetPassword(ctx, Admin, "ééééééé"), ErrInvalid, "at least 8")
		wantError(t, s.SetPassword(ctx, Admin, strings.Repeat("x", 1025)), ErrInvalid, "at most 1024")
		wantError(t, s.SetPassword(ctx, "nobody", "12345678"), db.ErrNotFound, "nobody")
		_, err = s.Authenticate(ctx, login)
		check(t, err)

		check(t, s.SetPassword(ctx, Admin, strings.Repeat("é", 1024)))
		check(t, s.SetPassword(ctx, Admin, "12345678"))
		check(t, s.CheckPassword(ctx, Admin, "12345678"))
		wantError(t, s.CheckPassword(ctx, Admin, adminPassword), ErrDenied, "wrong")
		_, err = s.Authenticate(ctx, login)
		wantError(t, err, ErrDenied, "log in again")
		_, err = s.Authenticate(ctx, api)
		check(t, err)
	})
}

func TestNoLoginOutlivesItsPassword(t *testing.T) {
	withAdmin(t, func(t *testing.T, s *Service) {
		var all errgroup.Group
		for range 3 {
			all.Go(func() error {
				for {
					if _, _, err := s.Login(t.Context(), Admin, adminPassword); errors.Is(err, ErrDenied) {
						return nil
					} else if err != nil {
						return err
					}
				}
			})
		}
		check(t, s.SetPassword(t.Context(), Admin, "a new password"))
		check(t, all.Wait())
		if tokens, err := s.Tokens(t.Context()); len(tokens) != 0 || err != nil {
			t.Errorf("Tokens = %+v, %v; want none", tokens, err)
		}
	})
}

func TestStoredHashes(t *testing.T) {
	h := newHasher()
	older := passwordHash{cost: cost{memoryKiB: 64, passes: 1, lanes: 2}, salt: []byte("some salt")}
	var err error
	older.key, err = h.derive(t.Context(), adminPassword, older.salt, older.cost)
	check(t, err)
	text := older.String()

	parsed, err := parseHash(text)
	check(t, err)
	if matches, err := h.matches(t.Context(), parsed, adminPassword); !matches || err != nil {
		t.Errorf("a hash of another cost: matches = %v, %v", matches, err)
	}
	for _, damaged := range []string{
		"", text[1:], text[:len(text)-4], text + "$", strings.Replace(text, "t=1", "t=0", 1), strings.Replace(text, "p=2", "p=0", 1),
	} {
		if _, err := parseHash(damaged); err == nil {
			t.Errorf("parseHash(%q) succeeded", damaged)
		}
	}
}
