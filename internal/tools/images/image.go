package main

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"howdah.dev/howdah/internal/kube/product"
)

// imageOf returns an image that holds nothing but a binary. It has no dates, so the same
// binary always gives the same digest.
func imageOf(binary string) (v1.Image, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	platform, err := platformOf(content)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{product.Operator}, User: "65532:65532", Env: []string{"PATH=/bin:" + product.JavaHome + "/bin"}},
	})
	if err != nil {
		return nil, err
	}
	return withLayer(image, files{product.Operator: {source: binary}})
}

// files is a layer's content by its paths in the image.
type files map[string]file

// file has exactly one of its fields.
type file struct{ source, text, link string }

func withLayer(image v1.Image, content files) (v1.Image, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(content)) {
		if err := content[path].add(archive, path); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(packed.Bytes())), nil
	}, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

func (f file) add(archive *tar.Writer, path string) (err error) {
	header, content := &tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o755}, []byte(f.text)
	if f.link != "" {
		header.Typeflag, header.Linkname = tar.TypeSymlink, f.link
	} else if f.source != "" {
		if content, err = os.ReadFile(f.source); err != nil {
			return err
		}
	}
	header.Size = int64(len(content))
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}

func platformOf(binary []byte) (*v1.Platform, error) {
	build, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, setting := range build.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return nil, errors.New("it must be built with GOOS=linux and CGO_ENABLED=0, since the image has no libraries")
	}
	return &v1.Platform{OS: "linux", Architecture: settings["GOARCH"]}, nil
}
