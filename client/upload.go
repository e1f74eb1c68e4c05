package client

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"sync"
)

// PackUploadRequest is the archive of a pack or of a bundle.
type PackUploadRequest struct {
	// Archive is read once, as it is sent. Wrap it to show progress.
	Archive io.Reader
	// Size, unless 0, lets the server refuse too large an archive before any of it is sent.
	Size int64
	// Digest, unless empty, is the SHA-256 that the archive must have.
	Digest string
	// Signature is the content of a .minisig file, or nil.
	Signature []byte
}

// PackUpload describes an archive that the server has inspected and stored.
type PackUpload struct {
	ArchiveDigest string `json:"archive_digest"`
	Bundle        bool   `json:"bundle"`
	// Packs are the members of a bundle, or else the one pack. Plans name their digests.
	Packs []UploadedPack `json:"members"`
}

// UploadedPack is one pack of an upload.
type UploadedPack struct {
	ArchiveDigest string           `json:"archive_digest"`
	Name          string           `json:"name"`
	Version       string           `json:"version"`
	Extensions    []StackExtension `json:"extensions"`
	Stacks        []Stack          `json:"stacks"`
}

// UploadPack sends an archive, and checks that it arrived intact. It imports nothing, and can be repeated.
func (c *Client) UploadPack(ctx context.Context, wanted PackUploadRequest) (PackUpload, error) {
	header := http.Header{"Expect": {"100-continue"}}
	if wanted.Digest != "" {
		header.Set("X-Content-SHA256", wanted.Digest)
	}
	if len(wanted.Signature) > 0 {
		header.Set("X-Howdah-Signature", base64.StdEncoding.EncodeToString(wanted.Signature))
	}
	source := &hashingReader{from: wanted.Archive, hash: sha256.New()}
	answer, err := call[struct {
		UploadedPack
		Members []UploadedPack `json:"members"`
	}](ctx, c, request{
		method: http.MethodPost, path: contractPrefix + "/mpack_uploads", outsideAPI: true,
		header: header, body: stream{source, wanted.Size},
	})
	sent, readErr := source.result()
	switch {
	case readErr != nil:
		return PackUpload{}, fmt.Errorf("cannot read the archive: %w", readErr)
	case err != nil:
		return PackUpload{}, err
	case answer.ArchiveDigest != sent:
		return PackUpload{}, fmt.Errorf("the archive has the digest %s, but %s received %s", sent, c.Server(), answer.ArchiveDigest)
	case answer.Members == nil:
		return PackUpload{ArchiveDigest: sent, Packs: []UploadedPack{answer.UploadedPack}}, nil
	}
	return PackUpload{ArchiveDigest: sent, Bundle: true, Packs: answer.Members}, nil
}

// hashingReader has a lock because the transport may still be reading when a refusal arrives.
type hashingReader struct {
	from io.Reader

	lock   sync.Mutex
	hash   hash.Hash
	failed error
}

func (r *hashingReader) Read(buffer []byte) (int, error) {
	n, err := r.from.Read(buffer)
	r.lock.Lock()
	defer r.lock.Unlock()
	r.hash.Write(buffer[:n])
	if err != nil && !errors.Is(err, io.EOF) {
		r.failed = err
	}
	return n, err
}

func (r *hashingReader) result() (digest string, err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return hex.EncodeToString(r.hash.Sum(nil)), r.failed
}
