package certs

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestACertificateIsRenewedOnlyWhenItMustBe(t *testing.T) {
	now := time.Now()
	authority, _ := NewAuthority("one", now)
	other, _ := NewAuthority("other", now)
	first, err := Renew(authority, nil, []string{"a", "*.b"}, now)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		authority Bundle
		hosts     []string
		days      time.Duration
		renewed   bool
	}{
		"fewer names":  {authority, []string{"a"}, 274, false},
		"near its end": {authority, []string{"a"}, 276, true},
		"a new name":   {authority, []string{"a", "c"}, 0, true},
		"a new CA":     {other, []string{"a"}, 0, true},
	} {
		if next, err := Renew(c.authority, first, c.hosts, now.Add(c.days*day)); err != nil || bytes.Equal(next, first) == c.renewed {
			t.Errorf("%s: renewed is not %v (%v)", name, c.renewed, err)
		}
	}

	for says, try := range map[string]func() (Bundle, error){
		"tls.crt with tls.key": func() (Bundle, error) { return FromUser(first, other, authority, now) },
		"holds no certificate": func() (Bundle, error) { return FromUser(first, first, nil, now) },
		"unknown authority":    func() (Bundle, error) { return FromUser(first, first, other, now) },
		"expired":              func() (Bundle, error) { return FromUser(first, first, authority, now.Add(400*day)) },
	} {
		if _, err := try(); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
