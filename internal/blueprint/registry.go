package blueprint

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/secret/vault"
)

// validName is compiled on demand. It takes 4 MB, which every agent would hold.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_. -]{0,99}$`) })

// Registry keeps blueprints by name. Each is sealed whole, since no rule finds every password in one.
type Registry struct {
	DB    *db.DB
	Vault *vault.Vault
}

// Entry describes a blueprint that is registered.
type Entry struct {
	Name, Stack, Author string
	CreatedAt           time.Time
}

// Add registers a blueprint that has no mistakes of its own.
func (r Registry) Add(ctx context.Context, site Site, entry Entry, content []byte, checkTopology bool) error {
	if !validName().MatchString(entry.Name) {
		return refuse(ErrInvalid, "%q cannot name a blueprint: use up to 100 letters, digits, dots, dashes, underscores and spaces", entry.Name)
	}
	c, _, err := newConverter(site, content)
	if err == nil && checkTopology {
		err = c.checkTopology()
	}
	if err != nil {
		return err
	}
	return r.DB.InTx(ctx, func(tx db.Querier) error {
		id := vault.NewID()
		added, err := db.Changed(ctx, tx, `INSERT INTO blueprints (name, stack, author, created_at, value_id) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			entry.Name, oneLine(c.stack), entry.Author, time.Now().UnixMilli(), id)
		if err != nil {
			return fmt.Errorf("cannot store the blueprint: %w", err)
		} else if !added {
			// Scripts look for these words.
			return refuse(ErrExists, "Attempted to create a Blueprint which already exists, blueprint_name=%s", entry.Name)
		}
		return r.Vault.Put(ctx, tx, id, string(content), time.Time{})
	})
}

// List returns them by name.
func (r Registry) List(ctx context.Context) ([]Entry, error) {
	return db.Collect(ctx, r.DB, func(rows *sql.Rows) (entry Entry, err error) {
		var created int64
		err = rows.Scan(&entry.Name, &entry.Stack, &entry.Author, &created)
		entry.CreatedAt = time.UnixMilli(created).UTC()
		return entry, err
	}, `SELECT name, stack, author, created_at FROM blueprints ORDER BY name`)
}

func valueID(ctx context.Context, q db.Querier, statement, name string) (id string, err error) {
	if err = sql.ErrNoRows; validName().MatchString(name) {
		err = q.QueryRowContext(ctx, statement, name).Scan(&id)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return "", refuse(db.ErrNotFound, "there is no blueprint %q", name)
	}
	return id, err
}

// Open returns a blueprint as it was given, with its passwords.
func (r Registry) Open(ctx context.Context, name string) ([]byte, error) {
	id, err := valueID(ctx, r.DB, `SELECT value_id FROM blueprints WHERE name = $1`, name)
	if err != nil {
		return nil, err
	}
	values, err := r.Vault.Values(ctx, r.DB, id)
	if vault.IsLost(err) {
		return nil, refuse(ErrInvalid, "the blueprint %s does not open with this server's key; delete it, and register it again", name)
	}
	return []byte(values[id]), err
}

// Show returns a blueprint with its passwords hidden.
func (r Registry) Show(ctx context.Context, site Site, name string) ([]byte, error) {
	content, err := r.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	c := &converter{wish: &wish{}, site: site}
	root, err := c.root("blueprint", content)
	if err != nil {
		return nil, err
	}
	// It is still shown when the packs that it was registered for have gone.
	c.readBlueprint(root)
	if err := c.chooseStack(); err != nil && !errors.Is(err, ErrInvalid) {
		return nil, err
	}
	c.hidePasswords(root)
	return json.Marshal(root.value)
}

// Delete leaves the clusters that were made from a blueprint as they are.
func (r Registry) Delete(ctx context.Context, name string) error {
	return r.DB.InTx(ctx, func(tx db.Querier) error {
		id, err := valueID(ctx, tx, `DELETE FROM blueprints WHERE name = $1 RETURNING value_id`, name)
		if err != nil {
			return err
		}
		return r.Vault.Drop(ctx, tx, id)
	})
}
