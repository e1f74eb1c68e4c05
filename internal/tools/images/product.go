package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/tools/unpacked"
	"howdah.dev/howdah/internal/wire"
)

const (
	busybox = "/bin/busybox"
	// bash is for Hadoop, which runs its fencing and its lookups of groups with it.
	bash = "/bin/bash"
)

var libraryPath = regexp.MustCompile(`(?m)(/\S+) \(0x`)

// productImage adds to the operator's image a shell, this machine's Java, and the pack's software.
func productImage(ctx context.Context, operators []v1.Image, service *pack.Service, version string) (v1.Image, error) {
	at := slices.IndexFunc(operators, func(image v1.Image) bool {
		config, err := image.ConfigFile()
		return err == nil && config.Architecture == runtime.GOARCH
	})
	if at < 0 {
		return nil, fmt.Errorf("it takes this machine's Java, so %s must be among the architectures", runtime.GOARCH)
	}
	home, err := unpacked.Software(ctx, service, version)
	if err != nil {
		return nil, err
	}
	base, programs := files{}, files{}
	if err := errors.Join(base.addShell(), base.addJava(service.Java.Min), programs.addTree(home, product.SoftwareHome)); err != nil {
		return nil, err
	}
	image, err := withLayer(operators[at], base)
	if err != nil {
		return nil, err
	}
	// Hadoop's client refuses a user that /etc/passwd lacks.
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	config.Config.User = fmt.Sprintf("%[1]d:%[1]d", product.User)
	if image, err = mutate.Config(image, config.Config); err != nil {
		return nil, err
	}
	return withLayer(image, programs)
}

// addTree follows links to files, of which a distribution's Java has many, and leaves out those that dangle.
func (f files) addTree(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, _ fs.DirEntry, err error) error {
		if found, _ := os.Stat(filepath.Join(from, name)); found != nil && found.Mode().IsRegular() && name != "src.zip" && name != "ct.sym" {
			f[path.Join(to, name)] = file{source: filepath.Join(from, name)}
		}
		return err
	})
}

func (f files) addShell() error {
	applets, err := exec.Command(busybox, "--list").Output()
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", busybox, err)
	}
	for applet := range strings.FieldsSeq(string(applets)) {
		f["/bin/"+applet] = file{link: "busybox"}
	}
	f[busybox], f[bash] = file{source: busybox}, file{source: bash}
	f["/etc/passwd"] = file{text: fmt.Sprintf("howdah:x:%d:%[1]d::%s:/bin/sh\n", product.User, product.WorkDir)}
	f["/etc/group"] = file{text: fmt.Sprintf("howdah:x:%d:\n", product.User)}
	return f.addLibraries("", bash)
}

// addLibraries adds what programs link to, but for what lies in their own home.
func (f files) addLibraries(home string, programs ...string) error {
	needed, err := exec.Command("ldd", programs...).Output()
	if err != nil {
		return fmt.Errorf("cannot list the libraries of %s: %w", programs[0], err)
	}
	for _, library := range libraryPath.FindAllStringSubmatch(string(needed), -1) {
		if home == "" || !strings.HasPrefix(library[1], home+"/") {
			f[library[1]] = file{source: library[1]}
		}
	}
	return nil
}

func (f files) addJava(least int) error {
	found := facts.FindJava(os.Getenv("JAVA_HOME"))
	at := slices.IndexFunc(found, func(java wire.Java) bool { return java.Major >= least })
	if at < 0 {
		return fmt.Errorf("this machine has no Java %d or newer; set JAVA_HOME", least)
	}
	home := found[at].Home
	native := []string{home + "/bin/java"}
	for _, library := range []string{"server/libjvm", "libnet", "libnio", "libzip"} {
		native = append(native, home+"/lib/"+library+".so")
	}
	f[product.JavaHome+"/bin/java"] = file{source: native[0]}
	return errors.Join(f.addLibraries(home, native...), f.addTree(home+"/lib", product.JavaHome+"/lib"), f.addTree(home+"/conf", product.JavaHome+"/conf"))
}
