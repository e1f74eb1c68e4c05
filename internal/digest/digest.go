// Package digest names content by its SHA-256, as 64 lower-case hex digits.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// Of returns the digest of content.
func Of(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// OfJSON returns the digest of a value's JSON form. It is meant for plain data,
// and panics on a value that JSON cannot hold.
func OfJSON(value any) (sum string) {
	WithJSON(value, func(_ []byte, digest string) { sum = digest })
	return sum
}

// A plan digests tens of thousands of values, whose JSON would otherwise be most of its garbage.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// WithJSON is OfJSON for a caller that may also want the JSON, which it must copy to keep.
func WithJSON(value any, take func(content []byte, digest string)) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if err := json.NewEncoder(buffer).Encode(value); err != nil {
		panic(fmt.Sprintf("cannot digest a %T: %v", value, err))
	}
	content := bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	take(content, Of(content))
}

// Valid reports whether text is a digest, and so is safe to use as a file name.
func Valid(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}
