package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"howdah.dev/howdah/test/rig"
	"howdah.dev/howdah/test/steps"
)

func TestMain(m *testing.M) { rig.Main(m) }

// browser is one tab. It clicks and types as a person does, and a script's error or a breach of the security policy fails its test.
type browser struct {
	*steps.Runner
	ctx    context.Context
	server string

	lock   sync.Mutex
	faults []string
}

func newBrowser(runner *steps.Runner, server, language string) *browser {
	t := runner.T
	program, err := exec.LookPath("chromium")
	runner.Must(err)
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WindowSize(desktopWidth, desktopHeight), chromedp.Flag("accept-lang", language),
		chromedp.StartTimeout(steps.Patience), chromedp.WSURLReadTimeout(steps.Patience),
		// Nothing but the server under test is to be reached.
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.*"))...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := &browser{Runner: runner, ctx: ctx, server: server}
	t.Cleanup(func() {
		closeTab()
		release()
		b.lock.Lock()
		defer b.lock.Unlock()
		if len(b.faults) > 0 {
			t.Errorf("the browser complained:\n%s", strings.Join(b.faults, "\n"))
		}
	})
	b.Must(chromedp.Listen(ctx, func(event any) {
		b.lock.Lock()
		defer b.lock.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			b.faults = append(b.faults, fmt.Sprintf("%+v", event.ExceptionDetails.Exception))
		case *log.EventEntryAdded:
			if event.Entry.Level == "error" && event.Entry.Source != "network" {
				b.faults = append(b.faults, event.Entry.Text)
			}
		}
	}))
	b.do(chromedp.EmulateViewport(desktopWidth, desktopHeight))
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, steps.Patience)
	defer cancel()
	b.Must(chromedp.Do(ctx, actions...))
}

func (b *browser) open(path string) {
	b.T.Helper()
	b.do(chromedp.Navigate(b.server + strings.TrimPrefix(path, b.server)))
}

// eval calls a function with arguments, once the page and its scripts have loaded.
func eval[T any](b *browser, function string, args ...any) (T, error) {
	given, _ := json.Marshal(append([]any{}, args...))
	return chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(`if (document.readyState !== "complete") throw "it is loading"; (%s)(...%s)`, function, given)))
}

func ask[T any](b *browser, function string, args ...any) (answer T) {
	b.T.Helper()
	b.Await(fmt.Sprint("the page to answer about ", args), func() (err error) {
		answer, err = eval[T](b, function, args...)
		return err
	})
	return answer
}

func (b *browser) here() string { return ask[string](b, `() => location.pathname + location.search`) }

func (b *browser) shows(texts ...string) {
	b.T.Helper()
	b.Await(fmt.Sprintf("the page to show %q", texts), func() error {
		shown, err := eval[string](b, `() => document.body.innerText`)
		for _, text := range texts {
			if err == nil && !strings.Contains(shown, text) {
				err = errors.New("it shows:\n" + shown)
			}
		}
		return err
	})
}

func (b *browser) count(selector string) int {
	return ask[int](b, `(selector) => document.querySelectorAll(selector).length`, selector)
}

// middleOf finds the first element of a selector that has this text, if any is given, and brings it into view.
func (b *browser) middleOf(selector, text string) (x, y float64) {
	b.T.Helper()
	point := ask[[2]float64](b, `(selector, text) => {
  const found = [...document.querySelectorAll(selector)].find((one) => one.checkVisibility() && (!text || one.innerText.trim() === text));
  if (!found) throw "it is not among: " + document.body.innerText;
  found.scrollIntoView({block: "nearest"});
  const box = found.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}`, selector, text)
	return point[0], point[1]
}

func (b *browser) click(selector string) {
	b.T.Helper()
	b.do(chromedp.MouseClickXY(b.middleOf(selector, "")))
}

// leave does something that leads to another page, or to the same one anew, and waits for that.
func (b *browser) leave(by func()) {
	b.T.Helper()
	ask[bool](b, `() => window.left = true`)
	by()
	ask[bool](b, `() => { if (window.left) throw "it still shows: " + document.body.innerText; return true }`)
}

// press follows the button or link with these words.
func (b *browser) press(words string) {
	b.T.Helper()
	x, y := b.middleOf("main button, main a, footer button", words)
	b.leave(func() { b.do(chromedp.MouseClickXY(x, y)) })
}

func field(name string) string { return fmt.Sprintf("[name=%q]:not([type=hidden])", name) }

func (b *browser) fill(name, text string) {
	b.T.Helper()
	ask[bool](b, `(selector, text) => {
  const field = document.querySelector(selector);
  field.focus();
  field.select();
  return document.execCommand(text ? "insertText" : "delete", false, text) || field.value === text;
}`, field(name), text)
}

func (b *browser) value(name string) string {
	return ask[string](b, `(selector) => document.querySelector(selector).value`, field(name))
}

func (b *browser) drag(host, rack string) {
	b.T.Helper()
	fromX, fromY := b.middleOf(fmt.Sprintf("[data-host=%q]", host), "")
	toX, toY := b.middleOf(fmt.Sprintf("[data-rack=%q]", rack), "")
	b.leave(func() {
		b.do(chromedp.MouseEvent("mousePressed", fromX, fromY, chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent("mouseMoved", (fromX+toX)/2, (fromY+toY)/2, chromedp.ButtonLeft), chromedp.MouseEvent("mouseMoved", toX, toY, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseReleased", toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	})
}

// succeeds follows the operation whose page is open to its end, without a reload.
func (b *browser) succeeds() {
	b.T.Helper()
	ended := ask[[2]string](b, `() => {
  const main = document.querySelector("main");
  if (!location.pathname.startsWith("/operations/") || main.dataset.events) throw "it shows: " + main.innerText;
  return [main.querySelector("#head .badge").innerText, main.innerText];
}`)
	if ended[0] != "Succeeded" {
		b.T.Fatalf("the operation's page shows:\n%s", ended[1])
	}
}

func (b *browser) apply() {
	b.T.Helper()
	b.press("Apply")
	b.succeeds()
}
