package doctor

import "golang.org/x/sys/unix"

// checkSynchronised asks the kernel, which every NTP client tells.
func checkSynchronised() []Finding {
	var clock unix.Timex
	if _, err := unix.Adjtimex(&clock); err != nil {
		return []Finding{warning("See what `timedatectl` says.", "cannot tell whether it is synchronised: %v", err)}
	} else if clock.Status&unix.STA_UNSYNC != 0 {
		return []Finding{warning(synchronise, "nothing synchronises it")}
	}
	return []Finding{ok("it is synchronised")}
}
