package terminal

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func shown(t *testing.T, style Style, hit core.Hit) string {
	t.Helper()
	var out strings.Builder
	if err := Hits(&out, style, []core.Hit{hit}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMatchesAreColouredAndSnippetsWrappedOnATerminal(t *testing.T) {
	hit := core.Hit{
		Rank: 1, Source: "d/a.md", Title: "Guide", Context: []string{"Guide"}, Heading: new("Tea"), Signals: []core.Mode{core.Lexical},
		Snippet: "un (été)\nfin de tout", Highlights: [][2]int{{4, 9}},
	}
	if got, want := shown(t, Style{}, hit), "1. Guide › Tea\n   d/a.md  (lexical)\n   un (été) fin de tout\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := shown(t, Style{Colour: true, Width: 15}, hit), "   un ("+match+"été"+reset+") fin\n   de tout\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\x07\r\u009b\x7f\u202e\x9bz"
	var out strings.Builder
	out.WriteString(shown(t, Style{}, core.Hit{
		Source: hostile, Title: hostile, Heading: new(hostile), Snippet: hostile, Highlights: [][2]int{{0, 2}, {1, 900}},
	}))
	NewConsole(&out, Style{}).Skipped(hostile, errors.New(hostile))
	compact, err := json.Marshal(hostile)
	if err != nil {
		t.Fatal(err)
	}
	var escaped strings.Builder
	var decoded string
	if err := errors.Join(JSON(&escaped, compact), json.Unmarshal([]byte(escaped.String()), &decoded)); err != nil || decoded != strings.ToValidUTF8(hostile, "\ufffd") {
		t.Errorf("the JSON became %q, %v", decoded, err)
	}
	all := out.String() + escaped.String()
	if strings.ContainsAny(all, "\x1b\x07\r\u009b\x7f\u202e") || strings.ToValidUTF8(all, "") != all {
		t.Errorf("got %q", all)
	}
}

// indexFor reports 100 kB a second of 2 MB.
func indexFor(c *Console, seconds int) {
	for i := range seconds + 1 {
		c.Progress(wire.Progress{Files: 20, FilesDone: i, Bytes: 2e6, BytesDone: int64(i) * 1e5})
		time.Sleep(time.Second)
	}
}

func TestProgressOffATerminalIsAPlainLineNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		indexFor(NewConsole(&out, Style{}), 12)
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 2 || strings.ContainsAny(out.String(), "\r\x1b") {
			t.Fatalf("got %q", out.String())
		}
		for _, want := range []string{"Indexing 10/20 files", "50%", "100 kB/s", ":10s]"} {
			if !strings.Contains(lines[1], want) {
				t.Errorf("%q lacks %q", lines[1], want)
			}
		}
	})
}

func TestAMessageGoesAboveTheBar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		c := NewConsole(&out, Style{Width: 100})
		indexFor(c, 5)
		bar := c.drawn
		out.Reset()
		c.Note("hello")
		c.Done()
		if want := clearLine + "hello\n" + clearLine + bar + clearLine; out.String() != want || !strings.Contains(bar, "█") {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
