package crash

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"howdah.dev/howdah/internal/ambari"
	"howdah.dev/howdah/internal/mpack"
)

// request is one that a client may repeat. Its path starts at the server's root.
type request struct {
	method, path string
	header       map[string]string
	// body is sent as it is if it is an archive's bytes, and otherwise as JSON.
	body any
}

type answer struct {
	status int
	body   []byte
	// repeated means that the answer to an earlier try was lost.
	repeated bool
}

func (a answer) ok() bool { return a.status < http.StatusMultipleChoices }

// code is empty unless the store has refused.
func (a answer) code() mpack.Code {
	var envelope struct{ Error ambari.Refusal }
	_ = json.Unmarshal(a.body, &envelope)
	return envelope.Error.Code
}

// send repeats a request until a server answers it.
func (r *round) send(asked request) answer {
	r.t.Helper()
	for repeated := false; ; repeated = true {
		r.ensureUp()
		got, err := r.try(asked)
		if err != nil && r.server.killed.Load() {
			continue
		} else if err != nil {
			r.t.Fatalf("%s %s: %v", asked.method, asked.path, err)
		}
		if got.repeated = repeated; asked.method != http.MethodGet {
			r.reach(afterAnswer)
		}
		return got
	}
}

func (r *round) try(asked request) (answer, error) {
	var body io.Reader
	if archive, isArchive := asked.body.([]byte); isArchive {
		half := len(archive) / 2
		body = io.MultiReader(bytes.NewReader(archive[:half]), halfway{r, &r.server.killed, namesIn(r.dataDir)}, bytes.NewReader(archive[half:]))
	} else if asked.body != nil {
		content, err := json.Marshal(asked.body)
		must(r.t, err)
		body = bytes.NewReader(content)
	}
	sent, err := http.NewRequestWithContext(r.ctx, asked.method, r.url+asked.path, body)
	must(r.t, err)
	sent.Header.Set("Authorization", "Bearer "+r.token)
	for name, value := range asked.header {
		sent.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(sent)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return answer{status: response.StatusCode, body: content}, err
}

// halfway is an empty part of an upload. It is a moment, once the server has begun to store the rest.
type halfway struct {
	round *round
	// killed can be set before anything is stored, as the audit log comes first.
	killed *atomic.Bool
	before []string
}

func (h halfway) Read([]byte) (int, error) {
	r := h.round
	for r.ctx.Err() == nil && slices.Equal(h.before, namesIn(r.dataDir)) {
		if h.killed.Load() {
			return 0, io.ErrUnexpectedEOF
		}
		time.Sleep(pollInterval)
	}
	r.reach(midUpload)
	return 0, io.EOF
}

// call returns the body of an answer that must be a success.
func call[T any](r *round, asked request) (body T) {
	r.t.Helper()
	got := r.send(asked)
	if !got.ok() {
		r.t.Fatalf("%s %s gave %d %s", asked.method, asked.path, got.status, got.body)
	}
	must(r.t, json.Unmarshal(got.body, &body))
	return body
}

// get and post take a path of the store's contract.
func get[T any](r *round, path string) T {
	r.t.Helper()
	return call[T](r, request{method: http.MethodGet, path: ambari.Prefix + path})
}

func post[T any](r *round, path string, header map[string]string, body any) T {
	r.t.Helper()
	return call[T](r, request{method: http.MethodPost, path: ambari.Prefix + path, header: header, body: body})
}
