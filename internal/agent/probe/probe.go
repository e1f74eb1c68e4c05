// Package probe runs health checks.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

const (
	timeout     = 5 * time.Second
	maxAnswer   = 4 << 20
	quotedBytes = 120
	// restOfGroup is how long a peer that does not hang up has to finish a number or a word.
	restOfGroup = 250 * time.Millisecond
)

// client uses no proxy, and a new connection each time, as a new user of the service would.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Validate reports a probe that could never pass.
func Validate(p render.Probe) error {
	if (p.TCP == "") == (p.HTTP == "") {
		return fmt.Errorf("the probe %q needs either a TCP address or an HTTP URL", p.Name)
	}
	if _, err := regexp.Compile(p.Expect); err != nil {
		return fmt.Errorf("the probe %q has a bad pattern: %w", p.Name, err)
	}
	return nil
}

// Check runs a probe once, and says briefly why it failed. It fills in the probe's
// secrets, and never quotes one.
func Check(ctx context.Context, p render.Probe, values secret.Values) error {
	_, err := Find(ctx, p, values)
	return err
}

// Find is Check, and also returns the match of the probe's pattern, followed by its groups.
func Find(ctx context.Context, p render.Probe, values secret.Values) (groups []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ask, target := askTCP, p.TCP
	if p.HTTP != "" {
		ask, target = askHTTP, p.HTTP
	}
	filled, err := fill(p, values)
	if err == nil {
		if groups, err = ask(ctx, filled); err == nil {
			for i := range groups {
				groups[i] = values.Redact(groups[i])
			}
			return groups, nil
		}
	}
	// Only the innermost cause is kept: the layers above it name a new local port each time.
	var system *os.SyscallError
	var request *url.Error
	var answer wrongAnswer
	switch {
	case ctx.Err() != nil:
		err = fmt.Errorf("no fitting answer within %s", timeout)
	case errors.As(err, &answer):
		words := strings.Fields(values.Redact(string(answer)))
		err = fmt.Errorf("the answer %.*q does not match %s", quotedBytes, strings.Join(words, " "), p.Expect)
	case errors.As(err, &system):
		err = system.Err
	case errors.As(err, &request):
		err = request.Err
	}
	return nil, errors.New(secret.Mask(target + ": " + values.Redact(err.Error())))
}

// fill escapes each value for its place, so that it stays text.
func fill(p render.Probe, values secret.Values) (filled render.Probe, err error) {
	in := func(text string, escape func(string) string) string {
		for _, token := range secret.Tokens(text) {
			value, missing := values.Fill(token)
			text, err = strings.ReplaceAll(text, token, escape(value)), cmp.Or(err, missing)
		}
		return text
	}
	plain := func(value string) string { return value }
	p.TCP, p.Send, p.Expect = in(p.TCP, plain), in(p.Send, plain), in(p.Expect, regexp.QuoteMeta)
	p.HTTP = in(p.HTTP, func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") })
	return p, err
}

// wrongAnswer holds all that a peer has said.
type wrongAnswer string

func (wrongAnswer) Error() string { return "the answer does not match" }

func askTCP(ctx context.Context, p render.Probe) ([]string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.TCP)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if p.Send != "" {
		if _, err := io.WriteString(conn, p.Send); err != nil {
			return nil, err
		}
	}
	expected, err := regexp.Compile(p.Expect)
	if err != nil || p.Expect == "" {
		return nil, err
	}
	return await(conn, expected)
}

func askHTTP(ctx context.Context, p render.Probe) ([]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.HTTP, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %s", response.Status)
	}
	// Hanging up early would fill the service's log with complaints.
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, err
	}
	expected, err := regexp.Compile(p.Expect)
	if err != nil {
		return nil, err
	}
	return match(body, expected)
}

// await reads no more than it needs, since a peer may answer and then keep the connection open.
func await(conn net.Conn, expected *regexp.Regexp) ([]string, error) {
	var answer []byte
	for len(answer) < maxAnswer {
		chunk := make([]byte, max(4096, len(answer)))
		n, err := conn.Read(chunk)
		answer = append(answer, chunk[:n]...)
		at := expected.FindSubmatchIndex(answer)
		switch {
		case at == nil && err == nil:
		case at == nil && !errors.Is(err, io.EOF):
			return nil, err
		case err != nil || !slices.Contains(at[2:], len(answer)):
			return match(answer, expected)
		default: // a group reaches the end of what has arrived, and may go on
			if err := conn.SetReadDeadline(time.Now().Add(restOfGroup)); err != nil {
				return nil, err
			}
		}
	}
	return match(answer, expected)
}

func match(answer []byte, expected *regexp.Regexp) ([]string, error) {
	if groups := expected.FindStringSubmatch(string(answer)); groups != nil {
		return groups, nil
	}
	return nil, wrongAnswer(answer)
}
