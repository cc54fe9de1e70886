package ui_test

import (
	"bufio"
	"io"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/internal/testkit/check"
)

func TestServePrintsTheTokenInALinkOnlyOnATerminal(t *testing.T) {
	const token = "0123456789+0123456789&0123456789#="
	for name, c := range map[string]struct {
		open func() (*os.File, *os.File, error)
		want string
	}{"terminal": {pty.Open, token}, "pipe": {os.Pipe, ""}} {
		t.Run(name, func(t *testing.T) {
			screen, stdout, err := c.open()
			check.NoError(t, err)
			defer screen.Close()
			serve := endtoend.New(t, endtoend.Options{Env: []string{"SEARCH_TOKEN=" + token}}).Command("serve", "--listen", "127.0.0.1:0")
			serve.Stdout = stdout
			check.NoError(t, serve.Start())
			defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()
			check.NoError(t, stdout.Close())

			link, err := url.Parse(printedLink(screen))
			check.NoError(t, err)
			fragment, err := url.ParseQuery(link.EscapedFragment())
			check.NoError(t, err)
			if link.Path != "/ui/" || link.RawQuery != "" || fragment.Get("token") != c.want {
				t.Errorf("the link is %q, want /ui/ with the token %q", link, c.want)
			}
		})
	}
}

// printedLink reads the first paragraph of the greeting.
func printedLink(screen io.Reader) string {
	for lines := bufio.NewScanner(screen); lines.Scan() && lines.Text() != ""; {
		if link, ok := strings.CutPrefix(lines.Text(), "Web page: "); ok {
			return link
		}
	}
	return ""
}
