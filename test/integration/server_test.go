package integration

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/server"
)

func (s *site) login(password string) error {
	return errorOf(s.client("").Login(s.ctx, client.Credentials{User: "admin", Password: password}))
}

func TestAGeneratedPasswordIsShownOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		// A start that fails must not use up the one showing.
		s.config.AdminPassword = ""
		failing := s.config
		failing.AgentListen = failing.Listen
		wantError(t, s.tryServer(failing), "cannot listen for the API")

		s.startServer()
		generated := s.info.GeneratedPassword
		for _, usual := range []string{"", "admin"} {
			wantRefusal(t, s.login(usual), http.StatusUnauthorized)
		}
		s.stopServer()
		s.config.AdminPassword = "comes too late"
		s.startServer()
		wantEqual(t, "the password at the second start", s.info.GeneratedPassword, "")
		wantRefusal(t, s.login("comes too late"), http.StatusUnauthorized)
		check(t, s.login(generated))
	})
}

func TestResetPasswordEndsTheOldOneAndItsLogins(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		wantError(t, server.ResetPassword(s.ctx, s.config.DataDir, s.config.Database, "admin", "short"), "at least 8 characters")
		check(t, server.ResetPassword(s.ctx, s.config.DataDir, s.config.Database, "admin", "a new password"))
		wantRefusal(t, errorOf(s.api.Hosts(s.ctx)), http.StatusUnauthorized)
		wantRefusal(t, s.login(adminPassword), http.StatusUnauthorized)
		check(t, s.login("a new password"))
	})
}

func TestASecondServerNeedsItsOwnDirectoryAndTheSameKey(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.open()
		second := s.config
		second.Listen, second.AgentListen = s.subnet+"101:0", s.subnet+"101:0"
		wantError(t, s.tryServer(second), "another server is using "+s.config.DataDir)
		if second.Database != "" {
			second.DataDir += "2"
			wantError(t, s.tryServer(second), "every server needs the same secrets' key", s.config.DataDir)
			second.SecretsKeyFile = filepath.Join(s.config.DataDir, "secrets.key")
			check(t, s.tryServer(second))
		}
		s.stopServer()
		check(t, s.tryServer(second))
	})
}

// reach asks for a server's health, trusting only the certificates in a file.
func reach(t *testing.T, address, caFile string) error {
	t.Helper()
	roots := x509.NewCertPool()
	if caFile != "" {
		roots.AppendCertsFromPEM([]byte(readFile(t, caFile)))
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	api, err := client.New(client.Config{Server: address, HTTP: &http.Client{Transport: transport}})
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return api.Healthy(ctx)
}

func TestBeyondLoopbackTheAPIHasTLSFromItsOwnCA(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Listen = "0.0.0.0:0"
	s.startServer()
	listening, err := url.Parse(s.info.URL)
	check(t, err)
	address := "127.0.0.1:" + listening.Port()

	check(t, reach(t, "https://"+address, s.info.CAFile))
	wantError(t, reach(t, "https://"+address, ""), "cannot trust")
	if reach(t, "http://"+address, "") == nil {
		t.Error("the server answered plain HTTP")
	}
}

func TestTheAPIUsesAGivenCertificate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(s.subnet + "100")}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	s.config.TLSCert, s.config.TLSKey = filepath.Join(s.dir, "cert.pem"), filepath.Join(s.dir, "key.pem")
	writeFile(t, s.config.TLSCert, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	wantError(t, s.tryServer(s.config), "cannot load the API's certificate", "key.pem")
	writeFile(t, s.config.TLSKey, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	s.startServer()
	wantEqual(t, "the server's URL and CA file", s.info.URL+s.info.CAFile, "https://"+s.config.Listen)
	check(t, reach(t, s.info.URL, s.config.TLSCert))
}
