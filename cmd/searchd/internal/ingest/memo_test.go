package ingest

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

// runAt is a run whose clock stands at a time. It returns how many files it read.
func (f *fixture) runAt(now time.Time) (read int, _ Summary) {
	f.Helper()
	s := check.Must(newSyncer(f.Context(), f.Options, check.Must(Folders([]string{f.docs}, ""))))
	s.now, f.progress.Files, f.skipped = func() time.Time { return now }, 0, nil
	summary := check.Must(s.pass(f.Context()))
	return f.progress.Files, summary
}

// reads is runAt, long after the last edit.
func (f *fixture) reads() int {
	f.Helper()
	read, _ := f.runAt(time.Now().Add(time.Hour))
	return read
}

const twoRecords = `{"id":1,"text":"x"}` + "\n" + `{"id":2,"text":"y"}`

func TestARerunReadsNoUnchangedFileAndStillCountsAndReportsIt(t *testing.T) {
	f := newFixture(t, "a.md", "a", "r.jsonl", twoRecords, "photo.png", "\x89PNG\x00\x00\x01", "locked.txt", "\x00\x01\x02")
	check.Equal(t, f.reads(), 4)
	read, summary := f.runAt(time.Now().Add(time.Hour))
	check.Equal(t, read, 0)
	check.Equal(t, summary, Summary{Unchanged: 5, Skipped: 1})
	check.Equal(t, f.skipped, []string{"locked.txt: it is binary, not text"})
	f.All = true
	check.Equal(t, f.reads(), 4)
}

func TestAFileIsReadAgainWhateverHasChangedOnEitherSide(t *testing.T) {
	remove := func(f *fixture, id string) {
		check.Must(ops.Delete.Call(f.Context(), f.Service, f.Scope, core.Delete{Source: id}))
	}
	for name, c := range map[string]struct {
		change func(*fixture)
		read   int
	}{
		"an edit that keeps the size and sets the time back": {func(f *fixture) {
			before := check.Must(os.Stat(f.path("a.md")))
			check.Eventually(f.T, func() error { // Until the file system's clock has moved on.
				f.write("a.md", "b")
				f.must(os.Chtimes(f.path("a.md"), time.Time{}, before.ModTime()))
				if changeTime(check.Must(os.Stat(f.path("a.md")))).Equal(changeTime(before)) {
					return fs.ErrExist
				}
				return nil
			})
		}, 1},
		"a deleted source": {func(f *fixture) { remove(f, "docs/a.md") }, 1},
		"a deleted record": {func(f *fixture) { remove(f, "docs/r.jsonl#2") }, 1},
		"a source that another has written": {func(f *fixture) {
			check.Must(ops.Upsert.Call(f.Context(), f.Service, f.Scope, core.Upsert{Source: "docs/a.md", Text: new("other")}))
		}, 1},
		"a dropped scope": {func(f *fixture) { check.Must(ops.Drop.Call(f.Context(), f.Service, f.Scope, ops.None{})) }, 2},
		"another chunker": {func(f *fixture) { f.plugins.lowers = true }, 2},
		"other columns":   {func(f *fixture) { f.Columns.ID = "id" }, 2},
		"a damaged memo": {func(f *fixture) {
			f.must(os.WriteFile(check.Must(filepath.Glob(f.Memos + "/*"))[0], []byte("\x07damage"), 0o600))
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a.md", "a", "r.jsonl", twoRecords)
			f.reads()
			c.change(f)
			check.Equal(t, f.reads(), c.read)
			check.Equal(t, f.sources(), "docs/a.md docs/r.jsonl#1 docs/r.jsonl#2")
			check.Equal(t, f.reads(), 0)
		})
	}
}

func TestAFileThatWasReadWithinATickOfItsEditIsReadAgain(t *testing.T) {
	for after, again := range map[time.Duration]int{fineTick - time.Millisecond: 1, coarseTick: 0} {
		f := newFixture(t, "a.md", "a")
		f.runAt(changeTime(check.Must(os.Stat(f.path("a.md")))).Add(after))
		check.Equal(t, f.reads(), again)
	}
}

func TestAMemoHasNoNameOfAFile(t *testing.T) {
	f := newFixture(t, "diagnosis.md", "a", "diagnosis.pdf", "not a PDF")
	f.reads()
	data := check.Must(os.ReadFile(check.Must(filepath.Glob(f.Memos + "/*"))[0]))
	check.Equal(t, strings.Contains(string(data), "diagnosis"), false)
}

// A gate calls a function before each call.
type gate struct {
	ops.Service
	before func(ops.Call) error
}

func (g gate) Do(ctx context.Context, c ops.Call) error {
	if err := g.before(c); err != nil {
		return err
	}
	return g.Service.Do(ctx, c)
}

func TestAnInterruptedRunIsRememberedAsFarAsItCame(t *testing.T) {
	large := strings.Repeat("word ", 5_000)
	f := newFixture(t)
	const files = 3 * batchBytes / 25_000
	for i := range files {
		f.write(strings.Repeat("a", i/26+1)+string(rune('a'+i%26)), large)
	}
	s := check.Must(newSyncer(t.Context(), f.Options, check.Must(Folders([]string{f.docs}, ""))))
	s.now = func() time.Time { return time.Now().Add(time.Hour) }
	s.Service = &oneBatch{Service: f.Service, t: t}
	summary, err := s.pass(t.Context())
	check.Equal(t, err, context.Canceled)
	check.Equal(t, summary.Written > 0, true)
	check.Equal(t, f.reads(), files-summary.Written)
}

// oneBatch is a service that is interrupted once it has taken a batch.
type oneBatch struct {
	ops.Service
	t    *testing.T
	once sync.Once
}

func (o *oneBatch) Do(ctx context.Context, c ops.Call) error {
	if c.Op != ops.Batch.Operation {
		return o.Service.Do(ctx, c)
	}
	err := context.Canceled
	o.once.Do(func() {
		if err = o.Service.Do(ctx, c); err != nil {
			o.t.Error(err)
		}
	})
	return err
}
