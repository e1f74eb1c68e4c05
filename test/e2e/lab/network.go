//go:build e2e

package lab

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"howdah.dev/howdah/test/steps"
)

// CutOff pulls the uplink of some hosts' switch: they reach each other, and nothing else.
func (l *Lab) CutOff(hosts ...string) (reconnect func()) {
	l.T.Helper()
	l.Sh(`ip link add island up type bridge; for host; do ip link set "to-$host" master island; done`, hosts...)
	return func() {
		l.Sh(`for host; do ip link set "to-$host" master `+bridge+`; done; ip link delete island`, hosts...)
	}
}

// Get returns a daemon's page, whatever its status. It follows no redirect.
func (l *Lab) Get(url string) string {
	l.T.Helper()
	return l.get(url, nil, http.Header{"Accept": {"application/json"}})
}

// GetFromServer returns a page of the server, as a monitor with an API token would.
func (l *Lab) GetFromServer(path string) string {
	l.T.Helper()
	authority, err := os.ReadFile(filepath.Join(l.dir, "ca.pem"))
	l.Must(err)
	trusted := &tls.Config{RootCAs: x509.NewCertPool()}
	trusted.RootCAs.AppendCertsFromPEM(authority)
	return l.get("https://"+l.Host(serverHost).FullName()+":8420"+path, trusted, http.Header{"Authorization": {"Bearer " + l.Sh("howdah token create --api")}})
}

func (l *Lab) get(url string, trusted *tls.Config, header http.Header) string {
	l.T.Helper()
	request, err := http.NewRequestWithContext(l.T.Context(), http.MethodGet, url, nil)
	l.Must(err)
	request.Header = header
	direct := http.Client{
		Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: trusted}, Timeout: steps.Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := direct.Do(request)
	l.Must(err)
	defer func() { _ = response.Body.Close() }() // it has been read
	page, err := io.ReadAll(response.Body)
	l.Must(err)
	return string(page)
}

// Holds is for Await. Its error quotes a page that lacks a text.
func Holds(page, text string) error {
	if !strings.Contains(page, text) {
		return fmt.Errorf("there is no %q in %.500q", text, page)
	}
	return nil
}
