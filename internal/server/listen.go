package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/auth"
)

const lookupTimeout = 3 * time.Second

// listenForUsers speaks plain HTTP only where nothing leaves the machine.
func listenForUsers(config Config, ca *auth.CA) (listener net.Listener, scheme string, err error) {
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if config.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return nil, "", fmt.Errorf("cannot load the API's certificate: %w", err)
		}
		secure.Certificates = []tls.Certificate{certificate}
	}
	if listener, err = net.Listen("tcp", config.Listen); err != nil {
		return nil, "", fmt.Errorf("cannot listen for the API: %w", err)
	}
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() && config.TLSCert == "" && len(config.TLSNames) == 0 {
		return listener, "http", nil
	}
	if config.TLSCert == "" {
		secure.GetCertificate = ca.Renewing(ownNames(config, net.DefaultResolver.LookupCNAME)...).Get
	}
	return tls.NewListener(listener, secure), "https", nil
}

// ownNames lists the ways in which clients are likely to name this machine.
func ownNames(config Config, canonicalName func(context.Context, string) (string, error)) []string {
	host, _, _ := net.SplitHostPort(config.Listen) // Listen reports a bad address
	hostname, _ := os.Hostname()
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	// On Debian and Ubuntu the host name lacks the domain. This is what `hostname -f` prints, if anything.
	fullName, _ := canonicalName(ctx, hostname)
	names := append([]string{"localhost", host, hostname, strings.TrimSuffix(fullName, ".")}, config.TLSNames...)
	addresses, _ := net.InterfaceAddrs() // the names above still work without them
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
