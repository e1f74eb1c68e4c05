package instance

import (
	"fmt"
	"strings"

	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/local/safedir"
)

// noticePrefix starts a line of output that the operator must see even when all goes well.
const noticePrefix = "howdah-notice: "

// notices returns those that a starting process or a reload has written since offset.
func (r record) notices(logPath string, offset int64) (notices []string) {
	output, _, _ := logfile.Since(logPath, offset)
	for line := range strings.Lines(r.Secrets.Redact(output)) {
		if notice, found := strings.CutPrefix(line, noticePrefix); found {
			notices = append(notices, notice)
		}
	}
	return logfile.ExcerptOf(strings.Join(notices, ""))
}

// logNotices repeats a command's notices in the process's log, which is the one that operators read.
func (s *supervisor) logNotices(notices []string) {
	if len(notices) > 0 {
		s.logLine(noticePrefix + strings.Join(notices, "\n"+noticePrefix))
	}
}

// logLine adds to the instance's log, if it can.
func (s *supervisor) logLine(line string) {
	log, _, err := logfile.Append(s.snapshot().processLog())
	if err == nil {
		defer safedir.Close(log)
		_, err = fmt.Fprintln(log, line)
	}
	if err != nil {
		s.log.Warn("cannot write to its log", "line", s.snapshot().Secrets.Redact(line), "error", err)
	}
}
