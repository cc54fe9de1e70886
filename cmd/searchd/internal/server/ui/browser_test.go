package ui_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

var screenshots = flag.String("screenshots", "", "a folder to keep pictures of the page in")

// hangTimeout only turns a hang into a failure.
const hangTimeout = 2 * time.Minute

// chromium starts a browser that can reach loopback alone.
func chromium(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.NoSandbox, // It does not start as root otherwise.
		chromedp.DisableGPU, chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, quit := chromedp.NewContext(ctx)
	t.Cleanup(quit)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// A tab fails its test at any step that fails, and if the page throws or breaks
// its policy.
type tab struct {
	t   *testing.T
	ctx context.Context
	// breaksPolicy excuses the console of a test that does so on purpose.
	breaksPolicy atomic.Bool
}

func newTab(browser context.Context, t *testing.T) *tab {
	ctx, shut := chromedp.NewContext(browser)
	p := &tab{t: t, ctx: ctx}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			// Chromium also logs each request that is refused.
			excused := p.breaksPolicy.Load() || strings.HasPrefix(m.Text, "Failed to load resource")
			if err == nil && !excused && (m.Type == chromedp.ConsoleError || m.Type == chromedp.ConsoleException) {
				t.Errorf("the console says: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { shut(); <-done })
	p.do(chromedp.EmulateViewport(1200, 800), command(func(ctx context.Context) (any, error) {
		return chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	}))
	return p
}

func command(call func(context.Context) (any, error)) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := call(ctx)
		return err
	})
}

func run[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, 2*hangTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

func js(value any) string {
	text, _ := json.Marshal(value) // Only strings come here.
	return string(text)
}

// await waits until a JavaScript expression is true.
func (p *tab) await(condition string) {
	p.t.Helper()
	if _, err := chromedp.Run(p.ctx, chromedp.Poll[bool]("!!("+condition+")", chromedp.WithPollingInterval(10*time.Millisecond), chromedp.WithPollingTimeout(hangTimeout))); err != nil {
		p.t.Fatalf("waiting for %s: %v\n%s", condition, err, run(p, chromedp.Evaluate[string](`location.hash + "\n" + document.body.innerText`)))
	}
}

func withText(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s))", js(selector), js(text))
}

// see waits for a visible element that holds some text.
func (p *tab) see(selector, text string) {
	p.t.Helper()
	p.await(withText(selector, text))
}

// seeAll waits until the elements are exactly those with these texts.
func (p *tab) seeAll(selector string, texts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf("JSON.stringify([...document.querySelectorAll(%s)].map(e => e.textContent)) == JSON.stringify(%s ?? [])", js(selector), js(texts)))
}

func (p *tab) focused(selector string) {
	p.t.Helper()
	p.await("document.activeElement.matches(" + js(selector) + ")")
}

// middle scrolls to an element, and returns its place on the screen.
func (p *tab) middle(selector, text string) (x, y float64) {
	p.t.Helper()
	p.await(`(e => {
		e?.scrollIntoView({block: "center"});
		const box = e?.getClientRects()[0];
		return window.middle = box && [box.x + box.width / 2, box.y + box.height / 2];
	})(` + withText(selector, text) + ")")
	place := run(p, chromedp.Evaluate[[]float64]("window.middle"))
	return place[0], place[1]
}

// click clicks an element with the mouse. An answer that arrives meanwhile may move or replace
// the element, so a click that lands elsewhere is kept from the page, and aimed again.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	for range 10 {
		x, y := p.middle(selector, text)
		p.await(`(window.aim?.abort(), window.aim = new AbortController(), addEventListener("click", event => {
			if (` + withText(selector, text) + `?.contains(event.target)) return window.aim.abort();
			event.preventDefault();
			event.stopImmediatePropagation();
		}, {capture: true, signal: window.aim.signal}), true)`)
		p.do(chromedp.MouseClickXY(x, y))
		if run(p, chromedp.Evaluate[bool]("window.aim?.signal.aborted ?? true")) {
			return
		}
	}
	p.t.Fatalf("no click reaches %s with %q", selector, text)
}

func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until the focus is on an element.
func (p *tab) tabTo(selector, text string) {
	p.t.Helper()
	p.see(selector, text)
	for range 60 {
		if run(p, chromedp.Evaluate[bool]("document.activeElement === "+withText(selector, text))) {
			return
		}
		p.press(kb.Tab)
	}
	p.t.Fatalf("Tab does not reach %s with %q", selector, text)
}

func (p *tab) choose(menu, value string) {
	p.t.Helper()
	selector := "select[name=" + menu + "]"
	p.see(selector, "")
	p.await(fmt.Sprintf("(e => (e.value = %s, e.dispatchEvent(new Event('change'))))(document.querySelector(%s))", js(value), js(selector)))
}

// drop drags files or folders from the disk onto an element.
func (p *tab) drop(selector string, paths ...string) {
	p.t.Helper()
	x, y := p.middle(selector, "")
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
		p.do(command(func(ctx context.Context) (any, error) {
			return chromedp.Call(ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: x, Y: y, Data: data})
		}))
	}
}

func (p *tab) prefer(scheme string) {
	p.t.Helper()
	p.do(command(func(ctx context.Context) (any, error) {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		return chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	}))
}

// visit goes to an address within the page.
func (p *tab) visit(fragment string) {
	p.t.Helper()
	run(p, chromedp.Evaluate[string]("location.hash = "+js(fragment)))
}

// inspect checks what must hold of every view, and keeps its picture if asked to.
func (p *tab) inspect(name string) {
	p.t.Helper()
	faults := run(p, chromedp.Evaluate[map[string]bool](`({
		"markup became elements": !!document.querySelector("main :is(img, script, b)"),
		"it scrolls sideways": document.documentElement.scrollWidth > document.documentElement.clientWidth,
		"it shows a stray value": /undefined|NaN|\[object/.test(document.body.innerText),
		"a control has no name": [...document.querySelectorAll("a, button, input, select, textarea")]
			.some(e => e.checkVisibility() && !(e.ariaLabel || e.labels?.length || e.matches("a, button") && e.textContent)),
		"it loaded from elsewhere": performance.getEntriesByType("resource").some(e => !e.name.startsWith(location.origin)),
	})`))
	for fault, found := range faults {
		if found {
			p.t.Errorf("%s: %s", name, fault)
		}
	}
	if *screenshots != "" {
		check.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), run(p, chromedp.CaptureScreenshot()), 0o644))
	}
}
