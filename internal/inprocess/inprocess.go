// Package inprocess lets a front end call the API within the server, so that it has no way around the API's rules.
package inprocess

import (
	"bytes"
	"cmp"
	"io"
	"net/http"

	"howdah.dev/howdah/client"
)

// direct carries a client's requests straight to a handler.
type direct struct {
	api http.Handler
	// from is the visitor's address, for the API's logs.
	from string
}

// Client calls the API with a token, for a visitor at an address.
func Client(api http.Handler, from, token string) (*client.Client, error) {
	return client.New(client.Config{Server: "http://localhost", Token: token, HTTP: &http.Client{Transport: direct{api, from}}})
}

func (d direct) RoundTrip(sent *http.Request) (*http.Response, error) {
	request, answer := sent.Clone(sent.Context()), &answer{header: http.Header{}}
	request.RemoteAddr = d.from
	d.api.ServeHTTP(answer, request)
	status := cmp.Or(answer.status, http.StatusOK)
	return &http.Response{StatusCode: status, Status: http.StatusText(status), Header: answer.header, Body: io.NopCloser(&answer.Buffer)}, nil
}

type answer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (a *answer) Header() http.Header    { return a.header }
func (a *answer) WriteHeader(status int) { a.status = status }
