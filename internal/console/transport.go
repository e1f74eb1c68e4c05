package console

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

func (d direct) client(token string) (*client.Client, error) {
	return client.New(client.Config{Server: "http://localhost", Token: token, HTTP: &http.Client{Transport: d}})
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
