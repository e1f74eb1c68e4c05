// Package vault keeps the values of secrets in the database, encrypted under a key that
// lies outside it. A value never changes: a secret's next value gets another ID.
package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/secret"
)

// ErrOtherKey means that a value is there, but this vault's key is not the one that opens it.
var ErrOtherKey = errors.New("it was encrypted under another key; restore the key file, or set the secret anew")

var (
	errGone    = errors.New("it is no longer stored; plan again, or set the secret anew")
	errDamaged = errors.New("it was changed in the database; restore the database, or set the secret anew")
)

// IsLost reports whether an error says that a value cannot be had, rather than that the database failed.
func IsLost(err error) bool {
	return errors.Is(err, ErrOtherKey) || errors.Is(err, errGone) || errors.Is(err, errDamaged)
}

// Vault seals and opens values. Its methods work in the caller's transaction.
type Vault struct {
	cipher cipher.AEAD
	// keyID tells a wrong key from a damaged value.
	keyID string
}

// Open reads the key file. It makes one if there is none, unless stored values need the lost one.
func Open(ctx context.Context, database *db.DB, keyFile string) (*Vault, error) {
	key, err := readKey(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = firstKey(ctx, database, keyFile)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the secrets' key file %s: %w", keyFile, err)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &Vault{cipher: gcm, keyID: idOf(key)}, nil
}

// KeyID returns what tells a file's key from others, without giving it away. It is empty if there is no file.
func KeyID(keyFile string) (string, error) {
	key, err := readKey(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("cannot use the secrets' key file %s: %w", keyFile, err)
	}
	return idOf(key), nil
}

func idOf(key []byte) string { return digest.Of(key)[:16] }

func firstKey(ctx context.Context, database *db.DB, keyFile string) ([]byte, error) {
	var needed bool
	err := database.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM secret_values WHERE expires_at IS NULL OR expires_at > $1)`,
		time.Now().UnixMilli()).Scan(&needed)
	if err != nil {
		return nil, err
	}
	if needed {
		return nil, fmt.Errorf("it is missing, and the database holds secrets that only it can open; restore it. "+
			"If it is lost for good, make another with %s, and set every secret anew", keyCommand(keyFile))
	}
	return createKey(keyFile)
}

// NewID returns an ID for a value: 32 hex digits that say nothing about it.
func NewID() string { return hex.EncodeToString(randomBytes(16)) }

// Generate returns a password of at least 128 bits. Being letters and digits, it needs no escaping anywhere.
func Generate() string { return rand.Text() }

func randomBytes(count int) []byte {
	random := make([]byte, count)
	_, _ = rand.Read(random) // it never fails
	return random
}

// Put stores a value under a new ID, until expiresAt or, if that is zero, for good.
// It also drops the values that have expired.
func (v *Vault) Put(ctx context.Context, q db.Querier, id, value string, expiresAt time.Time) error {
	_, err := q.ExecContext(ctx, `DELETE FROM secret_values WHERE expires_at <= $1`, time.Now().UnixMilli())
	if err == nil {
		// The ID is sealed in, so one row's value cannot pass for another's.
		_, err = q.ExecContext(ctx, `INSERT INTO secret_values (id, key_id, sealed, expires_at) VALUES ($1, $2, $3, $4)`,
			id, v.keyID, v.cipher.Seal(nil, nil, []byte(value), []byte(id)), sql.NullInt64{Int64: expiresAt.UnixMilli(), Valid: !expiresAt.IsZero()})
	}
	if err != nil {
		return fmt.Errorf("cannot store a secret's value: %w", err)
	}
	return nil
}

// Keep makes values last for good. It fails if one is gone.
func (v *Vault) Keep(ctx context.Context, q db.Querier, ids ...string) error {
	for _, id := range ids {
		found, err := db.Changed(ctx, q, `UPDATE secret_values SET expires_at = NULL WHERE id = $1`, id)
		if err == nil && !found {
			err = errGone
		}
		if err != nil {
			return fmt.Errorf("cannot keep a secret's value: %w", err)
		}
	}
	return nil
}

// Drop deletes a value for good.
func (v *Vault) Drop(ctx context.Context, q db.Querier, id string) error {
	if _, err := q.ExecContext(ctx, `DELETE FROM secret_values WHERE id = $1`, id); err != nil {
		return fmt.Errorf("cannot delete a secret's value: %w", err)
	}
	return nil
}

// Values opens the values with these IDs, all or none.
func (v *Vault) Values(ctx context.Context, q db.Querier, ids ...string) (secret.Values, error) {
	values := secret.Values{}
	for _, id := range ids {
		value, err := v.value(ctx, q, id)
		if err != nil {
			return nil, fmt.Errorf("cannot read a secret's value: %w", err)
		}
		values[id] = string(value)
	}
	return values, nil
}

func (v *Vault) value(ctx context.Context, q db.Querier, id string) ([]byte, error) {
	var keyID string
	var sealed []byte
	switch err := q.QueryRowContext(ctx, `SELECT key_id, sealed FROM secret_values WHERE id = $1`, id).Scan(&keyID, &sealed); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, errGone
	case err != nil:
		return nil, err
	case keyID != v.keyID:
		return nil, ErrOtherKey
	}
	value, err := v.cipher.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return nil, errDamaged
	}
	return value, nil
}
