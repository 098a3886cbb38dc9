//go:build browser

package page

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// WebDriver's names for keys.
const (
	keyTab    = "\ue004"
	keyEnter  = "\ue007"
	keyEscape = "\ue00c"
	keyEnd    = "\ue010"
	keyRight  = "\ue014"
)

type object = map[string]any

// browser is headless Chromium, driven through chromedriver.
type browser struct {
	t       testing.TB
	session string
}

func startDriver(t testing.TB) string {
	driver := exec.Command(cmp.Or(os.Getenv("CHROMEDRIVER"), "chromedriver"), "--port=0")
	output, err := driver.StdoutPipe()
	if err == nil {
		err = driver.Start()
	}
	if err != nil {
		t.Fatalf("%v; install Chromium and its driver, or set CHROMEDRIVER", err)
	}
	t.Cleanup(func() { _, _ = driver.Process.Kill(), driver.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if port := regexp.MustCompile(`successfully on port (\d+)`).FindStringSubmatch(lines.Text()); port != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return "http://127.0.0.1:" + port[1]
		}
	}
	t.Fatal("chromedriver did not start")
	return ""
}

func openBrowser(t testing.TB) *browser {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage", "--user-data-dir=" + t.TempDir(), "--window-size=1360,1050",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	b := &browser{t, startDriver(t) + "/session"}
	var session struct{ SessionID string }
	b.send("POST", "", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"args": args}, "goog:loggingPrefs": object{"browser": "SEVERE"},
	}}}, &session)
	b.session += "/" + session.SessionID
	t.Cleanup(func() { b.send("DELETE", "", nil, nil) })
	return b
}

func (b *browser) send(method, path string, parameters object, result any) {
	b.t.Helper()
	var body bytes.Buffer
	if parameters != nil {
		if err := json.NewEncoder(&body).Encode(parameters); err != nil {
			b.t.Fatal(err)
		}
	}
	response, text := call(b.t, method, b.session+path, &body, nil)
	if err := json.Unmarshal([]byte(text), &struct{ Value any }{result}); err != nil || response.StatusCode != http.StatusOK {
		b.t.Fatalf("%s %s: %v %.500s", method, path, err, text)
	}
}

func (b *browser) visit(url string) { b.send("POST", "/url", object{"url": url}, nil) }

// eval gives a JavaScript expression's value. It may use $ and $$ to find elements, and markup.
func (b *browser) eval(expression string) (value any) {
	b.t.Helper()
	script := "const [markup] = arguments, $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)]; return " + expression
	b.send("POST", "/execute/sync", object{"script": script, "args": []string{markup}}, &value)
	return value
}

func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval(condition) != true; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nthe page says: %.2000s", condition, b.eval("document.body.innerText"))
		}
	}
}

func (b *browser) press(keys string) {
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	b.send("POST", "/actions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}}, nil)
}

func (b *browser) prefer(scheme string) {
	b.send("POST", "/goog/cdp/execute", object{"cmd": "Emulation.setEmulatedMedia", "params": object{
		"features": []object{{"name": "prefers-color-scheme", "value": scheme}},
	}}, nil)
}

// checkConsole fails on a script's error, or on anything that the content security policy refused.
func (b *browser) checkConsole() {
	b.t.Helper()
	var entries []struct{ Message string }
	if b.send("POST", "/se/log", object{"type": "browser"}, &entries); len(entries) > 0 {
		b.t.Errorf("the console has %v", entries)
	}
}

// screenshot saves a picture in the folder that DAVIT_SCREENSHOTS names, if it is set.
func (b *browser) screenshot(name string) {
	folder := os.Getenv("DAVIT_SCREENSHOTS")
	if folder == "" {
		return
	}
	var png []byte
	b.send("GET", "/screenshot", nil, &png)
	if err := os.WriteFile(filepath.Join(folder, name+".png"), png, 0o644); err != nil {
		b.t.Fatal(err)
	}
}
