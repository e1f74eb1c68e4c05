package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"

	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/wire"
)

// checkNames finds the address as the agent does, and then looks it up both ways. The
// agent keeps an old answer through an outage of DNS, but Hadoop does not.
func (h *Host) checkNames(ctx context.Context) (findings []Finding) {
	const register = "Give %s the host's own IP in DNS, or in every host's /etc/hosts."
	hostName, _ := os.Hostname()
	address, ip, err := facts.FindAddress(ctx, h.options.Address, h.state.Facts, h.localIP)
	switch {
	case err != nil:
		return []Finding{problem(fmt.Sprintf(register, h.options.Address), "%v", err)}
	case ip == "":
		return []Finding{warning(fmt.Sprintf(register, hostName), "the host name %s resolves to no IP that others could reach, so Hadoop would know this host by its IP", hostName)}
	}
	if _, _, err := facts.FindAddress(ctx, hostName, wire.Facts{}, ""); err != nil && hostName != address {
		findings = append(findings, warning(fmt.Sprintf(register, hostName), "Java looks up the host name, and fails: %v", err))
	}

	now, err := facts.Gather(ctx, facts.Options{Address: address, MemoryMB: facts.MemoryStepMB}, wire.Facts{}, "")
	switch parsed, _ := netip.ParseAddr(ip); {
	case err != nil:
		return append(findings, problem(fmt.Sprintf(register, address), "%v", err))
	case now.IP != ip:
		return append(findings, problem(fmt.Sprintf("Give %s the IP %s again.", address, ip), "services bind %s, but %s now resolves to %s", ip, address, now.IP))
	case parsed.IsLoopback():
		return append(findings, warning("In a cluster of several machines, give the agent --address.", "services bind %s, which no other machine can reach", ip))
	case now.CanonicalName == ip:
		return append(findings, warning("Add a PTR record for it that matches the name's A record, or a line to every host's /etc/hosts.",
			"%s has no name that resolves back to it, so Hadoop knows this host by its IP", ip))
	}
	return append(findings, cmp.Or(asFinding(facts.CheckName(ctx, ip)), ok("%s resolves to %s, and that back to %s", address, ip, now.CanonicalName)))
}
