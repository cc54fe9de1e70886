package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/wire"
)

const (
	// How often progress is drawn on a terminal, and written elsewhere. Work that
	// ends sooner shows none.
	drawEvery  = 200 * time.Millisecond
	writeEvery = 5 * time.Second
	barWidth   = 20
	clearLine  = "\r\x1b[K"
)

// A Console shares standard error between messages and one line of progress. It
// is an ingest.Observer, and safe for concurrent use.
type Console struct {
	out   io.Writer
	style Style

	mu sync.Mutex
	// drawn is the line of progress that the cursor is on, if any.
	drawn                         string
	indexing, embedding, download task
}

// NewConsole draws a bar if style is a terminal's, and else writes a plain line
// now and then.
func NewConsole(out io.Writer, style Style) *Console {
	return &Console{out: out, style: style}
}

// Write passes on whole lines that are already safe, such as a log's.
func (c *Console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	drawn := c.drawn
	c.draw("")
	defer c.draw(drawn)
	return c.out.Write(lines)
}

// Note writes one line.
func (c *Console) Note(line string) { fmt.Fprintln(c, Clean(line)) }

// Skipped names what was left out.
func (c *Console) Skipped(name string, why error) { c.Note("Skipped " + name + ": " + why.Error()) }

// Progress shows how far indexing has come.
func (c *Console) Progress(p wire.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	what := "Indexing " + grouped(p.FilesDone) + "/" + Count(p.Files, "file")
	c.show(&c.indexing, what, p.BytesDone, p.Bytes, p.FilesDone == p.Files)
}

// Failing shows nothing, since Skipped has.
func (c *Console) Failing(*wire.Skipped) {}

// Embedding shows how far the pending vectors have come, unless other work has the line.
func (c *Console) Embedding(pending, total int, left time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.indexing.bar != nil || c.download.bar != nil {
		return
	}
	if bar := c.embedding.bar; bar != nil && bar.GetMax() != total {
		bar.ChangeMax(total)
	}
	what := "Embedding " + grouped(total-pending) + "/" + Count(total, "chunk")
	if left > 0 {
		what += ", " + timeLeft(left)
	}
	c.embedding.counted, c.embedding.long = true, true
	c.show(&c.embedding, what, int64(total-pending), int64(total), pending == 0)
}

// timeLeft is no more exact than an estimate deserves.
func timeLeft(left time.Duration) string {
	switch {
	case left >= 100*time.Minute:
		return fmt.Sprintf("about %.1f hours left", left.Hours())
	case left >= 100*time.Second:
		return fmt.Sprintf("about %.0f minutes left", left.Minutes())
	}
	return "about " + Count(int(left.Seconds()), "second") + " left"
}

// Download shows how much of a model's file has come. A total that is not
// positive is unknown.
func (c *Console) Download(file string, done, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.download.name != file {
		c.download = task{name: file}
		if total <= 0 || total >= 1e6 {
			c.draw("")
			fmt.Fprintf(c.out, "Downloading %s, which later runs will reuse\n", Clean(file))
		}
	}
	c.show(&c.download, "Downloading", done, total, done == total)
}

// Done removes the line of progress.
func (c *Console) Done() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexing = task{}
	c.draw("")
}

// show draws a task's progress, unless it did so only a moment ago.
func (c *Console) show(t *task, what string, done, total int64, finished bool) {
	if finished || total <= 0 {
		t.bar = nil
		c.draw("")
		return
	}
	every, theme := drawEvery, progressbar.ThemeDefault
	if c.style.Width == 0 {
		every, theme = writeEvery, progressbar.Theme{}
		if t.long { // Hours of it must not fill a log.
			every = max(every, t.shown.Sub(t.began)/4)
		}
	}
	if t.bar == nil {
		// The bar only composes the line, so that draw can erase it for a message and draw it again.
		t.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(io.Discard), progressbar.OptionSetTheme(theme),
			progressbar.OptionSetWidth(barWidth), progressbar.OptionShowBytes(!t.counted),
			progressbar.OptionSetPredictTime(!t.long), progressbar.OptionSetElapsedTime(!t.long))
		t.bar.StartWithoutRender()
		t.began = time.Now()
		t.shown = t.began
	}
	if time.Since(t.shown) < every {
		return
	}
	t.shown = time.Now()
	t.bar.Describe(what)
	// The bar is kept short of full, at which it would stop drawing. Set64 fails only beyond that.
	_ = t.bar.Set64(min(done, total-1))
	line := strings.TrimSpace(t.bar.String())
	if c.style.Width == 0 {
		fmt.Fprintln(c.out, strings.Join(strings.Fields(line), " "))
		return
	}
	// A line that wraps cannot be drawn over.
	columns := []rune(line)
	c.draw(string(columns[max(0, len(columns)+1-c.style.Width):]))
}

func (c *Console) draw(line string) {
	if line != c.drawn {
		c.drawn = line
		fmt.Fprint(c.out, clearLine+line)
	}
}

// A task is one piece of work whose progress is shown.
type task struct {
	name         string
	bar          *progressbar.ProgressBar
	began, shown time.Time
	// counted says that its units are not bytes, and long that it may take hours and tells its own time.
	counted, long bool
}

// Summary says in one line what a pass of indexing did.
func Summary(scope string, s ingest.Summary) string {
	line := fmt.Sprintf("Scope %s: %s written (%s), %s unchanged, %s deleted",
		scope, Count(s.Written, "source"), Count(s.Chunks, "chunk"), grouped(s.Unchanged), grouped(s.Deleted))
	if s.Skipped > 0 {
		line += ", " + grouped(s.Skipped) + " skipped"
	}
	return line
}

// Pending says what it means for a search that vectors are pending.
func Pending(chunks int) string {
	return "Vectors are still pending for " + Count(chunks, "chunk") + ", which only words can find so far."
}
