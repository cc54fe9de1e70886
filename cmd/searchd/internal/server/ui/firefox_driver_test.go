package ui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

// firefoxPreferences turn off what Firefox does in the background. Should a later
// version add to that, the first line still leaves it no host to find.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.search.update", false);
user_pref("browser.startup.page", 0);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.getAddons.cache.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.unified", false);
`

// These are WebDriver's codes for keys that have no character.
const (
	webDriverEnter  = "\uE007"
	webDriverEscape = "\uE00C"
)

// A firefoxTab is the one tab of a Firefox, driven by WebDriver BiDi. It fails its
// test at any step that fails, and if the page throws or breaks its policy.
type firefoxTab struct {
	t      *testing.T
	socket *websocket.Conn
	id     string
	calls  int
	// pageErrors has what the page has reported up to the latest call.
	pageErrors []string
}

type bidiObject = map[string]any

// A bidiValue is a value of the page. Only an element has a SharedID.
type bidiValue struct {
	Value    any
	SharedID string
}

// startFirefox starts a browser with an empty profile, and returns its address.
func startFirefox(t *testing.T) string {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	program := testenv.Program(t, "firefox")
	home, err := os.MkdirTemp("", "firefox")
	check.NoError(t, err)
	check.NoError(t, os.WriteFile(filepath.Join(home, "user.js"), []byte(firefoxPreferences), 0o600))
	process, err := testproc.Start(home, []string{"MOZ_CRASHREPORTER_DISABLE=1"},
		program, "--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0")
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, process.Kill()) })
	address, err := process.AwaitLog(`WebDriver BiDi listening on (ws://\S+)\n`)
	check.NoError(t, err)
	return address
}

func newFirefoxTab(t *testing.T) *firefoxTab {
	socket, _, err := websocket.Dial(t.Context(), startFirefox(t)+"/session", nil)
	check.NoError(t, err)
	socket.SetReadLimit(-1)
	p := &firefoxTab{t: t, socket: socket}
	t.Cleanup(func() {
		_ = socket.CloseNow() // The browser is killed next.
		for _, text := range p.pageErrors {
			t.Errorf("the console says: %s", text)
		}
	})
	p.call("session.new", bidiObject{"capabilities": bidiObject{}}, nil)
	p.call("session.subscribe", bidiObject{"events": []string{"log.entryAdded"}}, nil)
	// Firefox does not pass on its own reports of a broken policy.
	p.call("script.addPreloadScript", bidiObject{"functionDeclaration": `() =>
		addEventListener("securitypolicyviolation", e => console.error("broke " + e.violatedDirective + " at " + e.sourceFile))`}, nil)
	var tree struct{ Contexts []struct{ Context string } }
	p.call("browsingContext.getTree", bidiObject{}, &tree)
	p.id = tree.Contexts[0].Context
	p.call("browsingContext.setViewport", bidiObject{"context": p.id, "viewport": bidiObject{"width": 1200, "height": 800}}, nil)
	return p
}

// call sends a command and waits for its result, which it decodes unless result is nil.
func (p *firefoxTab) call(method string, params bidiObject, result any) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), hangTimeout)
	defer cancel()
	p.calls++
	check.NoError(p.t, wsjson.Write(ctx, p.socket, bidiObject{"id": p.calls, "method": method, "params": params}))
	for {
		var m struct {
			Type, Error, Message string
			Params               struct{ Level, Text string }
			Result               json.RawMessage
		}
		check.NoError(p.t, wsjson.Read(ctx, p.socket, &m))
		switch {
		case m.Type == "error":
			p.t.Fatalf("%s: %s: %s", method, m.Error, m.Message)
		case m.Type == "success":
			if result != nil {
				check.NoError(p.t, json.Unmarshal(m.Result, result))
			}
			return
		case m.Params.Level == "error":
			p.pageErrors = append(p.pageErrors, m.Params.Text)
		}
	}
}

