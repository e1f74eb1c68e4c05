package client

import (
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// SealInfo is HPKE's info parameter for a Sealed answer.
const SealInfo = "howdah sealed answer v1"

// SealRequest asks for an answer that holds secrets. The client's methods make one for each call.
type SealRequest struct {
	PublicKey []byte `json:"public_key" doc:"A one-time X25519 key."`
}

// Sealed is an answer that only the maker of its SealRequest can read, so that no proxy or log holds a secret.
type Sealed struct {
	Ciphertext []byte `json:"ciphertext" doc:"JSON, sealed with HPKE (RFC 9180) in base mode: DHKEM(X25519), HKDF-SHA256, AES-256-GCM and the info 'howdah sealed answer v1'. The encapsulated key comes first."`
}

// Secret describes a secret, without its value.
type Secret struct {
	Name    string    `json:"name"`
	Source  string    `json:"source" doc:"generate, env, file or manual."`
	From    string    `json:"from,omitempty" doc:"The variable or the file."`
	Version int64     `json:"version" doc:"The version that last changed it."`
	Author  string    `json:"author"`
	SavedAt time.Time `json:"saved_at,omitzero"`
}

// SecretRequest gives a secret a new value. It needs either Value or Generate.
type SecretRequest struct {
	Note     string `json:"note,omitempty"`
	Value    string `json:"value,omitempty"`
	Generate bool   `json:"generate,omitempty"`
}

// Secrets lists a cluster's secrets.
func (c *Client) Secrets(ctx context.Context, cluster string) ([]Secret, error) {
	return list[Secret](ctx, c, join("clusters", cluster, "secrets"))
}

// SetSecret saves a version in which a secret has a new value.
func (c *Client) SetSecret(ctx context.Context, cluster, name string, wanted SecretRequest) (SaveResult, error) {
	return call[SaveResult](ctx, c, request{method: http.MethodPut, path: join("clusters", cluster, "secrets", name), body: wanted})
}

// DeleteSecret saves a version without a secret that nothing uses. Earlier versions keep its value.
func (c *Client) DeleteSecret(ctx context.Context, cluster, name, note string) (SaveResult, error) {
	path := join("clusters", cluster, "secrets", name) + "?" + url.Values{"note": {note}}.Encode()
	return call[SaveResult](ctx, c, request{method: http.MethodDelete, path: path})
}

// RevealSecret returns a secret's value in the newest version. The server logs who asked.
func (c *Client) RevealSecret(ctx context.Context, cluster, name string) (string, error) {
	return callSealed[string](ctx, c, join("clusters", cluster, "secrets", name, "reveal"), func(seal SealRequest) any { return seal })
}

// callSealed posts the body that is made around a one-time key, and opens the answer.
func callSealed[T any](ctx context.Context, c *Client, path string, body func(SealRequest) any) (answer T, err error) {
	key, err := hpke.DHKEM(ecdh.X25519()).GenerateKey()
	if err != nil {
		return answer, fmt.Errorf("cannot make a key for the answer: %w", err)
	}
	sealed, err := call[Sealed](ctx, c, request{method: http.MethodPost, path: path, body: body(SealRequest{PublicKey: key.PublicKey().Bytes()})})
	if err != nil {
		return answer, err
	}
	plain, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(SealInfo), sealed.Ciphertext)
	if err == nil {
		err = json.Unmarshal(plain, &answer)
	}
	if err != nil {
		return answer, fmt.Errorf("cannot open the sealed answer of %s: %w", c.Server(), err)
	}
	return answer, nil
}
