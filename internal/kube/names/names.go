// Package names fits any object's name into the narrower rules of Services and labels.
// What it derives is stored in clusters, so the derivation must never change.
package names

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Service returns name if a Service may have it, and otherwise a name derived from it.
func Service(name string) string {
	if len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	stem := strings.ReplaceAll(name, ".", "-")
	if stem[0] < 'a' {
		stem = "l-" + stem
	}
	return withHash(stem, name, validation.DNS1123LabelMaxLength)
}

// LabelValue returns name if a label may hold it, and otherwise a value derived from it.
func LabelValue(name string) string {
	return AtMost(validation.DNS1123LabelMaxLength, name)
}

// AtMost returns name if it is short enough, and otherwise one of that length derived from it.
func AtMost(length int, name string) string {
	if len(name) <= length {
		return name
	}
	return withHash(name, name, length)
}

// withHash keeps apart the names that have one stem.
func withHash(stem, name string, length int) string {
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", sum[:5])
	stem = stem[:min(len(stem), length-len(suffix))]
	return strings.TrimRight(stem, "-.") + suffix
}
