// Command images packs howdah-operator into container images, with no container engine.
// `make images` runs it with one binary for each architecture.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const program = "howdah-operator"

type options struct {
	out, tag, registry string
	insecure           bool
}

func main() {
	log.SetFlags(0)
	var chosen options
	flag.StringVar(&chosen.out, "out", "dist/images", "the directory for the images' archives")
	flag.StringVar(&chosen.tag, "tag", "", "the images' tag")
	flag.StringVar(&chosen.registry, "registry", "", "push to this registry and path, with the credentials of `docker login`")
	flag.BoolVar(&chosen.insecure, "insecure", false, "let the registry speak plain HTTP")
	flag.Parse()
	if chosen.tag == "" || flag.NArg() == 0 {
		log.Print("usage: images -tag TAG [-registry HOST/PATH] BINARY...")
		os.Exit(2)
	}
	if err := run(context.Background(), chosen, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, chosen options, binaries []string) error {
	// No node can pull this name from a stranger, so it is safe as the chart's default.
	local, err := name.NewTag("localhost/" + program + ":" + chosen.tag)
	if err != nil {
		return fmt.Errorf("cannot use the tag %q: %w", chosen.tag, err)
	}
	if err := os.MkdirAll(chosen.out, 0o755); err != nil {
		return err
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, binary := range binaries {
		image, platform, err := imageOf(binary)
		if err != nil {
			return fmt.Errorf("cannot make an image of %s: %w", binary, err)
		}
		archive := filepath.Join(chosen.out, fmt.Sprintf("%s-%s.tar", program, platform.Architecture))
		if err := tarball.WriteToFile(archive, local, image); err != nil {
			return fmt.Errorf("cannot write %s: %w", archive, err)
		}
		log.Printf("Wrote %s as %s", local, archive)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	if chosen.registry == "" {
		return nil
	}
	return push(ctx, chosen, index)
}

func destination(chosen options) (name.Tag, error) {
	// Strictly, since a name without a host would otherwise go to a public registry.
	rules := []name.Option{name.StrictValidation}
	if chosen.insecure {
		rules = append(rules, name.Insecure)
	}
	tag, err := name.NewTag(strings.TrimSuffix(chosen.registry, "/")+"/"+program+":"+chosen.tag, rules...)
	if err != nil {
		return tag, fmt.Errorf("the registry %q is not a host and a path, such as registry.example.com/team: %w", chosen.registry, err)
	}
	return tag, nil
}

func push(ctx context.Context, chosen options, index v1.ImageIndex) error {
	tag, err := destination(chosen)
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("cannot push %s: %w", tag, err)
	}
	log.Printf("Pushed %s. Give the chart --set image.registry=%s --set-string image.tag=%s", tag, strings.TrimSuffix(chosen.registry, "/"), chosen.tag)
	return nil
}
