package packs_test

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/packs"
)

func TestTheClassesWereBuiltFromTheseSources(t *testing.T) {
	read := func(file string) []byte {
		content, err := fs.ReadFile(packs.BuiltIn(), path.Join("shared/java", file))
		if err != nil {
			t.Fatalf("%v; run `make generate`", err)
		}
		return content
	}
	sources, err := fs.ReadDir(packs.BuiltIn(), "shared/java/src")
	if err != nil {
		t.Fatal(err)
	}
	sums := ""
	for _, source := range sources {
		sums += fmt.Sprintf("%s  src/%s\n", digest.Of(read("src/"+source.Name())), source.Name())
		product := regexp.MustCompile(`(?m)^package dev\.howdah\.(\w+);`).FindSubmatch(read("src/" + source.Name()))
		if product == nil {
			t.Fatalf("%s is not in a package below dev.howdah", source.Name())
		}
		class := read(path.Join("classes/dev/howdah", string(product[1]), strings.TrimSuffix(source.Name(), ".java")+".class"))
		if java8 := "\xca\xfe\xba\xbe\x00\x00\x00\x34"; !strings.HasPrefix(string(class), java8) {
			t.Errorf("the class of %s is not in Java 8's format; run `make generate`", source.Name())
		}
	}
	if sums != string(read("sources.sha256")) {
		t.Error("the classes are older than their sources; run `make generate`")
	}
}
