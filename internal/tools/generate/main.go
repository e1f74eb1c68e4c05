// Command generate rewrites the files that follow from others: the JSON Schemas, the
// CRDs and deep copies, and the digests of the packs' shared files. Run it from the
// repository's root.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"regexp"
)

func main() {
	files, err := generated(".")
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generated returns what each generated file should hold, by its path.
func generated(root string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, errors.Join(sharedFileLists(root, files), schemas(root, files), kubernetesAPI(root, files))
}

var (
	listOfWords = regexp.MustCompile(`\[(\s+"\w+",?)+\s+\]`)
	loneKey     = regexp.MustCompile(`\{\n\s+"[^\n]*\n\s+\}`)
	lineBreak   = regexp.MustCompile(`\n\s+`)
)

// indented keeps a list of words, or an object with one key, on one line.
func indented(value any) ([]byte, error) {
	content, err := json.MarshalIndent(value, "", "  ")
	for _, short := range []*regexp.Regexp{listOfWords, loneKey} {
		content = short.ReplaceAllFunc(content, func(found []byte) []byte { return lineBreak.ReplaceAll(found, []byte(" ")) })
	}
	return append(content, '\n'), err
}
