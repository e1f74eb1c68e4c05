package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/wire"
)

const (
	dialTimeout   = 5 * time.Second
	answerTimeout = 30 * time.Second
	fileTimeout   = 2 * time.Minute
	maxFileBytes  = 256 << 20
)

// newClient makes a client that uses no proxy, and notices a peer that has vanished.
func (l *Link) newClient(config *tls.Config) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext:           l.dialer,
			TLSClientConfig:       config,
			TLSHandshakeTimeout:   answerTimeout,
			ResponseHeaderTimeout: answerTimeout,
			MaxIdleConnsPerHost:   8,
			IdleConnTimeout:       time.Minute,
			DisableCompression:    true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// statusError is an answer other than the one asked for.
type statusError struct {
	status int
	reason string
}

func (e *statusError) Error() string { return e.reason }

// Is lets a download tell that trying again cannot help.
func (e *statusError) Is(target error) bool {
	return (target == fs.ErrNotExist && e.status == http.StatusNotFound) ||
		(target == fs.ErrPermission && e.status == http.StatusForbidden)
}

func readStatusError(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
	reason := strings.TrimSpace(string(text))
	if reason == "" {
		reason = "the server answered " + response.Status
	}
	return &statusError{status: response.StatusCode, reason: reason}
}

func statusOf(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.status
	}
	return 0
}

// final reports whether asking again cannot help.
func final(err error) bool {
	status := statusOf(err)
	return status/100 == 4 && status != http.StatusTooManyRequests || errors.Is(err, errWrongServer)
}

func withoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return errors.New("it does not speak TLS; this may be the server's API address rather than its agent address")
	}
	return err
}

// File fetches a rendered file, and verifies it.
func (l *Link) File(ctx context.Context, want string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	content, err := backoff.Retry(ctx, func() ([]byte, error) {
		body, err := l.get(ctx, wire.PathFiles+want, 0)
		if final(err) {
			return nil, backoff.Permanent(err)
		} else if err != nil {
			return nil, err
		}
		defer func() { _ = body.Close() }()
		return io.ReadAll(io.LimitReader(body, maxFileBytes))
	}, backoff.WithMaxTries(4))
	if err == nil && digest.Of(content) != want {
		return nil, fmt.Errorf("what the server sent does not have the digest %s", want)
	}
	return content, err
}

// Archive opens a software archive at an offset.
func (l *Link) Archive(ctx context.Context, archiveDigest string, offset int64) (io.ReadCloser, error) {
	return l.get(ctx, wire.PathSoftware+archiveDigest, offset)
}

// get asks the server that holds the stream. It waits out a change of server, and ends with the stream.
func (l *Link) get(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	client, stream, err := l.awaitStream(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(stream.ctx, cancel)
	release := func() { forget(); cancel() }
	body, err := fetch(ctx, client, stream.server, path, offset)
	l.mu.Lock()
	renewed := l.client
	l.mu.Unlock()
	if statusOf(err) == http.StatusForbidden && renewed != client { // a new certificate overtook the request
		body, err = fetch(ctx, renewed, stream.server, path, offset)
	}
	if err != nil {
		release()
		return nil, err
	}
	return releasing{body, release}, nil
}

func (l *Link) awaitStream(ctx context.Context) (*http.Client, *Stream, error) {
	for limit := time.After(answerTimeout); ; {
		l.mu.Lock()
		client, stream, replaced := l.client, l.stream, l.replaced
		l.mu.Unlock()
		if stream != nil && stream.ctx.Err() == nil {
			return client, stream, nil
		}
		select {
		case <-replaced:
		case <-limit:
			return nil, nil, errors.New("there is no connection to a server")
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
}

type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}

func fetch(ctx context.Context, client *http.Client, server, path string, offset int64) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+server+path, nil)
	if err != nil {
		return nil, err
	}
	want := http.StatusOK
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		want = http.StatusPartialContent
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode == want {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		return nil, errors.New("the server cannot resume the download")
	}
	return nil, readStatusError(response)
}
