package limit

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"time"
)

const (
	// byteTime is what each byte of a body adds to the time that its sender has left: 1 KiB a second keeps it going.
	byteTime = time.Second / 1024
	// writePiece is how much of an answer a client must take within the patience.
	writePiece = 64 << 10
)

// Steady lets a body and an answer take any time, as long as they keep moving.
// The time that the handler spends on anything else does not count.
func Steady(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writer := &steadyWriter{ResponseWriter: w, control: http.NewResponseController(w), patience: patience}
		if r.ContentLength != 0 {
			// The server itself waits for a body that the handler leaves unread.
			_ = writer.control.SetReadDeadline(time.Now().Add(patience))
			writer.body = &steadyBody{ReadCloser: r.Body, control: writer.control, patience: patience, left: patience}
			r = r.WithContext(r.Context()) // the server goes by the type of its own request's body
			r.Body = writer.body
		}
		defer writer.extend() // for what is still buffered
		next.ServeHTTP(writer, r)
	})
}

// Setting a deadline fails only on a broken connection, which the read or write then reports.

type steadyBody struct {
	io.ReadCloser
	control        *http.ResponseController
	patience, left time.Duration
	// until is a deadline of the handler's own.
	until time.Time
	ended bool
}

func (b *steadyBody) Read(p []byte) (int, error) {
	// After the body the server watches the connection, and a deadline would end the request's context.
	if b.ended {
		return 0, io.EOF
	}
	began := time.Now()
	deadline := began.Add(b.left)
	if !b.until.IsZero() && b.until.Before(deadline) {
		deadline = b.until
	}
	_ = b.control.SetReadDeadline(deadline)
	n, err := b.ReadCloser.Read(p)
	b.left, b.ended = min(b.left-time.Since(began)+time.Duration(n)*byteTime, b.patience), errors.Is(err, io.EOF)
	return n, err
}

type steadyWriter struct {
	http.ResponseWriter
	control  *http.ResponseController
	patience time.Duration
	body     *steadyBody
}

func (w *steadyWriter) extend() { _ = w.control.SetWriteDeadline(time.Now().Add(w.patience)) }

func (w *steadyWriter) Write(p []byte) (written int, _ error) {
	for piece := range slices.Chunk(p, writePiece) {
		w.extend()
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// FlushError, SetReadDeadline and Unwrap are for http.ResponseController.
func (w *steadyWriter) FlushError() error {
	w.extend()
	return w.control.Flush()
}

func (w *steadyWriter) SetReadDeadline(until time.Time) error {
	if w.body != nil {
		w.body.until = until
	}
	return nil
}

func (w *steadyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
