// Package terminal writes for people: results, progress and messages. Whatever
// came from a document, a file's name or a server passes through Clean, so it
// can never move the cursor, change a colour or reorder a line.
package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// Clean turns line breaks and tabs into spaces, and every other control
// character into U+FFFD.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029'):
			return ' '
		case isUnsafe(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// isUnsafe reports whether a rune could act on a terminal: a control character, or a mark
// that overrides the direction of what follows.
func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// JSON writes one line of compact JSON. It escapes the control characters that
// JSON allows to stand raw, which leaves the value as it was.
func JSON(w io.Writer, compact []byte) error {
	var out bytes.Buffer
	for _, r := range string(bytes.TrimSpace(compact)) {
		if isUnsafe(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	out.WriteByte('\n')
	_, err := out.WriteTo(w)
	return err
}

// A Style says how a stream may be written to. The zero value is plain text
// with lines of any length.
type Style struct {
	Colour bool
	// Width is the number of columns of a terminal.
	Width int
}

// StyleOf honours NO_COLOR and TERM=dumb.
func StyleOf(f *os.File) Style {
	if !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return Style{}
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil || width <= 0 {
		width = 80
	}
	return Style{Colour: os.Getenv("NO_COLOR") == "", Width: width}
}

const (
	bold  = "\x1b[1m"
	faint = "\x1b[2m"
	match = "\x1b[1;33m"
	reset = "\x1b[0m"
)

func (s Style) paint(colour, text string) string {
	if !s.Colour || text == "" {
		return Clean(text)
	}
	return colour + Clean(text) + reset
}

// newTable aligns tab-separated cells in columns, once it is flushed.
func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// Count gives "1 file" or "1,204 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// grouped puts commas between thousands.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// size gives a number of bytes in decimal units.
func size(bytes int64) string {
	n := float64(bytes)
	for _, unit := range []string{"kB", "MB", "GB"} {
		n /= 1000
		if n < 999.95 {
			return fmt.Sprintf("%.1f %s", n, unit)
		}
	}
	return fmt.Sprintf("%.1f TB", n/1000)
}

// Quote makes s one word for a POSIX shell.
func Quote(s string) string {
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:", r)
	}) {
		return s
	}
	return "'" + strings.ReplaceAll(Clean(s), "'", `'\''`) + "'"
}
