//go:build peers

package web

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
)

var shots = flag.String("shots", "", "a folder for screenshots of the pages that the browser tests visit")

// browser is a tab of headless Chromium. An error on its console fails the test.
type browser struct {
	testing.TB
	ctx context.Context
}

// openBrowser tolerates the console errors that hold one of the expected texts.
func openBrowser(t testing.TB, expected ...string) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	check(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, name := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic", "no-first-run"} {
		options = append(options, chromedp.Flag(name, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var watcher sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		watcher.Wait()
	})
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	messages := chromedp.Console(ctx)
	watcher.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if !slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(message.Text, text) }) {
				t.Errorf("on the browser's console: %+v", message)
			}
		}
	})
	return &browser{t, ctx}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	check(b, err)
	return result
}

// until waits for a JavaScript expression to hold. In it, $ is document.querySelector.
func (b *browser) until(format string, arguments ...any) {
	b.Helper()
	condition := fmt.Sprintf(format, arguments...)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(30 * time.Millisecond) {
		if run(b, chromedp.Evaluate[bool]("($ => Boolean("+condition+"))(s => document.querySelector(s))")) {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("still waiting for %s on:\n%.2000s", condition, b.text("body"))
		}
	}
}

func (b *browser) see(selector, text string) {
	b.Helper()
	b.until("$(%q)?.innerText.includes(%q)", selector, text)
}

func (b *browser) text(selector string) string {
	b.Helper()
	return run(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
}

// press waits until a control can be reached, and clicks it in the same step, so that no redrawing can come between.
// Each click has the count that a browser gives it: 2 for the second of a double click.
func (b *browser) press(selector, counts string) {
	b.Helper()
	b.until(`(control => {
		if (!control?.checkVisibility() || control.disabled) return false;
		control.scrollIntoView({block: 'nearest'});
		const box = control.getClientRects()[0];
		if (!control.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		return %s.map(detail => control.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true, detail})));
	})($(%q))`, counts, selector)
}

func (b *browser) click(selector string) {
	b.Helper()
	b.press(selector, "[1]")
}

// doubleClick also adds a third click without a count, as a key gives.
func (b *browser) doubleClick(selector string) {
	b.Helper()
	b.press(selector, "[1, 2, 0]")
}

// resize returns once the charts have followed.
func (b *browser) resize(width, height int64) {
	b.Helper()
	run(b, chromedp.EmulateViewport(width, height))
	b.until("innerWidth == %d && [...document.querySelectorAll('.uplot')].every(plot => plot.offsetWidth == plot.parentNode.clientWidth)", width)
}

// fitsAPhone checks that the page leaves most of a phone's screen to its content, and that nothing spills out of it.
func (b *browser) fitsAPhone(name string) {
	b.Helper()
	b.resize(390, 780)
	b.until(`$('main').offsetTop < innerHeight / 3 &&
		[document.documentElement, ...document.querySelectorAll('.card, .scrolls')].every(box => box.scrollWidth <= box.clientWidth + 1)`)
	b.shoot("phone-"+name, 390, 780)
	b.resize(1280, 800)
}

// enter gives a control a value, as typing or choosing does.
func (b *browser) enter(selector, value string) {
	b.Helper()
	b.until("$(%q) && Object.assign($(%[1]q), {value: %q}).dispatchEvent(new Event('input', {bubbles: true}))", selector, value)
}

// visit opens a page, and waits for a text on it.
func (b *browser) visit(page, text string) {
	b.Helper()
	b.until("location.hash = %q", "#/"+page)
	b.see("main", text)
}

func (b *browser) shoot(name string, width, height int64) {
	b.Helper()
	if *shots == "" {
		return
	}
	b.resize(width, height)
	time.Sleep(400 * time.Millisecond) // for the slower panels
	check(b, os.WriteFile(filepath.Join(*shots, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o644))
}

func (b *browser) print(name string) {
	b.Helper()
	if *shots != "" {
		check(b, os.WriteFile(filepath.Join(*shots, name+".pdf"), run(b, chromedp.PrintToPDF(chromedp.PDFPreferCSSPageSize())), 0o644))
	}
}

// cpuSeconds is the CPU time that each of the browser's processes has used.
func (b *browser) cpuSeconds() map[int64]float64 {
	b.Helper()
	info, err := chromedp.CallBrowser(b.ctx, systeminfo.GetProcessInfo, cdp.Empty{})
	check(b, err)
	seconds := map[int64]float64{}
	for _, process := range info.ProcessInfo {
		seconds[process.ID] = process.CPUTime
	}
	return seconds
}
