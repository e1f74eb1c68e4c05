package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/internal/server"
)

func addRetentionFlags(command *cobra.Command, keep *server.Retention) {
	*keep = server.DefaultRetention
	command.Flags().Var((*retentionFlag)(&keep.History), "retention", "how long to keep finished operations and unused rendered files, or forever")
	command.Flags().Var((*retentionFlag)(&keep.Audit), "audit-retention", "how long to keep the audit log, or forever")
}

// retentionFlag is written as in 90d or 36h. It holds 0 for "forever".
type retentionFlag time.Duration

const retentionDay = 24 * time.Hour

func (f *retentionFlag) Set(text string) error {
	length, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		length = time.Duration(days) * retentionDay
	}
	// 0 could mean either nothing or everything.
	if text != "forever" && (err != nil || length < time.Second) {
		return errors.New("write a time of at least a second, such as 90d or 36h, or forever")
	}
	*f = retentionFlag(length)
	return nil
}

func (f *retentionFlag) String() string {
	switch length := time.Duration(*f); {
	case length == 0:
		return "forever"
	case length%retentionDay == 0:
		return strconv.Itoa(int(length/retentionDay)) + "d"
	default:
		return length.String()
	}
}

func (f *retentionFlag) Type() string { return "TIME" }
