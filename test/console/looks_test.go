package console

import (
	"flag"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
)

const (
	desktopWidth, desktopHeight = 1280, 800
	phoneWidth, phoneHeight     = 375, 700
)

var shots = flag.String("shots", "", "save a screenshot of each page here: light, dark, and at a phone's width")

// flaws lists what would keep someone from using the page.
const flaws = `() => {
  const found = [], all = (selector) => [...document.querySelectorAll(selector)];
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) found.push("it is wider than the window");
  for (const one of all("input:not([type=hidden]), select, textarea, progress")) if (!one.labels.length && !one.ariaLabel) found.push("no label: " + one.outerHTML);
  for (const one of all("a, button:not([aria-hidden])")) if (!one.textContent.trim() && !one.title) found.push("no name: " + one.outerHTML);
  const ids = all("[id]").map((one) => one.id);
  if (new Set(ids).size < ids.length) found.push("an ID is used twice");
  if (/%!|ZgotmplZ|<nil>|<no value>/.test(document.body.innerHTML + document.body.innerText)) found.push("a template has gone wrong");
  if (all("main img, main script, main marquee").length) found.push("a user's text has become markup");
  return found;
}`

// inspect checks the open page at both widths.
func (b *browser) inspect(name string) {
	b.T.Helper()
	for _, look := range []struct {
		name, theme   string
		width, height int64
	}{{"phone", "light", phoneWidth, phoneHeight}, {"dark", "dark", desktopWidth, desktopHeight}, {"light", "light", desktopWidth, desktopHeight}} {
		if look.name == "dark" && *shots == "" {
			continue
		}
		b.do(chromedp.EmulateViewport(look.width, look.height))
		b.Equal("the flaws of "+name+" on a "+look.name+" screen", ask[[]string](b, flaws), []string{})
		if *shots != "" {
			ask[string](b, `(theme) => document.documentElement.dataset.theme = theme`, look.theme)
			// What is fixed to the window would otherwise lie across the middle of the picture.
			b.do(chromedp.EmulateViewport(look.width, ask[int64](b, `() => document.documentElement.scrollHeight`)))
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.Must(err)
			b.do(chromedp.EmulateViewport(look.width, look.height))
			b.Must(os.MkdirAll(*shots, 0o755))
			b.Must(os.WriteFile(filepath.Join(*shots, name+"."+look.name+".png"), picture, 0o644))
		}
	}
}

func (b *browser) visit(path, name string, texts ...string) {
	b.T.Helper()
	b.open(path)
	b.shows(texts...)
	b.Equal("the problems on "+path, b.count("#problem"), 0)
	b.inspect(name)
}
