package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	answerTimeout = 5 * time.Second
	// Beyond the first, logs of several hosts mislead. Beyond the second, tokens and leases expire wrongly.
	noticeableSkew = 2 * time.Second
	harmfulSkew    = 30 * time.Second

	synchronise = "Run chrony or systemd-timesyncd on every host, with the same source."
)

// checkServers tries the agent's servers and the API, and compares their clocks with this one.
func (h *Host) checkServers(ctx context.Context) (reached, clocks []Finding) {
	if h.server.pid != 0 {
		reached = append(reached, ok("it runs in %s as process %d", h.options.ServerDataDir, h.server.pid))
	}
	var silent []Finding
	for address := range strings.FieldsFuncSeq(strings.Join(h.agent.flags("server"), ","), func(r rune) bool { return r == ',' }) {
		skew, localIP, err := askTime(ctx, "https://"+address)
		if err != nil {
			silent = append(silent, problem("Check that the server runs, that its name resolves, and that no firewall blocks the port.", "the agent cannot reach %s: %v", address, err))
			continue
		}
		h.localIP = cmp.Or(h.localIP, localIP)
		reached, clocks = append(reached, ok("%s answers agents", address)), append(clocks, judgeSkew(address, skew))
	}
	for _, finding := range silent {
		if len(clocks) > 0 {
			finding.Severity = Warning // another one serves
		}
		reached = append(reached, finding)
	}

	if api := h.options.API; api != nil {
		patience, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		if err := api.Healthy(patience); err != nil {
			reached = append(reached, problem("Check that the server runs, and the address and CA that you give for it.", "the API at %s is not well: %v", api.Server(), err))
		} else {
			reached = append(reached, ok("%s answers users", api.Server()))
		}
		if skew, _, err := askTime(ctx, api.Server()); err == nil {
			clocks = append(clocks, judgeSkew(api.Server(), skew))
		}
	}
	return reached, clocks
}

// askTime returns the least by which this clock is ahead of a server's. It sends nothing
// private and so verifies no certificate, which a wrong clock would make look invalid.
func askTime(ctx context.Context, server string) (skew time.Duration, localIP string, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, server+"/healthz", nil)
	if err != nil {
		return 0, "", err
	}
	local := make(chan string, 1)
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			connection, err := (&net.Dialer{}).DialContext(ctx, network, address)
			if err == nil {
				local <- connection.LocalAddr().(*net.TCPAddr).IP.String()
			}
			return connection, err
		},
	}
	asked := time.Now()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	theirs, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		return 0, "", errors.New("what answers there is not a Howdah server")
	}
	// The header is cut to the second, and was written at some moment of the exchange.
	return max(asked.Sub(theirs.Add(time.Second)), 0) + min(time.Since(theirs), 0), <-local, nil
}

func judgeSkew(server string, skew time.Duration) Finding {
	if skew.Abs() <= noticeableSkew {
		return ok("it agrees with that of %s", server)
	}
	direction := "ahead of"
	if skew < 0 {
		direction = "behind"
	}
	finding := warning(synchronise, "it is %s %s that of %s", skew.Abs().Round(time.Second), direction, server)
	if skew.Abs() > harmfulSkew {
		finding.Severity = Problem
	}
	return finding
}