func (p *firefoxTab) evaluate(expression string) bidiValue {
	p.t.Helper()
	var answer struct {
		Result           bidiValue
		ExceptionDetails *struct{ Text string }
	}
	p.call("script.evaluate", bidiObject{"expression": expression, "target": bidiObject{"context": p.id}, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		p.t.Fatalf("%s: %s", expression, answer.ExceptionDetails.Text)
	}
	return answer.Result
}

// await waits until a JavaScript expression is true, and returns its value.
func (p *firefoxTab) await(condition string) (found bidiValue) {
	p.t.Helper()
	err := check.Poll(hangTimeout, func() error {
		if found = p.evaluate("(" + condition + ") || null"); found.Value == nil {
			return fmt.Errorf("waiting for %s", condition)
		}
		return nil
	})
	if err != nil {
		p.t.Fatalf("%v\n%s", err, p.evaluate(`location.hash + "\n" + document.body.innerText`).Value)
	}
	return found
}

// see waits for a visible element that holds some text.
func (p *firefoxTab) see(selector, text string) {
	p.t.Helper()
	p.await(withText(selector, text))
}

// seeAll waits until the elements are exactly those with these texts.
func (p *firefoxTab) seeAll(selector string, texts ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf("JSON.stringify([...document.querySelectorAll(%s)].map(e => e.textContent)) == JSON.stringify(%s ?? [])", js(selector), js(texts)))
}

func (p *firefoxTab) navigate(address string) {
	p.t.Helper()
	p.call("browsingContext.navigate", bidiObject{"context": p.id, "url": address, "wait": "complete"}, nil)
}

func (p *firefoxTab) perform(device string, actions ...bidiObject) {
	p.t.Helper()
	p.call("input.performActions", bidiObject{"context": p.id, "actions": []bidiObject{{"type": device, "id": device, "actions": actions}}}, nil)
}

// click aims at a place and not at an element, which the page may draw again meanwhile.
func (p *firefoxTab) click(selector, text string) {
	p.t.Helper()
	place := p.await(`(e => {
		e?.scrollIntoView({block: "center"});
		const box = e?.getClientRects()[0];
		return box && JSON.stringify([box.x + box.width / 2, box.y + box.height / 2].map(Math.round));
	})(` + withText(selector, text) + ")")
	var at [2]int
	check.NoError(p.t, json.Unmarshal(fmt.Append(nil, place.Value), &at))
	p.perform("pointer", bidiObject{"type": "pointerMove", "x": at[0], "y": at[1]},
		bidiObject{"type": "pointerDown", "button": 0}, bidiObject{"type": "pointerUp", "button": 0})
}

func (p *firefoxTab) press(keys string) {
	p.t.Helper()
	var actions []bidiObject
	for _, key := range keys {
		actions = append(actions, bidiObject{"type": "keyDown", "value": string(key)}, bidiObject{"type": "keyUp", "value": string(key)})
	}
	p.perform("key", actions...)
}

// chooseFiles answers the file input that an expression gives.
func (p *firefoxTab) chooseFiles(input string, paths ...string) {
	p.t.Helper()
	p.call("input.setFiles", bidiObject{"context": p.id, "element": bidiObject{"sharedId": p.await(input).SharedID}, "files": paths}, nil)
}

// drop drops files from the disk onto an element. WebDriver cannot drag from outside the
// window, so they enter by a file input, which takes no folder, and the events are made here.
func (p *firefoxTab) drop(selector, text string, paths ...string) {
	p.t.Helper()
	p.see(selector, text)
	p.chooseFiles(`window.dragged = document.body.appendChild(Object.assign(document.createElement("input"), {type: "file", multiple: true}))`, paths...)
	p.evaluate(`{
		const dataTransfer = new DataTransfer();
		for (const file of dragged.files) dataTransfer.items.add(file);
		dragged.remove();
		for (const type of ["dragenter", "dragover", "drop"]) {
			` + withText(selector, text) + `.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true}));
		}
	}`)
}
