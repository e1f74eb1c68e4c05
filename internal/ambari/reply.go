package ambari

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"howdah.dev/howdah/internal/store"
)

const (
	// shortBody is a size that net/http reads to the end by itself.
	shortBody = 64 << 10
	// lingerTime is how long a refused client may go on sending.
	lingerTime = 30 * time.Second
)

func (a *api) reply(w http.ResponseWriter, r *http.Request, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	if plan, isPlan := body.(*store.Plan); isPlan {
		// A plan lists the whole inventory, so it is streamed.
		w.WriteHeader(status)
		if err := plan.WriteJSON(w); err != nil {
			a.abort(r, err)
		}
		return
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	if ready, isReady := body.(laidOut); isReady {
		content.Write(ready)
	} else if err := encoder.Encode(body); err != nil {
		a.abort(r, err)
	}
	w.Header().Set("Content-Length", strconv.Itoa(content.Len()))
	w.WriteHeader(status)
	_, _ = content.WriteTo(w) // the client has gone if this fails
}

// abort breaks the connection, so that half a reply cannot pass for a whole one.
func (a *api) abort(r *http.Request, err error) {
	if r.Context().Err() == nil {
		a.logFault(r, err)
	}
	panic(http.ErrAbortHandler)
}

// interrupt replies to a client that may still be sending. Many clients read nothing until
// they have sent everything, and closing on them would reset the connection and lose the
// reply. So the reply goes out at once, and then the rest of the body is thrown away.
func (a *api) interrupt(w http.ResponseWriter, r *http.Request, status int, body any) {
	if 0 <= r.ContentLength && r.ContentLength <= shortBody {
		a.reply(w, r, status, body)
		return
	}
	control := http.NewResponseController(w)
	duplex := control.EnableFullDuplex() == nil
	w.Header().Set("Connection", "close")
	a.reply(w, r, status, body)
	if duplex && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, r.Body) // a client that has read the reply hangs up
	}
}
