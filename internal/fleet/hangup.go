package fleet

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"syscall"

	"howdah.dev/howdah/internal/turnstile"
)

// routineEnds are how a connection ends that nobody need hear of. An agent with several
// addresses may try them all, and hangs up on those that answer later than the first.
var routineEnds = []error{io.EOF, syscall.ECONNRESET, syscall.EPIPE, context.Canceled, turnstile.ErrFull}

func severityOf(failure error) slog.Level {
	for _, end := range routineEnds {
		if errors.Is(failure, end) {
			return slog.LevelDebug
		}
	}
	return slog.LevelWarn
}

// httpLog takes the complaints of net/http, which gives their causes only as text.
type httpLog struct{ log *slog.Logger }

func (l httpLog) Write(line []byte) (int, error) {
	text, level := strings.TrimSpace(string(line)), slog.LevelWarn
	for _, end := range routineEnds {
		if strings.HasSuffix(text, ": "+end.Error()) {
			level = slog.LevelDebug
		}
	}
	l.log.Log(context.Background(), level, text)
	return len(line), nil
}
