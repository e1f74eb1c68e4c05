package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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

	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/wire"
)

const busybox = "/bin/busybox"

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
	home, err := fetch(ctx, service, version)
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
	return withLayer(image, programs)
}

// fetch returns a directory with the software that a host would get.
func fetch(ctx context.Context, service *pack.Service, version string) (string, error) {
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
	f[busybox] = file{source: busybox}
	f["/etc/passwd"] = file{text: fmt.Sprintf("howdah:x:%d:%[1]d::%s:/bin/sh\n", product.User, product.WorkDir)}
	f["/etc/group"] = file{text: fmt.Sprintf("howdah:x:%d:\n", product.User)}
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
	needed, err := exec.Command("ldd", native...).Output()
	if err != nil {
		return fmt.Errorf("cannot list the libraries of %s: %w", home, err)
	}
	for _, library := range libraryPath.FindAllStringSubmatch(string(needed), -1) {
		if !strings.HasPrefix(library[1], home+"/") {
			f[library[1]] = file{source: library[1]}
		}
	}
	f[product.JavaHome+"/bin/java"] = file{source: native[0]}
	return errors.Join(f.addTree(home+"/lib", product.JavaHome+"/lib"), f.addTree(home+"/conf", product.JavaHome+"/conf"))
}
