// Command images packs howdah-operator and the products into container images, with no container engine.
// `make images` runs it with one binary for each architecture.
package main

import (
	"cmp"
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

	"howdah.dev/howdah/internal/kube/product"
)

const program = "howdah-operator"

type options struct {
	out, tag, registry, products string
	insecure                     bool
}

func main() {
	log.SetFlags(0)
	var chosen options
	flag.StringVar(&chosen.out, "out", "dist/images", "the directory for the images' archives")
	flag.StringVar(&chosen.tag, "tag", "", "the images' tag")
	flag.StringVar(&chosen.registry, "registry", "", "push to this registry and path, with the credentials of `docker login`")
	flag.StringVar(&chosen.products, "products", "", "the packs to make images of, each perhaps followed by :VERSION")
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
	// No node can pull such a name from a stranger, so it is safe as the chart's default.
	if _, err := destination(chosen, operatorImage("localhost", chosen.tag)); err != nil {
		return fmt.Errorf("cannot use the tag %q: %w", chosen.tag, err)
	}
	if err := os.MkdirAll(chosen.out, 0o755); err != nil {
		return err
	}
	var operators []v1.Image
	for _, binary := range binaries {
		image, err := imageOf(binary)
		if err != nil {
			return fmt.Errorf("cannot make an image of %s: %w", binary, err)
		}
		operators = append(operators, image)
	}
	if err := deliver(ctx, chosen, operators, program, func(registry string) string { return operatorImage(registry, chosen.tag) }); err != nil {
		return err
	}
	for wanted := range strings.FieldsSeq(chosen.products) {
		packName, version, _ := strings.Cut(wanted, ":")
		service, err := product.Load(packName)
		if err != nil {
			return err
		}
		version = cmp.Or(version, service.Software.Default)
		image, err := productImage(ctx, operators, service, version)
		if err != nil {
			return fmt.Errorf("cannot make the image of %s: %w", wanted, err)
		}
		named := func(registry string) string { return product.Image(registry, chosen.tag, service, version) }
		if err := deliver(ctx, chosen, []v1.Image{image}, "howdah-"+service.Software.Name+"-"+version, named); err != nil {
			return err
		}
	}
	if chosen.registry != "" {
		log.Printf("Give the chart --set image.registry=%s --set-string image.tag=%s", strings.TrimSuffix(chosen.registry, "/"), chosen.tag)
	}
	return nil
}

func operatorImage(registry, tag string) string {
	return strings.TrimSuffix(registry, "/") + "/" + program + ":" + tag
}

// destination is strict, since a name without a host would otherwise go to a public registry.
func destination(chosen options, reference string) (name.Tag, error) {
	if host, _, _ := strings.Cut(reference, "/"); host != "localhost" && !strings.ContainsAny(host, ".:") {
		return name.Tag{}, fmt.Errorf("the registry %q is not a host and a path, such as registry.example.com/team", chosen.registry)
	}
	if chosen.insecure {
		return name.NewTag(reference, name.Insecure)
	}
	return name.NewTag(reference)
}

// deliver writes an archive for each architecture of one image, and pushes them together.
func deliver(ctx context.Context, chosen options, images []v1.Image, stem string, named func(registry string) string) error {
	local, err := destination(chosen, named("localhost"))
	if err != nil {
		return err
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return err
		}
		archive := filepath.Join(chosen.out, stem+"-"+config.Architecture+".tar")
		if err := tarball.WriteToFile(archive, local, image); err != nil {
			return fmt.Errorf("cannot write %s: %w", archive, err)
		}
		log.Printf("Wrote %s as %s", local, archive)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	if chosen.registry == "" {
		return nil
	}
	tag, err := destination(chosen, named(chosen.registry))
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("cannot push %s: %w", tag, err)
	}
	log.Printf("Pushed %s", tag)
	return nil
}
