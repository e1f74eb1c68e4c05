package httpapi

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/auth"
)

func TestOnlyTheCallerCanReadWhatIsRevealed(t *testing.T) {
	const value = "hunter22"
	var log strings.Builder
	a := &api{Domains: Domains{Log: slog.New(slog.NewTextHandler(&log, nil))}}
	ctx := auth.WithCaller(t.Context(), auth.Token{User: "ann"})
	read := func() (any, error) { return value, nil }

	// Every caller gets the answer that was sealed for the first.
	var sealed client.Sealed
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var seal client.SealRequest
		err := json.NewDecoder(r.Body).Decode(&seal)
		if err == nil && sealed.Ciphertext == nil {
			sealed, err = a.reveal(ctx, seal, "secret", "shop/db", read)
		}
		if err = errors.Join(err, json.NewEncoder(w).Encode(sealed)); err != nil {
			t.Error(err)
		}
	}))
	caller, err := client.New(client.Config{Server: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := caller.RevealSecret(ctx, "shop", "db"); got != value {
		t.Errorf("got %q and %v", got, err)
	}
	if got, err := caller.RevealSecret(ctx, "shop", "db"); err == nil {
		t.Errorf("another key opened %q", got)
	}
	server.Close()
	if strings.Contains(string(sealed.Ciphertext)+log.String(), value) || !strings.Contains(log.String(), "user=ann kind=secret name=shop/db") {
		t.Errorf("the answer is %q, and the log has %s", sealed.Ciphertext, log.String())
	}

	for _, key := range [][]byte{nil, make([]byte, 31), make([]byte, 32)} {
		if _, err := a.reveal(ctx, client.SealRequest{PublicKey: key}, "secret", "shop/db", read); err == nil || a.refusal(ctx, err).Status != http.StatusBadRequest {
			t.Errorf("the key %x gives %v", key, err)
		}
	}
}
