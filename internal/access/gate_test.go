package access

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db/dbtest"
)

// door is a gate with its real limits. Its tests run on the clock of synctest.
type door struct {
	*Gate
	t *testing.T
}

func newDoor(t *testing.T) door {
	database := dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db"))
	users, err := auth.New(t.Context(), database)
	check(t, err)
	return door{New(Config{DB: database, Auth: users, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}), t}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d door) tokenOfNew(user string) string {
	_, err := d.config.Auth.AddUser(d.t.Context(), user, "correct horse", auth.Roles{auth.Viewer})
	check(d.t, err)
	return d.tokenOf(user)
}

func (d door) tokenOf(user string) string {
	secret, _, err := d.config.Auth.CreateToken(d.t.Context(), auth.Token{Kind: auth.KindAPI, User: user}, 0)
	check(d.t, err)
	return secret
}

// ask sums up the answer to a request, which runs work once it is admitted.
func (d door) ask(route, from, token string, work func()) string {
	r, w := httptest.NewRequestWithContext(d.t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
	r.RemoteAddr = from
	r.Header.Set("Authorization", "Bearer "+token)
	d.Watch(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := d.Admit(r, Route{Name: route}); err != nil {
			http.Error(w, err.Error(), Status(r.Context(), err))
		} else if work != nil {
			work()
		}
	})).ServeHTTP(w, r)
	return fmt.Sprintf("%d [%s] %s", w.Code, w.Header().Get("Retry-After"), w.Body)
}

func (d door) want(answer, route, from, token string) {
	d.t.Helper()
	if got := d.ask(route, from, token, nil); !strings.HasPrefix(got, answer) {
		d.t.Fatalf("got %q, want %q", got, answer)
	}
}

const someAddress = "192.0.2.1:1"

func TestATokensRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t)
		secret := d.tokenOfNew("vera")
		token, err := d.config.Auth.Authenticate(t.Context(), secret)
		check(t, err)
		for _, allowed := range []int{20_000, 10_000} {
			for range allowed - 1 { // without the database, which would take seconds
				var v visit
				check(t, d.count(&v, token))
				v.leave()
			}
			d.want("200", "list-hosts", someAddress, secret)
			d.want("429 [1] a token may send 10000 requests a second", "list-hosts", someAddress, secret)
			d.want("200", "list-hosts", someAddress, d.tokenOf("vera"))
			time.Sleep(time.Second)
		}
	})
}

func TestAUsersRequestsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, finish := newDoor(t), make(chan struct{})
		defer close(finish)
		first, second := d.tokenOfNew("vera"), d.tokenOf("vera")
		begin := func() {
			go d.ask("list-hosts", someAddress, first, func() { <-finish })
			synctest.Wait()
		}
		for range 1999 {
			begin()
		}
		d.want("200", "list-hosts", someAddress, second)
		begin()
		d.want("429 [1] a user can have 2000 requests under way", "list-hosts", someAddress, second)
		d.want("200", "list-hosts", someAddress, d.tokenOfNew("olga"))

		finish <- struct{}{}
		synctest.Wait()
		d.want("200", "list-hosts", someAddress, second)
	})
}

func TestAnAddressesRequestsWithoutAValidToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t)
		valid := d.tokenOfNew("vera")
		for _, c := range []struct{ from, same, other string }{
			{"192.0.2.1:1", "[::ffff:192.0.2.1]:2", "192.0.2.2:1"},
			{"[2001:db8::1]:1", "[2001:db8::ffff:0:0:1]:1", "[2001:db8:0:1::1]:1"},
		} {
			for _, allowed := range []int{1000, 10} {
				for range allowed / 2 {
					d.want("200", "login", c.from, "")
					d.want("401", "list-hosts", c.same, "wrong")
				}
				for _, route := range []string{"login", "list-hosts"} {
					d.want("429 [1] too many requests without a valid token", route, c.from, "wrong")
				}
				d.want("200", "list-hosts", c.from, valid)
				d.want("200", "login", c.other, "")
				time.Sleep(time.Second)
			}
		}
	})
}
