package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

const root = "../../.."

var templateCondition = regexp.MustCompile(`\{\{-? ?(if|end)\b.*?\}\}`)

var templateAction = regexp.MustCompile(`\{\{.*?\}\}`)

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generated(root)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if !bytes.Equal(read(t, path), want) {
			t.Errorf("%s is out of date; run `make generate`", strings.TrimPrefix(path, root+"/"))
		}
	}
}

func validate(t *testing.T, format, text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(root, "schemas", format+".schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestSchemasAcceptOurFilesAndRejectUnknownKeys(t *testing.T) {
	for pattern, format := range map[string]string{
		"packs/mpacks/*/services/*/*/service.yaml": "service",
		"examples/*.yaml":                          "cluster",
		"internal/demo/cluster.yaml.tmpl":          "cluster",
	} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			text := string(read(t, path))
			if strings.HasSuffix(path, ".tmpl") {
				text = templateAction.ReplaceAllString(templateCondition.ReplaceAllString(text, ""), "value")
			}
			if err := validate(t, format, text); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			if validate(t, format, text+"\nunknown: 1\n") == nil {
				t.Errorf("%s is accepted with an unknown key", path)
			}
		}
	}
}

func TestClusterSchemaFollowsTheReader(t *testing.T) {
	for text, valid := range map[string]bool{
		"{name: c, hosts: [a, {name: b, disks: /d}], services: {hdfs: null}}":                     true,
		"{name: c, hosts: [a], services: {hdfs: {config: {t: {a: 1.5, b: true, c: null}}}}}":      true,
		"{name: c, hosts: [a], services: {hdfs: {components: {namenode: {hosts: a, count: 1}}}}}": true,
		"{name: c, hosts: [a]}":                                                               false,
		"{name: c, hosts: [{name: a, rak: /r1}], services: {}}":                               false,
		"{name: c, hosts: [a], services: {hdfs: {components: {namenode: {cuont: 1}}}}}":       false,
		"{name: c, hosts: [a], services: {hdfs: {components: {namenode: {count: many}}}}}":    false,
		"{name: c, hosts: [a], services: {hdfs: {groups: [{name: g, config: {}, host: a}]}}}": false,
	} {
		if err := validate(t, "cluster", text); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
