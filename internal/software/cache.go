package software

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/mirror"
	"howdah.dev/howdah/internal/local/safedir"
)

// The directories of a cache.
const (
	blobsDir = "blobs" // DIGEST: a verified artifact
	keysDir  = "keys"  // KEY: the record of the artifact that the key led to
	workDir  = "work"  // KEY/: a fetch in progress, or what an interrupted one left
	locksDir = "locks" // KEY: locked while work/KEY is in use
)

const recordFormat = "%s %d\n"

// Cache keeps artifacts in a directory. Goroutines and processes can share it.
type Cache struct {
	dir      string
	patience patience
	mirror   mirror.Mirror

	mu      sync.Mutex
	flights map[string]*flight
}

// A flight is one fetch, with the callers that wait for it.
type flight struct {
	status  status
	cancel  context.CancelFunc
	waiters int // guarded by Cache.mu

	done     chan struct{}
	artifact Artifact
	err      error
}

// NewCache opens the cache in dir, and creates it if need be.
func NewCache(dir string) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot locate the software cache: %w", err)
	}
	c := &Cache{dir: dir, patience: defaultPatience, mirror: mirror.None, flights: map[string]*flight{}}
	if err := c.makeDirs(); err != nil {
		return nil, err
	}
	return c, nil
}

// MirrorTo has a second copy of each artifact kept, from which a missing one is made good. Call it before any use.
func (c *Cache) MirrorTo(m mirror.Mirror) { c.mirror = m }

func (c *Cache) makeDirs() error {
	for _, name := range []string{blobsDir, keysDir, workDir, locksDir} {
		if err := os.MkdirAll(filepath.Join(c.dir, name), 0o700); err != nil {
			return fmt.Errorf("cannot create the software cache: %w", err)
		}
	}
	return nil
}

// Fetch returns the artifact of an origin, and gets it first unless it is cached.
// The key is a digest that the caller derives from the origin. Concurrent calls
// for one key share the work, which stops when the last of them is cancelled. An
// interrupted download carries on at the next call.
func (c *Cache) Fetch(ctx context.Context, key string, o Origin, p Progress) (Artifact, error) {
	if !digest.Valid(key) {
		return Artifact{}, fmt.Errorf("cannot fetch software: the key %q is not a digest", key)
	}
	if artifact, cached := c.Lookup(key); cached {
		return artifact, nil
	}
	f := c.join(ctx, key, o)
	defer c.leave(key, f)
	defer f.status.follow(p)()
	select {
	case <-f.done:
		return f.artifact, f.err
	case <-ctx.Done():
		return Artifact{}, fmt.Errorf("cannot fetch software: %w", context.Cause(ctx))
	}
}

func (c *Cache) join(ctx context.Context, key string, o Origin) *flight {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.flights[key]
	if f == nil {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		f = &flight{cancel: cancel, done: make(chan struct{})}
		c.flights[key] = f
		go func() {
			defer close(f.done)
			artifact, err := c.fetch(ctx, key, o, &f.status)
			f.artifact, f.err = artifact, nameFullDisk(err, c.dir)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.retire(key, f)
		}()
	}
	f.waiters++
	return f
}

// leave has the last waiter stop the work and see it end, so that none outlives Fetch.
func (c *Cache) leave(key string, f *flight) {
	c.mu.Lock()
	f.waiters--
	last := f.waiters == 0
	if last {
		c.retire(key, f)
	}
	c.mu.Unlock()
	if last {
		f.cancel()
		<-f.done
	}
}

// retire keeps later callers from joining f. The caller holds c.mu.
func (c *Cache) retire(key string, f *flight) {
	if c.flights[key] == f {
		delete(c.flights, key)
	}
}

