package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
)

const defaultListen = "127.0.0.1:8420"

// connection says how to reach a server. `howdah login` saves it.
type connection struct {
	Server string `json:"server"`
	Token  string `json:"token"`
	CAFile string `json:"ca_file,omitempty"`
}

func (c *connection) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&c.Server, "server", "", "the server's URL, or several with commas (default $HOWDAH_SERVER, the last login's, or "+defaultListen+")")
	command.Flags().StringVar(&c.CAFile, "ca-file", "", "a PEM file with the CA to trust (default $HOWDAH_CA_FILE)")
}

// open fills the connection in from flags, then the environment, then the last login.
func (c *connection) open() (*client.Client, error) {
	saved, err := savedLogin()
	if err != nil {
		return nil, err
	}
	named, err := client.New(client.Config{Server: cmp.Or(c.Server, os.Getenv("HOWDAH_SERVER"), saved.Server, defaultListen)})
	if err != nil {
		return nil, err
	}
	// A saved token goes only to the server that gave it.
	if c.Server = named.ServerList(); c.Server != saved.Server {
		saved = connection{}
	}
	c.Token = cmp.Or(os.Getenv("HOWDAH_TOKEN"), saved.Token)
	config := client.Config{Server: c.Server, Token: c.Token}
	if c.CAFile = cmp.Or(c.CAFile, os.Getenv("HOWDAH_CA_FILE"), saved.CAFile); c.CAFile != "" {
		if c.CAFile, err = filepath.Abs(c.CAFile); err != nil {
			return nil, err
		}
		if config.HTTP, err = trusting(c.CAFile); err != nil {
			return nil, err
		}
	}
	return client.New(config)
}

func trusting(caFile string) (*http.Client, error) {
	content, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return &http.Client{Transport: transport}, nil
}

func loginFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "howdah", "login.json"), err
}

func savedLogin() (saved connection, err error) {
	file, noHome := loginFile()
	if noHome != nil {
		return saved, nil
	}
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return saved, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &saved)
	}
	if err != nil {
		return saved, fmt.Errorf("cannot read the saved login (delete %s and log in again): %w", file, err)
	}
	return saved, nil
}

func (c *connection) save() error {
	file, err := loginFile()
	if err != nil {
		return err
	}
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, 0o600)
}

// advice ends the message of an error that has a usual remedy.
func advice(command *cobra.Command, err error) string {
	var refusal *client.Error
	var unknownCA x509.UnknownAuthorityError
	var otherName x509.HostnameError
	refused := errors.As(err, &refusal)
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return "\nName the server with HOWDAH_SERVER or --server. For the demo, source the env file that it printed."
	case errors.As(err, &unknownCA):
		return "\nCopy ca.pem from the server's data directory, and name it with HOWDAH_CA_FILE or --ca-file."
	case errors.As(err, &otherName):
		return "\nUse a name that the certificate has. A server adds one to its own certificate with --tls-name."
	case refused && refusal.Status == http.StatusBadRequest && strings.Contains(refusal.Message, "HTTP request to an HTTPS server"):
		return "\nThe server speaks TLS. Run `howdah login --server https://HOST:PORT`, with --ca-file if it uses its own CA."
	case refused && refusal.Operation != "":
		return "\nTo wait for it, or see what it needs: howdah operations follow " + refusal.Operation
	case refused && (refusal.Code == client.CodeStoreMaintenanceRequired || refusal.Details["reason"] == "UNBOUNDED_HOOK_SCOPE") &&
		command.Flags().Lookup("maintenance") != nil:
		return "\nTo see that plan and be asked about it, add --maintenance."
	case refused && refusal.Code == client.CodeUnauthenticated && command.Name() != "login" && command.Name() != "password":
		if os.Getenv("HOWDAH_TOKEN") != "" {
			return "\nThe token came from HOWDAH_TOKEN. Replace it, or unset it and run `howdah login`."
		}
		return "\nRun `howdah login`, or set HOWDAH_TOKEN."
	}
	return ""
}
