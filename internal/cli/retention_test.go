package cli

import "testing"

func TestARetentionIsDaysADurationOrForever(t *testing.T) {
	const refused = ""
	for text, want := range map[string]string{
		"90d": "90d", "48h": "2d", "36h": "36h0m0s", "forever": "forever",
		"0": refused, "0d": refused, "-1h": refused, "90": refused, "1.5d": refused, "999999d": refused, "": refused,
	} {
		var flag retentionFlag
		got := refused
		if flag.Set(text) == nil {
			got = flag.String()
		}
		if got != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}
