package probe

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

func TestCheck(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/state", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "state:\n standby") })
	routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.FormValue("key")) })
	routes.Handle("/moved", http.RedirectHandler("/state", http.StatusFound))
	service := httptest.NewServer(routes)
	defer service.Close()
	id := strings.Repeat("1", 32)
	token, values := secret.Token("key", id), secret.Values{id: `a "b" (&`}
	address := service.Listener.Addr().String()

	for _, c := range []struct {
		probe render.Probe
		want  string
	}{
		{render.Probe{TCP: address}, "<nil>"},
		{render.Probe{TCP: address, Send: "GET /state HTTP/1.1\r\nHost: h\r\n\r\n", Expect: "standby"}, "<nil>"}, // stays open
		{render.Probe{TCP: address, Send: "GET /state HTTP/1.0\r\n\r\n", Expect: "active"}, "does not match active"},
		{render.Probe{HTTP: service.URL + "/state", Expect: "active|standby"}, "<nil>"},
		{render.Probe{HTTP: service.URL + "/state", Expect: "active"}, `the answer "state: standby" does not match active`},
		{render.Probe{HTTP: service.URL + "/echo?key=" + token, Expect: "^" + token + "$"}, "<nil>"},
		{render.Probe{HTTP: service.URL + "/echo?key=" + token, Expect: "x" + token}, `key=<secret key>: the answer "<secret>" does not match x<secret key>`},
		{render.Probe{HTTP: service.URL + "/absent"}, "status 404"},
		{render.Probe{HTTP: service.URL + "/moved"}, "status 302"},
		{render.Probe{HTTP: "http://" + strings.Replace(address, "127.0.0.1", "127.251.3.7", 1)}, ": connection refused"},
	} {
		if got := fmt.Sprint(Check(t.Context(), c.probe, values)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s, want %s", c.probe, got, c.want)
		}
	}
}

func TestFindGivesAWholeGroupWhereverAReadEnds(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		padding, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = fmt.Fprint(w, strings.Repeat(" ", padding), "missing: 1234567")
	}))
	defer service.Close()
	for padding := 4080; padding < 4090; padding++ {
		groups, err := Find(t.Context(), render.Probe{HTTP: fmt.Sprint(service.URL, "/", padding), Expect: `missing: (\d+)`}, nil)
		if err != nil || groups[1] != "1234567" {
			t.Errorf("after %d bytes: got %q, %v", padding, groups, err)
		}
	}
}

// piecemeal is a peer whose answer arrives a byte at a time, and that then keeps the connection open.
type piecemeal struct {
	net.Conn
	answer   string
	deadline bool
}

func (p *piecemeal) SetReadDeadline(time.Time) error { p.deadline = true; return nil }

func (p *piecemeal) Read(into []byte) (int, error) {
	switch {
	case p.answer != "":
		into[0], p.answer = p.answer[0], p.answer[1:]
		return 1, nil
	case p.deadline:
		return 0, os.ErrDeadlineExceeded
	}
	panic("this read would never end")
}

func TestAGroupIsReadToItsEndFromAPeerThatDoesNotHangUp(t *testing.T) {
	for _, answer := range []string{"mode: leader", "mode: leader\n"} {
		groups, err := await(&piecemeal{answer: answer}, regexp.MustCompile(`mode: (\w+)`))
		if err != nil || groups[1] != "leader" {
			t.Errorf("of %q: got %q, %v", answer, groups, err)
		}
	}
}
