package auth

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"time"

	"howdah.dev/howdah/internal/db"
)

// userName leaves out the colon, at which HTTP Basic splits, and letters that look like others.
var userName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+'-]{0,127}$`)

// User describes a user.
type User struct {
	Name     string
	Roles    Roles
	Disabled bool
	// External means that an OIDC provider vouches for the user, and gives the roles.
	External  bool
	CreatedAt time.Time
	// confirmedAt is when it last did.
	confirmedAt time.Time
}

// UserChange leaves what is nil as it is.
type UserChange struct {
	Roles    *Roles
	Disabled *bool
}

const userColumns = `name, roles, disabled, subject IS NOT NULL, created_at, COALESCE(confirmed_at, 0)`

func scanUser(rows *sql.Rows) (u User, err error) {
	var roles string
	var created, confirmed int64
	err = rows.Scan(&u.Name, &roles, &u.Disabled, &u.External, &created, &confirmed)
	u.Roles, u.CreatedAt, u.confirmedAt = storedRoles(roles), time.UnixMilli(created).UTC(), time.UnixMilli(confirmed)
	return u, err
}

// Users lists them by name.
func (s *Service) Users(ctx context.Context) ([]User, error) {
	return db.Collect(ctx, s.db, scanUser, `SELECT `+userColumns+` FROM users ORDER BY name`)
}

// User returns db.ErrNotFound for an unknown one.
func (s *Service) User(ctx context.Context, name string) (User, error) {
	return findUser(ctx, s.db, name)
}

func findUser(ctx context.Context, q db.Querier, name string) (User, error) {
	if plainText(name) {
		found, err := db.Collect(ctx, q, scanUser, `SELECT `+userColumns+` FROM users WHERE name = $1`, name)
		if err != nil {
			return User{}, fmt.Errorf("cannot look up a user: %w", err)
		} else if len(found) > 0 {
			return found[0], nil
		}
	}
	return User{}, refusal{db.ErrNotFound, fmt.Sprintf("there is no user %.130q", name)}
}

// AddUser makes a user who logs in with a password.
func (s *Service) AddUser(ctx context.Context, name, password string, roles Roles) (added User, _ error) {
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return added, err
	}
	err = s.db.InTx(ctx, func(tx db.Querier) error {
		if err := s.insertUser(ctx, tx, name, hash, roles, sql.NullString{}); err != nil {
			return err
		}
		added, err = findUser(ctx, tx, name)
		return err
	})
	return added, err
}

func (s *Service) insertUser(ctx context.Context, tx db.Querier, name, hash string, roles Roles, subject sql.NullString) error {
	if !userName.MatchString(name) {
		return invalid("%.130q cannot name a user: use up to 128 letters, digits and . _ @ + ' -, starting with a letter or digit", name)
	}
	number, err := db.Next(ctx, tx, "users")
	if err != nil {
		return err
	}
	// The first user has the ID 1, which is not from the counter.
	added, err := db.Changed(ctx, tx, `INSERT INTO users (id, name, password_hash, roles, subject, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT DO NOTHING`, number+1, name, hash, roles.String(), subject, s.now().UnixMilli())
	if err == nil && !added {
		return refusal{ErrConflict, fmt.Sprintf("there is already a user %s", name)}
	}
	return err
}

// ChangeUser takes effect at the user's next request. Disabling ends logins, and suspends other tokens.
func (s *Service) ChangeUser(ctx context.Context, name string, change UserChange) (changed User, _ error) {
	err := s.alter(ctx, name, func(tx db.Querier, u User) error {
		if change.Roles != nil {
			if u.External {
				return invalid("the roles of %s come from the OIDC provider: change them there, or disable the user here", name)
			}
			u.Roles = *change.Roles
		}
		if change.Disabled != nil {
			u.Disabled = *change.Disabled
		}
		changed = u
		_, err := tx.ExecContext(ctx, `UPDATE users SET roles = $2, disabled = $3 WHERE name = $1`, name, u.Roles.String(), u.Disabled)
		if err != nil || !u.Disabled {
			return err
		}
		return endLogins(ctx, tx, name)
	})
	return changed, err
}

// RemoveUser also ends all of the user's tokens.
func (s *Service) RemoveUser(ctx context.Context, name string) error {
	return s.alter(ctx, name, func(tx db.Querier, _ User) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM users WHERE name = $1`, name); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM tokens WHERE user_name = $1`, name)
		return err
	})
}

// alter undoes a change that leaves no administrator with a password, as a provider can fail or change its mind.
func (s *Service) alter(ctx context.Context, name string, change func(db.Querier, User) error) error {
	return s.db.InTx(ctx, func(tx db.Querier) error {
		// The counter is a lock, so that two administrators cannot remove each other.
		if _, err := db.Next(ctx, tx, "user changes"); err != nil {
			return err
		}
		u, err := findUser(ctx, tx, name)
		if err == nil {
			err = change(tx, u)
		}
		if err != nil {
			return err
		}
		remaining, err := db.Collect(ctx, tx, scanUser, `SELECT `+userColumns+` FROM users WHERE subject IS NULL AND NOT disabled`)
		if err != nil {
			return err
		}
		for _, other := range remaining {
			if other.Roles.Allow(Administrator) {
				return nil
			}
		}
		return refusal{ErrConflict, fmt.Sprintf("%s is the last administrator with a password: add another first", name)}
	})
}

func endLogins(ctx context.Context, tx db.Querier, user string) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM tokens WHERE user_name = $1 AND kind IN ($2, $3)`, user, KindLogin, KindLink)
	return err
}

// empower gives a token the roles that it has at this moment, or returns ErrDenied.
func (s *Service) empower(ctx context.Context, q db.Querier, t Token) (Token, error) {
	u, err := findUser(ctx, q, t.User)
	switch {
	case isNotFound(err):
		return Token{}, denied("the user %s was removed", t.User)
	case err != nil:
		return Token{}, err
	case u.Disabled:
		return Token{}, denied("the user %s is disabled", t.User)
	case u.External && s.now().Sub(u.confirmedAt) > confirmationLifetime:
		return Token{}, denied("the tokens of %s are suspended until that user logs in through the OIDC provider again", t.User)
	case t.Narrowed:
		t.Roles = t.Roles.within(u.Roles)
	default:
		t.Roles = u.Roles
	}
	return t, nil
}
