package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"howdah.dev/howdah/internal/db"
)

// Admin is the name of the first user.
const Admin = "admin"

const (
	loginLifetime     = 12 * time.Hour
	minPasswordLength = 8
	maxPasswordLength = 1024
)

var errBadLogin = denied("wrong user name or password")

// EnsureAdmin creates the user Admin if there are no users, and otherwise does nothing.
// Given an empty password it generates one, which only the call that creates the user returns.
func (s *Service) EnsureAdmin(ctx context.Context, password string) (generated string, err error) {
	var hasUsers bool
	if err := s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM users)`).Scan(&hasUsers); err != nil {
		return "", fmt.Errorf("cannot look for users: %w", err)
	}
	if hasUsers {
		return "", nil
	}
	if password == "" {
		generated = rand.Text()
		password = generated
	}
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return "", fmt.Errorf("cannot create user %s: %w", Admin, err)
	}
	created, err := db.Changed(ctx, s.db,
		`INSERT INTO users (id, name, password_hash, created_at, roles) VALUES (1, $1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		Admin, hash, s.now().UnixMilli(), string(Administrator))
	if err != nil {
		return "", fmt.Errorf("cannot create user %s: %w", Admin, err)
	}
	if !created {
		return "", nil // another server was first
	}
	return generated, nil
}

// Login trades a password for a login token that lasts 12 hours. An unknown user
// and a wrong password give the same ErrDenied after the same work.
func (s *Service) Login(ctx context.Context, user, password string) (secret string, t Token, err error) {
	hash, err := s.verifyPassword(ctx, user, password)
	if err != nil {
		return "", Token{}, err
	}
	err = s.db.InTx(ctx, func(tx db.Querier) error {
		// This locks the row, so that a concurrent SetPassword either denies this login or ends it.
		current, err := db.Changed(ctx, tx,
			`UPDATE users SET password_hash = $2 WHERE name = $1 AND password_hash = $2`, user, hash)
		if err != nil {
			return err
		}
		if !current {
			return errBadLogin
		}
		secret, t, err = s.issueLogin(ctx, tx, user)
		return err
	})
	if err != nil {
		return "", Token{}, fmt.Errorf("cannot log in: %w", err)
	}
	return secret, t, nil
}

func (s *Service) issueLogin(ctx context.Context, tx db.Querier, user string) (string, Token, error) {
	t, err := s.empower(ctx, tx, Token{Kind: KindLogin, User: user})
	if err != nil {
		return "", Token{}, err
	}
	return s.issue(ctx, tx, t, s.now(), loginLifetime)
}

// AuthenticatePassword is for HTTP Basic. What it returns stands for a token, and is not stored.
func (s *Service) AuthenticatePassword(ctx context.Context, user, password string) (Token, error) {
	if err := s.CheckPassword(ctx, user, password); err != nil {
		return Token{}, err
	}
	return s.empower(ctx, s.db, Token{Kind: KindLogin, User: user})
}

// LoginByLink uses up a link token.
func (s *Service) LoginByLink(ctx context.Context, linkSecret string) (secret string, t Token, err error) {
	spent := denied("the link has been used, or has expired: get another from `howdah console`, or give the password")
	link, found, err := s.lookUp(ctx, linkSecret)
	if err != nil {
		return "", Token{}, err
	} else if !found || link.Kind != KindLink || s.expired(link) {
		return "", Token{}, spent
	}
	err = s.db.InTx(ctx, func(tx db.Querier) error {
		if first, err := db.Changed(ctx, tx, `DELETE FROM tokens WHERE id = $1`, link.ID); err != nil || !first {
			return cmp.Or(err, spent)
		}
		secret, t, err = s.issueLogin(ctx, tx, link.User)
		return err
	})
	return secret, t, err
}

// CheckPassword is Login without the token.
func (s *Service) CheckPassword(ctx context.Context, user, password string) error {
	_, err := s.verifyPassword(ctx, user, password)
	return err
}

// SetPassword changes a password and ends the user's logins and links. API tokens stay.
// It returns ErrInvalid for fewer than 8 characters, and db.ErrNotFound for an unknown user.
func (s *Service) SetPassword(ctx context.Context, user, password string) error {
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return fmt.Errorf("cannot set the password of user %q: %w", user, err)
	}
	err = s.db.InTx(ctx, func(tx db.Querier) error {
		if u, err := findUser(ctx, tx, user); err != nil {
			return err
		} else if u.External {
			return invalid("that user logs in through the OIDC provider")
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET password_hash = $2 WHERE name = $1`, user, hash); err != nil {
			return err
		}
		return endLogins(ctx, tx, user)
	})
	if err != nil {
		return fmt.Errorf("cannot set the password of user %q: %w", user, err)
	}
	return nil
}

func (s *Service) hashNewPassword(ctx context.Context, password string) (string, error) {
	switch length := utf8.RuneCountInString(password); {
	case length < minPasswordLength:
		return "", invalid("a password needs at least %d characters", minPasswordLength)
	case length > maxPasswordLength:
		return "", invalid("a password can have at most %d characters", maxPasswordLength)
	}
	hash, err := s.hasher.hash(ctx, password)
	return hash.String(), err
}

// verifyPassword returns the stored hash that the password matched, or a *limit.TooOften.
func (s *Service) verifyPassword(ctx context.Context, user, password string) (string, error) {
	remote, _ := ctx.Value(addressKey{}).(string)
	who := guesserOf(user, remote)
	if err := s.guesses.check(who, s.now()); err != nil {
		return "", err
	}
	stored, err := storedHash(ctx, s.db, user)
	if errors.Is(err, db.ErrNotFound) {
		stored = decoyHash.String()
	} else if err != nil {
		return "", fmt.Errorf("cannot check the password: %w", err)
	}
	hash, err := parseHash(stored)
	if err != nil {
		return "", fmt.Errorf("cannot check the password of user %q: %w", user, err)
	}
	matches, err := s.verified.check(ctx, s.verified.key(user, stored, password), s.now(), func() (bool, error) {
		return s.hasher.matches(ctx, hash, password)
	})
	if err != nil {
		return "", fmt.Errorf("cannot check the password: %w", err)
	}
	if err := s.guesses.settle(who, matches, s.now()); err != nil {
		return "", err
	}
	if !matches {
		return "", errBadLogin
	}
	return stored, nil
}

// storedHash returns db.ErrNotFound for an unknown user, and for one without a password.
func storedHash(ctx context.Context, q db.Querier, user string) (string, error) {
	if !plainText(user) {
		return "", db.ErrNotFound
	}
	var hash string
	err := q.QueryRowContext(ctx, `SELECT password_hash FROM users WHERE name = $1 AND subject IS NULL`, user).Scan(&hash)
	if errors.Is(err, sql.ErrNoRows) {
		return "", db.ErrNotFound
	}
	return hash, err
}
