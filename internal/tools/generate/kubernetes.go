package main

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
)

// kubernetesAPI derives the chart's CRDs and the deep copies from the types in api/.
func kubernetesAPI(root string, into map[string][]byte) error {
	var crds, copies genall.Generator = crd.Generator{OmitToolVersion: new(true)}, deepcopy.Generator{}
	run, err := genall.Generators{&crds, &copies}.ForRootsWithConfig(&packages.Config{Dir: root}, "howdah.dev/howdah/api/...")
	if err != nil {
		return fmt.Errorf("cannot load api/: %w", err)
	}
	var problems bytes.Buffer
	run.ErrorWriter = &problems
	run.OutputRules.Default = inMemory{files: into, crds: filepath.Join(root, "deploy", "helm", "howdah", "crds")}
	if failed := run.Run(); failed {
		return fmt.Errorf("cannot generate from api/: %s", &problems)
	}
	return nil
}

// inMemory collects what the generators write.
type inMemory struct {
	files map[string][]byte
	crds  string
}

func (m inMemory) Open(source *loader.Package, name string) (io.WriteCloser, error) {
	dir := m.crds
	if source != nil {
		dir = filepath.Dir(source.CompiledGoFiles[0])
	}
	return memoryFile{files: m.files, path: filepath.Join(dir, name)}, nil
}

type memoryFile struct {
	files map[string][]byte
	path  string
}

func (f memoryFile) Write(content []byte) (int, error) {
	f.files[f.path] = append(f.files[f.path], content...)
	return len(content), nil
}

func (memoryFile) Close() error { return nil }
