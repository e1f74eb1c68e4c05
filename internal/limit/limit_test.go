package limit

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

func TestARateGoesByKeyAndFillsAgain(t *testing.T) {
	r, now := NewRate(0.5, 2, "slow down"), time.Now()
	if err := errors.Join(r.take("a", now), r.take("a", now), r.take("b", now)); err != nil {
		t.Fatal(err)
	}
	if err := r.take("a", now); err == nil || err.Error() != "slow down: try again in 2 s" {
		t.Fatalf("got %v", err)
	}
	if err := r.take("a", now.Add(2*time.Second)); err != nil {
		t.Fatal(err)
	}
	for key := range 2 * mostKeys {
		if err := r.take(fmt.Sprint(key), now); err != nil || len(r.buckets) > mostKeys {
			t.Fatalf("got %v with %d keys", err, len(r.buckets))
		}
	}
}

func TestBracketsInAStringDoNotNest(t *testing.T) {
	if err := CheckJSON([]byte(`["\"` + strings.Repeat("[", 2*Depth) + `"` + strings.Repeat(",{}", 2*Depth) + `]`)); err != nil {
		t.Error(err)
	}
}

func TestAClientThatStandsStillIsCutOff(t *testing.T) {
	ended := make(chan error, 1)
	server := httptest.NewServer(Steady(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := io.Copy(io.Discard, r.Body)
		for err == nil {
			_, err = w.Write(make([]byte, 1<<20))
		}
		ended <- err
	}), 50*time.Millisecond))
	defer server.Close()
	for _, request := range []string{"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nhalf", "GET / HTTP/1.1\r\nHost: x\r\n\r\n"} {
		connection, err := net.Dial("tcp", server.Listener.Addr().String())
		if err == nil {
			_, err = io.WriteString(connection, request)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := <-ended; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%q ended with %v", request, err)
		}
		_ = connection.Close()
	}
}

func TestAHandlerMayTakeLongerThanThePatience(t *testing.T) {
	const patience = 300 * time.Millisecond
	server := httptest.NewServer(Steady(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = r.Body.Read(make([]byte, 1))
		select {
		case <-time.After(2 * patience):
			_, _ = w.Write(body)
		case <-r.Context().Done():
		}
	}), patience))
	defer server.Close()
	response, err := server.Client().Post(server.URL, "text/plain", strings.NewReader("whole"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, err := io.ReadAll(response.Body); string(body) != "whole" {
		t.Errorf("got %q and %v", body, err)
	}
}
