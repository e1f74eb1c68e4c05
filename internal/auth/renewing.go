package auth

import (
	"crypto/tls"
	"sync"
	"time"
)

// renewBefore is how long before it expires a server's certificate is replaced.
const renewBefore = 90 * 24 * time.Hour

// Renewing is a server's certificate that replaces itself, so that a server can run for years. It is safe for concurrent use.
type Renewing struct {
	ca    *CA
	names []string

	mu      sync.Mutex
	current *tls.Certificate
}

// Renewing takes the names that ServerCertificate does.
func (ca *CA) Renewing(names ...string) *Renewing { return &Renewing{ca: ca, names: names} }

// Get is for tls.Config.GetCertificate, and ignores its argument.
func (r *Renewing) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil || time.Until(r.current.Leaf.NotAfter) < renewBefore {
		fresh, err := r.ca.ServerCertificate(r.names...)
		if err != nil {
			return nil, err
		}
		r.current = &fresh
	}
	return r.current, nil
}
