package instance

import (
	"context"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/agent/probe"
)

// askRole returns "" if the process has no role, or does not tell it.
func (r record) askRole(ctx context.Context) (role string, leads bool) {
	asked := r.Instance.Role
	if r.stale() {
		asked = r.Running.Role
	}
	if asked == nil || !r.running() {
		return "", false
	}
	groups, _ := probe.Find(ctx, asked.Probe, r.Secrets) // its health tells why
	if len(groups) < 2 {
		return "", false
	}
	role = strings.ToLower(groups[1])
	return role, slices.Contains(asked.Leaders, role)
}

func (s *supervisor) noteRole(role string, leads bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.role != role || s.leads != leads {
		s.role, s.leads = role, leads
		s.host.notify()
	}
}
