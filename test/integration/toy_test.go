package integration

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"howdah.dev/howdah/internal/digest"
)

// runToy is the program behind every test service. It tells the journal what it is
// about to do, waits for leave to do it, and dies when the journal hangs up.
func runToy(journalAddress, verb, argument string) error {
	connection, err := net.Dial("tcp", journalAddress)
	if err != nil {
		return err
	}
	leave := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(connection); lines.Scan(); {
			leave <- struct{}{}
		}
		os.Exit(1)
	}()
	announce := func(event string) {
		_, _ = fmt.Fprintln(connection, event, os.Getenv("TOY_NAME"))
		<-leave
	}
	if verb == "serve" {
		return serveToy(argument, announce)
	}
	announce(verb)
	switch verb {
	case "format", "copy":
		return os.WriteFile(filepath.Join(argument, "VERSION"), []byte("1\n"), 0o644)
	case "reload":
		return checkSettings(argument)
	}
	if connection, err := net.Dial("tcp", argument); err != nil {
		return err
	} else if _, err := io.ReadAll(connection); err != nil {
		return err
	}
	fmt.Println("Reached", argument)
	return nil
}

func serveToy(address string, announce func(event string)) error {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	// Before the announcement, so that the agent's retries leave the journal alone.
	if err := checkSettings(filepath.Join(os.Getenv("TOY_CONF"), "toy.properties")); err != nil {
		return err
	}
	announce("start")
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("serving as", os.Getenv("TOY_NAME"))
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_, _ = io.WriteString(connection, "fine")
			_ = connection.Close()
		}
	}()
	<-stop
	announce("stop")
	fmt.Println("goodbye")
	return nil
}

func checkSettings(file string) error {
	content, err := os.ReadFile(file)
	switch {
	case bytes.Contains(content, []byte("mode=broken")):
		return errors.New("there is no such mode as broken")
	case bytes.Contains(content, []byte("quota=0")):
		return errors.New("a quota of 0 is too little")
	}
	return err
}

// toyVersion is what the toy says of itself. Its packs declare 1.0.
const toyVersion = "1.0.7"

// toyPacks writes the toy's archive into dir, and returns a source tree of built-in packs.
func toyPacks(t *testing.T, dir, journalAddress string) fs.FS {
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = version ] && exec echo toy %s\nexec %s/toy %s \"$@\"\n", toyVersion, binDir, journalAddress)
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	check(t, writer.AddFS(fstest.MapFS{
		"toy-1.0":                       {Mode: fs.ModeDir | 0o755},
		"toy-1.0/RELEASE-" + toyVersion: {Mode: 0o644},
		"toy-1.0/bin":                   {Mode: fs.ModeDir | 0o755},
		"toy-1.0/bin/toy":               {Mode: 0o755, Data: []byte(script)},
	}))
	check(t, writer.Close())
	check(t, os.WriteFile(filepath.Join(dir, "toy.tar"), archive.Bytes(), 0o644))

	packs := toyPack(t, dir, "toy", "1.0.0", "store", "app", "future")
	packs["release.json"] = &fstest.MapFile{Data: []byte(`{"schema_version": 1, "packs": {"toy": {"path": "toy", "version": "1.0.0"}}}`)}
	return packs
}

// toyLabel is the label of every toy service.
const toyLabel = "2.5"

// toyPack returns a tree with some of testdata/services, as a pack in the directory of its name.
func toyPack(t *testing.T, dir, name, version string, services ...string) fstest.MapFS {
	archive := filepath.Join(dir, "toy.tar")
	fill := strings.NewReplacer("$ARCHIVE", archive, "$CHECKSUM", "sha256:"+digest.Of([]byte(readFile(t, archive))))
	tree := fstest.MapFS{}
	var offers []string
	for _, service := range services {
		upper := strings.ToUpper(service)
		description := fill.Replace(readFile(t, "testdata/services/"+service+".yaml"))
		tree[path.Join(name, "services", upper, toyLabel, "service.yaml")] = &fstest.MapFile{Data: []byte(description)}
		offers = append(offers, fmt.Sprintf(`{"service_name": %q, "service_version": %q,
			"applicable_stacks": [{"stack_name": "HOWDAH", "stack_version": "1.0"}]}`, upper, toyLabel))
	}
	tree[name+"/mpack.json"] = &fstest.MapFile{Data: fmt.Appendf(nil, `{"schema_version": 1, "type": "full-release", "name": %q, "version": %q,
		"artifacts": [{"name": "toys", "type": "stack-addon-service-definitions", "source_dir": "services", "service_versions_map": [%s]}]}`,
		name, version, strings.Join(offers, ","))}
	return tree
}
