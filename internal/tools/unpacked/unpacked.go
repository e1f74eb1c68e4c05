// Package unpacked keeps packs' software in the user's cache, for images and for tests' clients.
package unpacked

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/software"
)

// Software returns a directory with the software that a host would get.
func Software(ctx context.Context, service *pack.Service, version string) (string, error) {
	source := service.Software.Versions[version]
	if source.Maven == "" {
		return "", fmt.Errorf("the pack has no Maven lock for the version %s", version)
	}
	userCache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir, lock := filepath.Join(userCache, "howdah", "images"), service.Content(source.Maven)
	cache, err := software.NewCache(filepath.Join(dir, "archives"))
	if err != nil {
		return "", err
	}
	artifact, err := cache.Fetch(ctx, digest.Of(lock), software.Origin{Lock: lock}, nil)
	if err != nil {
		return "", err
	}
	home := filepath.Join(dir, artifact.Digest)
	return home, software.Install(ctx, home, artifact, func(_ context.Context, offset int64) (io.ReadCloser, error) {
		archive, err := cache.Open(artifact.Digest)
		if err == nil {
			_, err = archive.Seek(offset, io.SeekStart)
		}
		return archive, err
	}, nil)
}
