package pack

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/suggest"
)

// ConfigType is a set of properties, usually those of one file.
type ConfigType struct {
	// Open allows keys that Properties does not list.
	Open bool `yaml:"open,omitempty"`
	// Properties lists the keys that the pack knows.
	Properties map[string]Property `yaml:"properties,omitempty"`
	// NotForClients lists lower-case glob patterns. A key that matches one, and that Properties
	// does not list, stays out of the record, so that changing it restarts no other service.
	NotForClients []string `yaml:"not_for_clients,omitempty"`
	// Refuse lists what would not work, or would silently do nothing. It spares the keys in Properties.
	Refuse []Refusal `yaml:"refuse,omitempty"`
}

// The types of a property.
const (
	TypeString = "string"
	TypeInt    = "int"
	TypeBool   = "bool"
	TypePort   = "port"
	TypeSize   = "size"
	TypeWords  = "words"
	// TypeContent is a whole native file, which is kept byte for byte.
	TypeContent = "content"
	// TypeSecret takes only a reference to a secret. One is generated if the user gives none.
	TypeSecret = "secret"
)

var size = regexp.MustCompile(`^(?i)[0-9]+[kmgtpe]?$`)

// Property is one config key.
type Property struct {
	// Type is string (the default), int, bool, port, size (as in 128m), words (a command line),
	// content (a whole file) or secret (generated unless the user names one).
	Type string `yaml:"type,omitempty"`
	// Default is a template. A property without one is written only if the user sets it.
	Default string `yaml:"default,omitempty"`
	// DefaultFile is the path in the pack of a content property's default, which is not a template.
	DefaultFile string `yaml:"default_file,omitempty"`
	// Required means that the cluster file must give it a value.
	Required bool `yaml:"required,omitempty"`
	// Choices lists the only values that are allowed.
	Choices []string `yaml:"choices,omitempty"`
	// Min is the least value of an int.
	Min int `yaml:"min,omitempty"`
	// For limits the property to the files of these components. "clients" is the record.
	For []string `yaml:"for,omitempty"`
	// WarnOnChange is what a plan says when it changes the value for a service that is deployed.
	WarnOnChange string `yaml:"warn_on_change,omitempty"`
	// Description says what the property does.
	Description string `yaml:"description,omitempty"`
}

// Refusal rejects some of a config type's keys.
type Refusal struct {
	// Match lists lower-case glob patterns, each for a key or for "key=value".
	Match []string `yaml:"match"`
	// Reason tells the user why, and what to do instead.
	Reason string `yaml:"reason"`
}

// Validate says what is wrong with a user's key and value, if anything.
func (t ConfigType) Validate(key, value string) error {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return unicode.IsSpace(r) || unwritable(r) }) {
		return fmt.Errorf("%q is not a config key: write `key: value`, with no space in the key", key)
	}
	property, known := t.Properties[key]
	switch {
	case property.Type == TypeContent:
		if _, err := checkContent(value); err != nil {
			return fmt.Errorf("%s %w", key, err)
		}
		return nil
	case property.Type == TypeSecret && !secret.IsReference(value):
		return fmt.Errorf("%s is a secret, so its value cannot stand here: write %q and declare NAME under secrets, or leave it out to have one generated",
			key, secret.Reference("NAME"))
	case strings.ContainsFunc(value, unwritable):
		return fmt.Errorf("%s holds a control character, which config files cannot", key)
	}
	for _, refusal := range t.Refuse {
		if !known && (matchesAny(refusal.Match, key) || matchesAny(refusal.Match, key+"="+strings.TrimSpace(value))) {
			return fmt.Errorf("%s is refused: %s", key, refusal.Reason)
		}
	}
	if !t.Open && len(t.Properties) == 1 && t.Properties["content"].Type == TypeContent {
		return fmt.Errorf("%s cannot be set by itself: this config type is a whole file, whose text is the key content (`howdah config edit` opens it)", key)
	}
	if !known && !t.Open {
		return fmt.Errorf("unknown key %q%s", key, suggest.Hint(key, slices.Collect(maps.Keys(t.Properties))))
	}
	if err := property.validate(value); err != nil {
		return fmt.Errorf("%s must be %w, not %q", key, err, value)
	}
	return nil
}

// Resembles returns the known key that an unknown one is probably a misspelling of, or "".
func (t ConfigType) Resembles(key string) string {
	if _, known := t.Properties[key]; known {
		return ""
	}
	if nearest, edits := suggest.Nearest(key, slices.Collect(maps.Keys(t.Properties))); edits <= 2 {
		return nearest
	}
	return ""
}

// Reaches reports whether a key belongs in the files of a component, or of Clients. Content is a
// file of its own, and no key of another.
func (t ConfigType) Reaches(key, component string) bool {
	if property, known := t.Properties[key]; known {
		return property.Type != TypeContent && (len(property.For) == 0 || slices.Contains(property.For, component))
	}
	return component != Clients || !matchesAny(t.NotForClients, key)
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(text)) // Load has checked the pattern
		return matched
	})
}

// unwritable reports whether XML has no way to hold the character.
func unwritable(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}

// validate's error completes "must be ...".
func (p Property) validate(value string) error {
	if len(p.Choices) > 0 && !slices.Contains(p.Choices, value) {
		return errors.New("one of " + strings.Join(p.Choices, ", "))
	}
	number, notNumber := strconv.Atoi(value)
	switch p.Type {
	case TypeInt:
		if notNumber != nil || number < p.Min {
			return fmt.Errorf("a whole number of at least %d", p.Min)
		}
	case TypePort:
		if notNumber != nil || number < p.Min || number > 65535 {
			return fmt.Errorf("a port from %d to 65535", p.Min)
		}
	case TypeBool:
		if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
			return errors.New("true or false")
		}
	case TypeSize:
		if !size.MatchString(value) {
			return errors.New("a number of bytes, or one followed by k, m, g or t")
		}
	case TypeWords:
		if _, err := shellquote.Split(value); err != nil {
			return errors.New("a command line with balanced quotes")
		}
	}
	return nil
}

// Property finds a property by its full name, "type/key".
func (s *Service) Property(name string) (Property, bool) {
	configType, key, _ := strings.Cut(name, "/")
	property, found := s.Config[configType].Properties[key]
	return property, found
}

// DefaultOf returns a property's default, and whether Expand must fill it in.
func (s *Service) DefaultOf(p Property) (text string, isTemplate bool) {
	if p.DefaultFile != "" {
		return string(s.content[p.DefaultFile]), false
	}
	return p.Default, s.templates[p.Default] != nil
}

// HasDefault reports whether the property has a value that the user did not give.
func (p Property) HasDefault() bool { return p.Default != "" || p.DefaultFile != "" }
