package wire

import "time"

// Alert is one of an instance's render.Alerts that fires.
type Alert struct {
	Name string `json:"name"`
	// Value is the number that was found. It lags, so that one which drifts causes few reports.
	Value float64 `json:"value,omitempty"`
	// Disk is the mount point of a full disk, and Device tells it from the host's others.
	Disk   string `json:"disk,omitempty"`
	Device uint64 `json:"device,omitempty"`
	// Since is when this agent first saw it.
	Since time.Time `json:"since"`
}
