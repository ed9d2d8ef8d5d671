package report_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/corpus"
)

// A firefox is driven through Marionette, its own protocol: JSON messages, each after its length and a colon.
type firefox struct {
	*testing.T
	*bufio.Reader
	conn net.Conn
}

// firefoxSettings has it choose a free port, and keeps it off the network.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
`

func startFirefox(t *testing.T) *firefox {
	corpus.SkipIfShort(t)
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		t.Skip("firefox-esr is not installed")
	}
	// Its helper processes may still write there when the test ends.
	profile, err := os.MkdirTemp(scratch, "firefox")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o666))
	command := exec.CommandContext(t.Context(), path, "--headless", "--marionette", "--no-remote", "--profile", profile)
	command.Env = append(os.Environ(), "HOME="+profile)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // it is killed

	var port []byte
	require.Eventually(t, func() bool {
		port, _ = os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		return len(port) > 0
	}, 3*time.Minute, 50*time.Millisecond)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(5*time.Minute)))
	f := &firefox{t, bufio.NewReader(conn), conn}
	f.receive(new(object))
	f.call("NewSession", object{})
	return f
}

func (f *firefox) receive(message any) {
	var length int64
	_, err := fmt.Fscanf(f, "%d:", &length)
	require.NoError(f, err)
	require.NoError(f, json.NewDecoder(io.LimitReader(f, length)).Decode(message))
}

func (f *firefox) call(name string, parameters object) any {
	f.Helper()
	message, err := json.Marshal([]any{0, 1, "WebDriver:" + name, parameters})
	require.NoError(f, err)
	_, err = fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	require.NoError(f, err)
	var failure, result object
	f.receive(&[]any{new(int), new(int), &failure, &result})
	require.Nil(f, failure, name)
	return result["value"]
}

// evaluate waits until the page has caught up.
func (f *firefox) evaluate(expression string) any {
	f.Helper()
	return f.call("ExecuteAsyncScript", object{"script": `const [done] = arguments;
		const check = () => document.querySelector("main")?.ariaBusy === "false" ? done(` + expression + `) : setTimeout(check, 5);
		setTimeout(check, 50);`})
}

func (f *firefox) text(selector string) any {
	f.Helper()
	return f.evaluate(fmt.Sprintf(`document.querySelector(%q)?.textContent`, selector))
}

func (f *firefox) click(selector string) {
	f.Helper()
	for _, id := range f.evaluate(fmt.Sprintf(`document.querySelector(%q)`, selector)).(map[string]any) {
		f.call("ElementClick", object{"id": id})
	}
}

func TestEveryViewInFirefox(t *testing.T) {
	f := startFirefox(t)
	f.call("Navigate", object{"url": writePage(t, "--diff", saveDemo(t, true), saveDemo(t, false))})
	assert.Equal(t, "Slower", f.text("#verdict b"))
	for _, size := range []object{{"width": 1100, "height": 790}, {"width": 1440, "height": 990}} {
		f.call("SetWindowRect", size)
		for view, selector := range map[string]string{"compare": "#changes", "overview": "#budget", "occupancy": "#over-time", "timeline": "#selection", "listing": "#peak"} {
			f.click("nav [name=" + view + "]")
			assert.NotEmpty(t, f.text(selector), view)
			assert.Empty(t, f.evaluate(cutOff), view)
		}
	}
	f.click("nav [name=overview]")
	f.click("[data-kind=late_prefetch] .open .link")
	wait := f.text("#selection")
	assert.Contains(t, wait, "Waited for global_load")
	f.click("#selection .link")
	assert.Contains(t, f.text(".isa .selected"), "global_load")
	f.call("Back", object{})
	assert.Equal(t, wait, f.text("#selection"))
}
