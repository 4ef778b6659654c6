package server

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/rcabench/rcabench/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save a picture of each view, light and dark, in this folder")

// A browser is real Chromium, which can resolve no name. Any message in its
// console fails the test, but for the statuses that a test brings about.
type browser struct {
	testing.TB
	ctx context.Context
	url string
}

var provoked = regexp.MustCompile(`status of (400|401|502)`)

func openBrowser(c *client) *browser {
	testenv.Need(c, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox,
		// These spare the work of animating, and of a new frame or process for each page.
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("disable-features", "Translate,RenderDocument,BackForwardCache,SpareRendererForSitePerProcess,ProactivelySwapBrowsingInstance,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 15*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	c.Cleanup(func() {
		closeTab()
		quit()
		stop()
		listening.Wait()
	})
	b := &browser{c, ctx, c.url}
	b.do(chromedp.EmulateViewport(1366, 860))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if !provoked.MatchString(m.Text) {
				c.Errorf("the browser's console says: %v", m)
			}
		}
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx := b.ctx
	// The first context that is used owns the browser.
	if chromedp.FromContext(ctx).Browser != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Minute)
		defer cancel()
	}
	must(b, chromedp.Do(ctx, steps...))
}

func (b *browser) visit(path, shows string) {
	b.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.see(shows)
}

// until waits for the page to be at rest with a condition true.
func (b *browser) until(condition string) {
	b.Helper()
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(30*time.Millisecond + time.Since(start)/4) {
		// This fails while a page is being replaced.
		met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !document.body.classList.contains("busy") && Boolean(`+condition+`)`))
		if met {
			return
		}
	}
	shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + document.body.innerText"))
	b.Fatalf("never true: %s\n%.1000s", condition, shown)
}

func (b *browser) see(text string) {
	b.Helper()
	b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// press works a control by keyboard.
func (b *browser) press(selector, keys, shows string) {
	b.Helper()
	b.until(fmt.Sprintf("(document.querySelector(%q).focus(), document.activeElement.matches(%[1]q))", selector))
	b.do(chromedp.KeyEvent(keys))
	b.see(shows)
}

func (b *browser) choose(selector, value string) {
	b.Helper()
	b.until(fmt.Sprintf(`(s => (s.value = %[2]q, s.dispatchEvent(new Event("input", {bubbles: true})), s.dispatchEvent(new Event("change", {bubbles: true})), s.value === %[2]q))(document.querySelector(%[1]q))`, selector, value))
}

// step runs a subtest in the one tab, with nothing left of the last. Its server is at url.
func (b *browser) step(name, url string, f func(b *browser)) {
	b.TB.(*testing.T).Run(name, func(t *testing.T) {
		own := &browser{t, b.ctx, url}
		f(own)
		own.until("(sessionStorage.clear(), true)")
	})
}

// says spells a condition on what an element says.
func says(selector, part string) string {
	return fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, part)
}

func (b *browser) holds(selector, value string) {
	b.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q).value === %q", selector, value))
}

// inView waits until the top of an element is on the screen, with some of what follows.
func (b *browser) inView(selector string) {
	b.Helper()
	b.until(fmt.Sprintf("(r => r.top >= 0 && r.top + Math.min(r.height, 150) <= innerHeight + 1)(document.querySelector(%q).getBoundingClientRect())", selector))
}

// locate scrolls to the first element that matches and has this text, and returns its middle.
func (b *browser) locate(selector, text string) (x, y float64) {
	b.Helper()
	find := fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))", selector, text)
	b.until(find)
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](
		`(e => (e.scrollIntoView({block: "nearest"}), (r => [r.x + r.width / 2, r.y + r.height / 2])(e.getClientRects()[0])))(`+find+")"))
	must(b, err)
	return at[0], at[1]
}

func (b *browser) click(selector, text string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.locate(selector, text)))
}

// hold keeps the mouse's button down on an element while something happens.
func (b *browser) hold(selector string, during func()) {
	b.Helper()
	x, y := b.locate(selector, "")
	b.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	during()
	b.do(chromedp.MouseEvent(chromedp.MouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (b *browser) path() string {
	b.Helper()
	path, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.pathname"))
	must(b, err)
	return path
}

// pause lets enough time pass that the next press is not half of a double click.
func pause() { time.Sleep(500 * time.Millisecond) }

const enter = "\r"

func (b *browser) picture(name string) {
	b.Helper()
	b.until("document.documentElement.scrollWidth <= innerWidth")
	if *screenshots == "" {
		return
	}
	for _, scheme := range strings.Fields("dark light") {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		must(b, err)
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b, err)
		must(b, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), png, 0o666))
	}
}
