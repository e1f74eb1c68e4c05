package doctor

import (
	"fmt"
	"os/exec"

	"howdah.dev/howdah/internal/agent/facts"
)

// leastJava is what the built-in Hadoop needs.
const leastJava = 17

func (h *Host) checkJava() (findings []Finding) {
	if home := h.options.JavaHome; home != "" {
		if _, err := facts.ReadJava(home); err != nil {
			findings = append(findings, problem("Correct --java-home or JAVA_HOME.", "%v", err))
		}
	}
	if _, err := exec.LookPath("mvn"); err != nil && h.server.pid != 0 {
		findings = append(findings, warning("Install maven, unless every service's software has another source.", "the server has no mvn with which to fetch Hadoop"))
	}
	install := fmt.Sprintf("Install openjdk-%[1]d-jre-headless or java-%[1]d-openjdk-headless, or give the agent --java-home.", leastJava)
	var older []string
	for _, java := range facts.FindJava(h.options.JavaHome) {
		if java.Major >= leastJava {
			return append(findings, ok("Java %d is in %s", java.Major, java.Home))
		}
		older = append(older, fmt.Sprintf("Java %d in %s", java.Major, java.Home))
	}
	if len(older) > 0 {
		return append(findings, problem(install, "Hadoop needs Java %d or newer, and there is only %s", leastJava, list(older)))
	}
	return append(findings, problem(install, "no Java is installed"))
}
