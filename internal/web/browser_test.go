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
			b.Fatalf("still waiting for %s on:\n%s", condition, run(b, chromedp.Evaluate[string]("document.body.innerText")))
		}
	}
}

func (b *browser) see(selector, text string) {
	b.Helper()
	b.until("$(%q)?.innerText.includes(%q)", selector, text)
}

func (b *browser) click(selector string) {
	b.Helper()
	b.until("$(%q)?.checkVisibility() && !$(%[1]q).disabled", selector)
	run(b, chromedp.Click(chromedp.CSS(selector)))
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
	run(b, chromedp.EmulateViewport(width, height))
	time.Sleep(400 * time.Millisecond) // for the charts to follow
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