func (c *Cache) fetch(ctx context.Context, key string, o Origin, status *status) (Artifact, error) {
	// An operator who is short of space may have deleted the cache.
	if err := c.makeDirs(); err != nil {
		return Artifact{}, err
	}
	unlock, err := lockFile(ctx, c.path(locksDir, key), status)
	if err != nil {
		return Artifact{}, err
	}
	defer unlock()
	if artifact, cached := c.Lookup(key); cached {
		return artifact, nil
	}

	work := c.path(workDir, key)
	if err := os.MkdirAll(work, 0o700); err != nil {
		return Artifact{}, fmt.Errorf("cannot write to the software cache: %w", err)
	}
	target := filepath.Join(work, "artifact")
	defer func() {
		// Only a partial download is of use to the next attempt.
		if info, err := os.Stat(target); err != nil || info.Size() == 0 {
			_ = os.RemoveAll(work)
		}
	}()

	var artifact Artifact
	switch {
	case o.Files != nil:
		artifact, err = fetchDirectory(ctx, o, target)
	case len(o.Lock) == 0:
		artifact, err = fetchArchive(ctx, o, target, c.patience, status)
	case o.URL == "":
		artifact, err = fetchLock(ctx, o, target, status)
	default:
		err = errors.New("cannot fetch software that has both an archive and a Maven lock")
	}
	if err != nil {
		return Artifact{}, err
	}
	if err := c.publish(key, target, artifact); err != nil {
		return Artifact{}, fmt.Errorf("cannot write to the software cache: %w", err)
	}
	return artifact, nil
}

// publish makes the blob durable before any record points to it. A record that a
// crash loses costs only another fetch.
func (c *Cache) publish(key, file string, artifact Artifact) error {
	if err := safedir.Sync(file); err != nil {
		return err
	}
	if err := os.Rename(file, c.path(blobsDir, artifact.Digest)); err != nil {
		return err
	}
	if err := safedir.Sync(filepath.Join(c.dir, blobsDir)); err != nil {
		return err
	}
	record := fmt.Appendf(nil, recordFormat, artifact.Digest, artifact.Size)
	if err := renameio.WriteFile(c.path(keysDir, key), record, 0o600, renameio.WithTempDir(filepath.Dir(file))); err != nil {
		return err
	}
	if err := safedir.Sync(filepath.Join(c.dir, keysDir)); err != nil {
		return err
	}
	return c.mirror.Save(c.path(blobsDir, artifact.Digest), c.path(keysDir, key))
}

// Lookup returns the artifact that is cached under key. A file that is gone or has
// the wrong size counts as absent. Other damage is found by [Install].
func (c *Cache) Lookup(key string) (Artifact, bool) {
	artifact, recorded := c.record(key)
	if !recorded || c.mirror.Sync(c.path(blobsDir, artifact.Digest)) != nil {
		return Artifact{}, false
	}
	if info, err := os.Stat(c.path(blobsDir, artifact.Digest)); err != nil || info.Size() != artifact.Size {
		return Artifact{}, false
	}
	return artifact, true
}

func (c *Cache) record(key string) (artifact Artifact, recorded bool) {
	if !digest.Valid(key) || c.mirror.Sync(c.path(keysDir, key)) != nil {
		return Artifact{}, false
	}
	content, err := os.ReadFile(c.path(keysDir, key))
	if err == nil {
		_, err = fmt.Sscanf(string(content), recordFormat, &artifact.Digest, &artifact.Size)
	}
	return artifact, err == nil && digest.Valid(artifact.Digest)
}

// Open opens the artifact with the given digest. The error is fs.ErrNotExist if
// there is none, or if sum is not a digest.
func (c *Cache) Open(sum string) (*os.File, error) {
	if !digest.Valid(sum) {
		return nil, &fs.PathError{Op: "open", Path: sum, Err: fs.ErrNotExist}
	}
	if err := c.mirror.Sync(c.path(blobsDir, sum)); err != nil {
		return nil, err
	}
	return os.Open(c.path(blobsDir, sum))
}

// Evict forgets a key and deletes its artifact, so that the next Fetch gets it
// afresh, as does that of any other key for the same content. Files that are open
// stay readable. Evicting what is not cached succeeds.
func (c *Cache) Evict(key string) error {
	if !digest.Valid(key) {
		return fmt.Errorf("cannot evict software: the key %q is not a digest", key)
	}
	paths := []string{c.path(keysDir, key)}
	if artifact, recorded := c.record(key); recorded {
		// The blob goes first: without its record, nothing would lead to it again.
		paths = append([]string{c.path(blobsDir, artifact.Digest)}, paths...)
	}
	for _, path := range paths {
		if err := c.mirror.Drop(path); err != nil {
			return fmt.Errorf("cannot evict software: %w", err)
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot evict software: %w", err)
		}
	}
	return nil
}

func (c *Cache) path(dir, name string) string { return filepath.Join(c.dir, dir, name) }
