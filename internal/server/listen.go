package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"slices"

	"howdah.dev/howdah/internal/auth"
)

// listenForUsers speaks plain HTTP only where nothing leaves the machine.
func listenForUsers(config Config, ca *auth.CA) (listener net.Listener, scheme string, err error) {
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if config.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return nil, "", fmt.Errorf("cannot load the API's certificate: %w", err)
		}
		secure.Certificates = []tls.Certificate{certificate}
	} else {
		secure.GetCertificate = ca.Renewing(ownNames(config)...).Get
	}
	if listener, err = net.Listen("tcp", config.Listen); err != nil {
		return nil, "", fmt.Errorf("cannot listen for the API: %w", err)
	}
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() && config.TLSCert == "" && len(config.TLSNames) == 0 {
		return listener, "http", nil
	}
	return tls.NewListener(listener, secure), "https", nil
}

// ownNames lists the ways in which clients are likely to name this machine.
func ownNames(config Config) []string {
	host, _, _ := net.SplitHostPort(config.Listen) // Listen reports a bad address
	hostname, _ := os.Hostname()
	names := append([]string{"localhost", host, hostname}, config.TLSNames...)
	addresses, _ := net.InterfaceAddrs() // the names above still work without them
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
