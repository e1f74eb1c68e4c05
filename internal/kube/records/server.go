package records

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "howdah.dev/howdah/api/records/v1alpha1"
	howdah "howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/kube/report"
)

// largestAnswer has room for a record that fills a ConfigMap, and for a plan that changes it.
const largestAnswer = 8 << 20

// connect contacts no server yet. Its complaints quote nothing of the Secret.
func connect(ctx context.Context, live client.Reader, namespace string, access api.ServerAccess) (_ *howdah.Client, hangUp func(), _ error) {
	var secret corev1.Secret
	if err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: access.SecretName}, &secret); apierrors.IsNotFound(err) {
		return nil, nil, report.Stalled(reasonSecretUnusable, "there is no Secret %q", access.SecretName)
	} else if err != nil {
		return nil, nil, err
	}
	unusable := func(key, complaint string) error {
		return report.Stalled(reasonSecretUnusable, "%s in the Secret %q %s", key, secret.Name, complaint)
	}

	transport := &http.Transport{TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}}
	written, token := string(secret.Data[api.KeyServer]), strings.TrimSpace(string(secret.Data[api.KeyToken]))
	server, err := howdah.New(howdah.Config{Server: written, Token: token, HTTP: &http.Client{Transport: onlyHowdah{transport}}})
	var address *url.URL
	if err == nil {
		address, err = url.Parse(server.Server())
	}
	// A token that is put here by mistake would pass for a bare host. After a query, the API's paths would count for nothing.
	if err != nil || !strings.Contains(written, "://") || address.User != nil || strings.ContainsAny(written, "?#") {
		return nil, nil, unusable(api.KeyServer, "must be a URL such as https://howdah.example.com:8420, without a user or a query")
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); address.Scheme != "https" && !ip.IsLoopback() && address.Hostname() != "localhost" {
		return nil, nil, unusable(api.KeyServer, "must start with https://, or the token would cross the network in the clear")
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, nil, unusable(api.KeyToken, "must be what `howdah token create --api` prints")
	}
	if ca := secret.Data[api.KeyCA]; len(ca) > 0 {
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(ca) {
			return nil, nil, unusable(api.KeyCA, "must hold a certificate in PEM form")
		}
	}
	return server, transport.CloseIdleConnections, nil
}

// onlyHowdah follows no redirect, and drops unread what anything but a Howdah server answers.
// The operator reaches addresses that a resource's author may not, and must not read them out.
type onlyHowdah struct{ http.RoundTripper }

// strangeAnswer is the HTTP status of what onlyHowdah has dropped.
type strangeAnswer int

func (s strangeAnswer) Error() string {
	return fmt.Sprintf("something other than Howdah's API answered, with the status %d", int(s))
}

func (o onlyHowdah) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if redirects := response.StatusCode/100 == 3; redirects || response.Header.Get(howdah.HeaderAPI) == "" {
		_ = response.Body.Close() // nothing of it is wanted
		return nil, strangeAnswer(response.StatusCode)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, largestAnswer)
	return response, nil
}

// explain turns the error of a call into a report.Stall. It passes on a server's own refusal, but not
// the words of a connection's error. Those can quote the peer, and their ports and times would
// change the status at every poll.
func explain(ctx context.Context, err error) error {
	if refusal, refused := errors.AsType[*howdah.Error](err); refused {
		return explainRefusal(refusal)
	}
	log.FromContext(ctx).V(1).Info("cannot use the Howdah server", "error", err)
	if strange, is := errors.AsType[strangeAnswer](err); is {
		return report.Stalled(reasonUnreachable, "%v", strange)
	}
	reason, why := reasonUnreachable, "the connection to the server failed; the operator's debug log says how"
	switch {
	case has[x509.HostnameError](err):
		reason, why = reasonUntrusted, "the server's certificate is not for this name; add it with `howdah server --tls-name`"
	case has[x509.UnknownAuthorityError](err):
		reason, why = reasonUntrusted, "the server's certificate is from an unknown CA; put that in the Secret as "+api.KeyCA
	case has[*tls.CertificateVerificationError](err):
		reason, why = reasonUntrusted, "the server's certificate has expired, or is otherwise not valid"
	case errors.Is(err, http.ErrSchemeMismatch), has[tls.RecordHeaderError](err):
		why = "the server does not speak TLS"
	case has[*net.DNSError](err):
		why = "the server's name cannot be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		why = "the server refuses the connection"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		why = "there is no route to the server"
	case errors.Is(err, context.DeadlineExceeded):
		why = fmt.Sprintf("the server has not answered within %s", patience)
	case has[*http.MaxBytesError](err):
		reason, why = reasonFailed, "the server's answer is too large"
	}
	return report.Stalled(reason, "%s", why)
}

func explainRefusal(refusal *howdah.Error) error {
	reason, messages := reasonFailed, []string{refusal.Message}
	switch {
	case refusal.Code == howdah.CodeUnauthenticated, refusal.Code == howdah.CodeForbidden:
		reason = reasonTokenRefused
	case howdah.IsNotFound(refusal):
		reason = reasonNotFound
	case howdah.IsBusy(refusal), howdah.IsStale(refusal):
		reason = reasonBusy
	}
	for _, mistake := range refusal.Mistakes {
		messages = append(messages, mistake.Message)
	}
	return report.Stalled(reason, "%s", strings.Join(messages, "; "))
}

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
