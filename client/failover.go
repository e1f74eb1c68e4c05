package client

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

func parseServers(list string) (servers []string, err error) {
	for given := range strings.SplitSeq(list, ",") {
		written := strings.TrimRight(strings.TrimSpace(given), "/")
		bare := !strings.Contains(written, "://")
		if bare {
			written = "https://" + written
		}
		server, err := url.Parse(written)
		if err != nil || server.Host == "" || server.Scheme != "http" && server.Scheme != "https" {
			return nil, fmt.Errorf("%q is not the address of a server, such as https://howdah.example.com:8420", given)
		}
		if address, _ := netip.ParseAddr(server.Hostname()); bare && (address.IsLoopback() || server.Hostname() == "localhost") {
			server.Scheme = "http"
		}
		servers = append(servers, server.String())
	}
	return servers, nil
}

// Server returns the URL of the server that is in use.
func (c *Client) Server() string { return c.serverAt(c.turn.Load()) }

// ServerList returns Config.Server in full, with every scheme.
func (c *Client) ServerList() string { return strings.Join(c.servers, ",") }

func (c *Client) serverAt(turn int64) string { return c.servers[turn%int64(len(c.servers))] }

// neverSent reports whether a request failed before any server could see it.
func neverSent(err error) bool {
	failed, known := errors.AsType[*net.OpError](err)
	return known && failed.Op == "dial"
}
