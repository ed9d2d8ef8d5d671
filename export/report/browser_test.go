package report_test

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/runner"
)

// The tests share one build of attdecode and one browser.
var (
	scratch     string
	stopBrowser = func() {}

	buildCommand = sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, "attdecode.exe")
		if out, err := exec.Command("go", "build", "-o", path, "github.com/attkit/attkit/cmd/attdecode").CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		return path, nil
	})
	startBrowser = sync.OnceValues(func() (context.Context, error) {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium()), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1366, 900))
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		browser, stop := chromedp.NewContext(allocator)
		stopBrowser = func() { stop(); stopAllocator() }
		return browser, chromedp.Do(browser)
	})
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "attkit-report-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer func() { stopBrowser() }()
	m.Run()
}

func chromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// attdecode runs the command and returns its output, its messages and its exit status.
func attdecode(t *testing.T, args ...string) (stdout []byte, stderr string, status int) {
	t.Helper()
	path, err := buildCommand()
	require.NoError(t, err)
	var messages bytes.Buffer
	command := runner.Command(t.Context(), path, args...)
	command.Stderr = &messages
	stdout, err = command.Output()
	require.NotNil(t, command.ProcessState, err)
	return stdout, messages.String(), command.ProcessState.ExitCode()
}

// result runs a command that must give a result, if perhaps of a damaged trace.
func result(t *testing.T, args ...string) []byte {
	t.Helper()
	stdout, stderr, status := attdecode(t, args...)
	require.Contains(t, []int{0, 3}, status, stderr)
	return stdout
}

func jsonOf[T any](t *testing.T, args ...string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(result(t, append(args, "--json")...), &value))
	return value
}

// A tab shows a report. The test fails if the page logs anything or asks for any other resource.
type tab struct {
	*testing.T
	ctx context.Context
	url string
	// expected, unless empty, is a part of a complaint that does not count.
	expected string
}

func newTab(t *testing.T) *tab {
	t.Helper()
	corpus.SkipIfShort(t)
	if chromium() == "" {
		t.Skip("chromium is not installed")
	}
	browser, err := startBrowser()
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	var mu sync.Mutex
	var complaints []string
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if address := e.Request.URL; address != "data:," && (e.Type != network.ResourceTypeDocument || !strings.HasPrefix(address, "file:")) {
				complaints = append(complaints, "request for "+address)
			}
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown, *log.EventEntryAdded:
			text, _ := json.Marshal(e)
			complaints = append(complaints, string(text))
		}
	}))
	b := &tab{T: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		cancel()
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, slices.DeleteFunc(complaints, func(c string) bool { return b.expected != "" && strings.Contains(c, b.expected) }))
	})
	return b
}

// writePage runs attdecode report and returns the URL of its page.
func writePage(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	result(t, append([]string{"report", "-o", path}, args...)...)
	return fileURL(path)
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// open runs attdecode report and shows its page.
func (b *tab) open(args ...string) *tab {
	b.Helper()
	b.url = writePage(b.T, args...)
	b.do(chromedp.Navigate(b.url))
	return b
}

// atBothSizes runs a test on a report in a small window and in a large one.
func atBothSizes(t *testing.T, args []string, test func(b *tab)) {
	page := writePage(t, args...)
	for _, size := range [][2]int64{{1100, 700}, {1440, 900}} {
		t.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(t *testing.T) {
			b := newTab(t)
			b.url = page
			b.do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Navigate(page))
			test(b)
		})
	}
}

// do acts, and waits until the page has caught up.
func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, actions...))
	evaluate[bool](b, `new Promise((done) => {
		const check = () => document.querySelector("main")?.ariaBusy === "false" ? requestAnimationFrame(() => done(true)) : setTimeout(check, 5);
		check();
	})`)
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	require.NoError(b, err, format)
	return value
}

// visit follows a link to a selection.
func (b *tab) visit(format string, args ...any) {
	b.Helper()
	evaluate[bool](b, `new Promise((done) => {
		addEventListener("hashchange", () => done(true), { once: true });
		history.replaceState(null, "", "#elsewhere");
		location.hash = %q;
	})`, fmt.Sprintf(format, args...))
	b.do()
}

// selection returns the URL's fragment, once the page has had time to save it.
func (b *tab) selection() url.Values {
	b.Helper()
	values, err := url.ParseQuery(evaluate[string](b, `new Promise((done) => setTimeout(() => done(location.hash.slice(1)), 200))`))
	require.NoError(b, err)
	return values
}

// press types as a keyboard does, where a key that the page takes types nothing. The
// driver's own way sends the character regardless.
func (b *tab) press(keys string) {
	b.Helper()
	for _, key := range keys {
		b.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
			events := kb.Encode(key)
			down, up := *events[0], *events[len(events)-1]
			down.Text = events[1].Text
			if _, err := cdp.Call(ctx, target, input.DispatchKeyEvent, down); err != nil {
				return err
			}
			_, err := cdp.Call(ctx, target, input.DispatchKeyEvent, up)
			return err
		}))
	}
}

// point returns the window's coordinates of a place in an element, which it scrolls into view.
func (b *tab) point(selector string, across, pixelsDown float64) (x, y float64) {
	b.Helper()
	box := evaluate[[3]float64](b, `((e) => {
		if (!e.matches("canvas")) e.scrollIntoView({ block: "nearest" });
		const box = e.getBoundingClientRect();
		return [box.left, box.top, box.width];
	})(document.querySelector(%q))`, selector)
	return box[0] + across*box[2], box[1] + pixelsDown
}

func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.point(selector, 0.5, 8)))
}

func (b *tab) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector)
}

// text returns the text of the one element that matches.
func (b *tab) text(selector string) string {
	b.Helper()
	texts := b.texts(selector)
	require.Len(b, texts, 1, selector)
	return texts[0]
}

// table returns the cells of the rows that match.
func (b *tab) table(rows string) [][]string {
	b.Helper()
	return evaluate[[][]string](b, `[...document.querySelectorAll(%q)].map((row) => [...row.children].map((e) => e.textContent))`, rows)
}

// back presses the browser's Back button, which must not leave the page.
func (b *tab) back() {
	b.Helper()
	b.selection()
	evaluate[bool](b, `new Promise((done) => { addEventListener("popstate", () => done(true), { once: true }); history.back(); })`)
	b.do()
}

func (b *tab) reload() {
	b.Helper()
	b.selection()
	b.do(chromedp.Reload())
}

// pick chooses an entry of a drop-down list as the keyboard does, so that the list keeps the focus.
func (b *tab) pick(list string, entry int) {
	b.Helper()
	evaluate[bool](b, `((list) => {
		dispatchEvent(new KeyboardEvent("keydown"));
		list.focus();
		list.selectedIndex = %d;
		return list.dispatchEvent(new Event("change"));
	})(document.querySelector(%q))`, entry, fmt.Sprintf("select[name=%q]", list))
	b.do()
}

// picked returns the text of a drop-down list's entry.
func (b *tab) picked(list string) string {
	b.Helper()
	return b.text(fmt.Sprintf("select[name=%q] option:checked", list))
}

// sees reports whether an element's first line is in the window with nothing over it.
func (b *tab) sees(selector string) bool {
	b.Helper()
	return evaluate[bool](b, `((e) => {
		const box = e?.getBoundingClientRect();
		return e !== null && e.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 8));
	})(document.querySelector(%q))`, selector)
}

func (b *tab) scrollTop(selector string) float64 {
	b.Helper()
	return evaluate[float64](b, `document.querySelector(%q).scrollTop`, selector)
}
