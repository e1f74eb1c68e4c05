package cli

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestACertificateForOtherNamesPointsToTLSName(t *testing.T) {
	err := &tls.CertificateVerificationError{Err: x509.HostnameError{Certificate: &x509.Certificate{}, Host: "alias.example.com"}}
	if got := advice(&cobra.Command{}, err); !strings.Contains(got, "--tls-name") {
		t.Errorf("the advice is %q", got)
	}
}
