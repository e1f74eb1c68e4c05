package console

import (
	"context"
	"errors"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/inprocess"
)

// largestForm has room for the largest cluster file, which grows when a browser encodes it.
const largestForm = 32 << 20

// largestOpenForm is for whoever has not logged in.
const largestOpenForm = 64 << 10

// visit is one request of a browser.
type visit struct {
	*console
	words
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	api *client.Client
	// secret is the login in the cookie, and login describes it once it is checked.
	secret string
	login  client.Token
	// parts is the rest of an upload.
	parts *multipart.Reader
	// problem is why the API has refused what was posted.
	problem *client.Error
}

func (c *console) newVisit(w http.ResponseWriter, r *http.Request) (v *visit, err error) {
	v = &visit{console: c, w: w, r: r, ctx: r.Context()}
	v.words, v.secret = wordsFor(v.cookie(cookieLanguage), r.Header.Get("Accept-Language")), v.cookie(cookieLogin)
	if v.api, err = inprocess.Client(c.API, r.RemoteAddr, v.secret); err != nil {
		return v, err
	}
	if v.parts, err = r.MultipartReader(); err != nil {
		r.Body = http.MaxBytesReader(w, r.Body, largestForm)
		r.MultipartForm = nil
	}
	return v, nil
}

// readForm comes after the check of a login, where a page needs one, so that no stranger has a large form read.
func (v *visit) readForm() error {
	if v.login.User == "" && v.parts == nil {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, largestOpenForm)
	}
	err := v.r.ParseForm()
	if tooLarge, found := errors.AsType[*http.MaxBytesError](err); found {
		return &client.Error{Status: http.StatusRequestEntityTooLarge, Message: v.t("The form is larger than the limit of %s.", byteSize(tooLarge.Limit))}
	} else if err != nil {
		return v.refuse(v.t("The form cannot be read: %v", err))
	}
	return nil
}

// field returns a value of the form or the query, without the space around it.
func (v *visit) field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }
func (v *visit) ticked(name string) bool  { return v.field(name) != "" }
func (v *visit) posted() bool             { return v.r.Method == http.MethodPost }

func (v *visit) number(name string) int64 {
	number, _ := strconv.ParseInt(v.field(name), 10, 32) // what is no number counts as not given
	return max(number, 0)
}

func (v *visit) names(field string) []string { return splitNames(v.field(field)) }

// splitNames reads a list as people type it, with commas of either script or with spaces.
func splitNames(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、", r) })
}

// target is the cluster in the path, and the service if there is one.
func (v *visit) target() client.Target {
	return client.Target{Cluster: v.r.PathValue("cluster"), Service: v.r.PathValue("service")}
}

// once has a repeat of this very form return the first operation.
func (v *visit) once(what string) context.Context {
	if !v.ticked("key") {
		return v.ctx
	}
	return client.WithIdempotencyKey(v.ctx, "console "+v.field("key")+" "+url.QueryEscape(what))
}

// goTo sends the browser on, so that a reload posts nothing again.
func (v *visit) goTo(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// localPath returns a field that names one of the console's own pages, or else otherwise.
func (v *visit) localPath(field, otherwise string) string {
	path := v.field(field)
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return otherwise
	}
	return path
}

func (v *visit) download(name, contentType string, content []byte) error {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = v.w.Write(content) // the browser has gone if this fails
	return nil
}

func (v *visit) refuse(message string) error {
	return &client.Error{Status: http.StatusBadRequest, Code: client.CodeInvalid, Message: message}
}

// takeRefusal keeps an error that the visitor can do something about on the page that they came from.
func (v *visit) takeRefusal(err error) bool {
	if errors.Is(err, client.ErrNotText) {
		err = v.refuse(err.Error())
	}
	refusal, refused := errors.AsType[*client.Error](err)
	if !refused || refusal.Status == http.StatusUnauthorized {
		return false
	}
	v.problem = refusal
	return true
}

func (v *visit) fail(err error) {
	if v.ctx.Err() != nil {
		return
	}
	refusal, refused := errors.AsType[*client.Error](err)
	switch {
	case refused && refusal.Status == http.StatusUnauthorized:
		_ = v.goTo(withQuery("/login", "next", v.r.URL.RequestURI()))
		return
	case !refused:
		v.Log.Error("cannot answer the console", "path", v.r.URL.Path, "error", err)
		refusal = &client.Error{Status: http.StatusInternalServerError, Message: v.t("The server failed. Its log has the cause.")}
	}
	title := v.t("That did not work")
	if v.problem = refusal; refusal.Status == http.StatusNotFound {
		title = v.t("Not found")
	}
	if err := v.show("failure", page{Title: title}); err != nil {
		http.Error(v.w, refusal.Message, refusal.Status)
	}
}

func showNothing(v *visit) error {
	return &client.Error{Status: http.StatusNotFound, Message: v.t("There is no page at %s.", v.r.URL.Path)}
}
