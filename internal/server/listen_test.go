package server

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestOwnNamesHaveTheHostNameWithItsDomain(t *testing.T) {
	names := ownNames(Config{Listen: ":8420"}, func(context.Context, string) (string, error) { return "admin.example.com.", nil })
	if !slices.Contains(names, "admin.example.com") {
		t.Errorf("the names are %q", names)
	}
}

func TestOwnNamesNeedNoDNS(t *testing.T) {
	config := Config{Listen: ":8420", TLSNames: []string{"howdah.test"}}
	names := ownNames(config, func(context.Context, string) (string, error) { return "", errors.New("no such host") })
	if !slices.Contains(names, "howdah.test") || slices.Contains(names, "") {
		t.Errorf("the names are %q", names)
	}
}
