package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
)

// plugins keeps each text whole, refuses one that says so, keeps nothing of "markup", and embeds all
// texts alike. It counts them, and fails once it has embedded its quota.
type plugins struct {
	mu              sync.Mutex
	embedded, quota int
	// lowers makes it another chunker, which gives text in lower case.
	lowers bool
}

func (p *plugins) Chunker(name, _ string) (core.Chunker, error) {
	if name != core.AutoChunker {
		return nil, &core.Error{Code: core.ErrInvalid, Message: "no such chunker"}
	}
	return p, nil
}

func (p *plugins) Embedder(string) (core.Embedder, error) { return p, nil }
func (p *plugins) Identity() string                       { return fmt.Sprint("whole", p.lowers) }

func (p *plugins) Chunk(_ context.Context, doc core.Document) (core.Chunked, error) {
	if p.lowers {
		doc.Text = strings.ToLower(doc.Text)
	}
	if doc.Text == "markup" {
		return core.Chunked{}, nil
	}
	if doc.Text == "refuse" {
		return core.Chunked{}, &core.Error{Code: core.ErrPluginFailed, Message: "refused"}
	}
	return core.Chunked{Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: doc.Text}}}}}, nil
}

func (p *plugins) spend(texts int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.embedded >= p.quota {
		return &core.Error{Code: core.ErrEmbedderUnavailable, Message: "no model"}
	}
	p.embedded += texts
	return nil
}

func (p *plugins) Describe(context.Context) (core.Model, error) {
	return core.Model{Space: core.Space{Model: "m", Dimensions: 1}, Window: 512}, p.spend(0)
}

func (p *plugins) Embed(_ context.Context, texts core.Texts) ([]core.Vector, error) {
	vectors := slices.Repeat([]core.Vector{{1}}, len(texts.Items))
	if texts.Scope == "" { // The probes.
		return vectors, nil
	}
	return vectors, p.spend(len(texts.Items))
}

func (*plugins) CountTokens(_ context.Context, _, text string) (int, error) { return len(text), nil }

// A fixture is an engine, a folder named docs, and what the Observer has heard.
type fixture struct {
	*testing.T
	Options
	plugins        plugins
	docs           string
	skipped, notes []string
	progress       wire.Progress
	failing        *wire.Skipped
}

func (f *fixture) Failing(s *wire.Skipped)         { f.failing = s }
func (*fixture) Embedding(int, int, time.Duration) {}

func (f *fixture) Progress(p wire.Progress) { f.progress = p }
func (f *fixture) Note(line string)         { f.notes = append(f.notes, line) }
func (f *fixture) Skipped(name string, why error) {
	f.skipped = append(f.skipped, fmt.Sprintf("%s: %v", strings.TrimPrefix(name, f.docs+"/"), why))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func newFixture(t *testing.T, files ...string) *fixture {
	f := &fixture{T: t, docs: filepath.Join(t.TempDir(), "docs")}
	store, err := dir.Open(t.TempDir())
	f.must(err)
	engine, err := core.Open(context.Background(), store, core.Options{Plugins: &f.plugins})
	f.must(err)
	t.Cleanup(func() { f.must(errors.Join(engine.Close(), store.Close())) })
	f.Options = Options{Service: &ops.Local{Engine: engine}, Scope: "s", Claims: ClaimsIn(t.TempDir()), Memos: t.TempDir(), Observer: f}
	f.write(files...)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.docs, name) }

// write takes names and contents in turn.
func (f *fixture) write(files ...string) {
	for file := range slices.Chunk(files, 2) {
		f.must(os.MkdirAll(filepath.Dir(f.path(file[0])), 0o777))
		f.must(os.WriteFile(f.path(file[0]), []byte(file[1]), 0o666))
	}
}

func (f *fixture) try(name string) (Summary, error) {
	folders, err := Folders([]string{f.path(name)}, "")
	f.must(err)
	f.skipped, f.notes = nil, nil
	return Sync(f.Context(), f.Options, folders)
}

func (f *fixture) sync(name string, want Summary, sources string) {
	f.Helper()
	got, err := f.try(name)
	f.must(err)
	want.Chunks = want.Written
	if got != want || f.sources() != sources {
		f.Fatalf("got %+v and %q, skipping %q; want %+v and %q", got, f.sources(), f.skipped, want, sources)
	}
}

func (f *fixture) sources() string {
	var ids []string
	for id, err := range ops.SourceLister(f.Service, f.Scope).IDs(f.Context(), "") {
		f.must(err)
		ids = append(ids, id)
	}
	return strings.Join(ids, " ")
}

func TestSyncFollowsFilesAndRecordsAndARerunWritesNothing(t *testing.T) {
	f := newFixture(t, "a.md", "a", "sub/cafe\u0301.txt", "b", "r.jsonl", `{"id":1,"text":"x"}`+"\n"+`{"id":2,"text":"y"}`,
		".hidden", "h", ".git/config", "h", "a.md~", "h", "data/root", "own")
	own, err := os.Stat(f.path("data"))
	f.must(err)
	f.Own = func() []fs.FileInfo { return []fs.FileInfo{own} }
	const all = "docs/a.md docs/r.jsonl#1 docs/r.jsonl#2 docs/sub/caf\u00e9.txt"
	f.sync("", Summary{Written: 4}, all)
	if want := (wire.Progress{Files: 3, FilesDone: 3, Bytes: 41, BytesDone: 41}); f.progress != want {
		t.Errorf("progress ended at %+v, want %+v", f.progress, want)
	}
	f.sync("", Summary{Unchanged: 4}, all)
	f.must(os.Chtimes(f.path("a.md"), time.Time{}, time.Unix(1, 0)))
	f.must(os.Chtimes(f.path("r.jsonl"), time.Time{}, time.Unix(1, 0)))
	f.sync("", Summary{Written: 1, Unchanged: 3}, all) // Only a whole file's source has its time.

	f.must(os.RemoveAll(f.path("sub")))
	f.write("a.md", "edited", "r.jsonl", `{"id":2,"text":"y"}`)
	f.sync("", Summary{Written: 1, Unchanged: 1, Deleted: 2}, "docs/a.md docs/r.jsonl#2")
}

func TestSyncDeletesOnlyUnderItsLabelOrItsNamedFile(t *testing.T) {
	f := newFixture(t, "a", "a", "r.jsonl", `{"id":1,"text":"x"}`, "../docs2/b", "b", "../doc/c", "c")
	f.sync("../docs2", Summary{Written: 1}, "docs2/b")
	f.sync("../doc", Summary{Written: 1}, "doc/c docs2/b")
	f.sync("", Summary{Written: 2}, "doc/c docs/a docs/r.jsonl#1 docs2/b")
	f.must(os.Remove(f.path("a")))
	f.write("r.jsonl", `{"id":2,"text":"x"}`)
	f.sync("r.jsonl", Summary{Written: 1, Deleted: 1}, "doc/c docs/a docs/r.jsonl#2 docs2/b")
}

func TestALabelPassesToAnotherFolderOnlyByAMoveOrByForce(t *testing.T) {
	f := newFixture(t, "a", "a", "../other/docs/b", "b")
	if _, err := Folders([]string{f.docs, f.path("../other/docs")}, ""); err == nil {
		t.Error("two folders of one name were accepted together")
	}
	f.sync("", Summary{Written: 1}, "docs/a")
	if _, err := f.try("../other/docs"); !errors.As(err, new(*LabelError)) || f.sources() != "docs/a" {
		t.Fatalf("got %v and %q", err, f.sources())
	}
	f.Force = true
	f.sync("../other/docs", Summary{Written: 1, Deleted: 1}, "docs/b")
	f.Force = false
	f.must(os.Rename(f.path("../other"), f.path("../moved")))
	f.sync("../moved/docs", Summary{Unchanged: 1}, "docs/b")
}

func TestWhatCannotBeReadKeepsItsSources(t *testing.T) {
	f := newFixture(t, "a", "a", "r.jsonl", `{"id":1,"text":"x"}`+"\n"+`{"id":2,"text":"y"}`)
	const all = "docs/a docs/r.jsonl#1 docs/r.jsonl#2"
	f.sync("", Summary{Written: 3}, all)
	f.write("r.jsonl", `{"id":1,"text":"x"}`+"\n"+`{"id":2,"te`)
	f.sync("", Summary{Unchanged: 2, Skipped: 1}, all)
	f.write("r.jsonl", "")
	f.sync("", Summary{Unchanged: 1}, all)

	folders, err := Folders([]string{f.docs}, "")
	f.must(err)
	f.must(os.RemoveAll(f.docs))
	f.Force = true
	if got, err := Sync(t.Context(), f.Options, folders); err != nil || got != (Summary{Skipped: 1}) {
		t.Fatalf("a vanished folder gave %+v, %v", got, err)
	}

	f.must(os.Mkdir(f.docs, 0o777))
	f.Force = false
	f.sync("", Summary{Skipped: 1}, all)
	f.Force = true
	f.sync("", Summary{Deleted: 3}, "")
}

func TestAnUnreadableSubfolderKeepsItsSources(t *testing.T) {
	f := newFixture(t, "a", "a", "sub/b", "b", "sub2/c", "c")
	f.sync("", Summary{Written: 3}, "docs/a docs/sub/b docs/sub2/c")
	f.must(os.RemoveAll(f.path("sub2")))
	folders, err := Folders([]string{f.docs}, "")
	f.must(err)
	s, err := newSyncer(t.Context(), f.Options, folders)
	f.must(err)
	// Permissions do not stop root, but a link to itself stops everyone.
	s.walker.entering = func(path string) {
		if filepath.Base(path) == "sub" {
			f.must(errors.Join(os.RemoveAll(path), os.Symlink("sub", path)))
		}
	}
	if got, err := s.pass(t.Context()); err != nil || got.Skipped != 1 || f.sources() != "docs/a docs/sub/b" {
		t.Errorf("got %+v, %v and %q", got, err, f.sources())
	}
}

func TestNoLinkIsFollowedAndOnlyThoseToWhatIsNotIndexedAreNoted(t *testing.T) {
	f := newFixture(t, "a", "a", ".env", "secret", "../outside", "secret")
	for name, target := range map[string]string{"alias": "a", "env": ".env", "out": "../outside", "loop": ".", "broken": "none"} {
		f.must(os.Symlink(target, f.path(name)))
	}
	f.sync("", Summary{Written: 1}, "docs/a")
	if len(f.notes) != 3 {
		t.Errorf("notes: %q", f.notes)
	}
}

func TestARefusedSourceDoesNotSinkItsBatch(t *testing.T) {
	f := newFixture(t, "a", "a", "b", "refuse", "c", "c", "d\ne", "d", "r.jsonl",
		`{"id":1,"text":"x"}`+"\n"+`{"id":1,"text":"y"}`+"\n"+`{"text":"z","id":"`+strings.Repeat("i", 2000)+`"}`)
	f.sync("", Summary{Written: 3, Skipped: 4}, "docs/a docs/c docs/r.jsonl#1")
	slices.Sort(f.skipped)
	for i, want := range []string{"b: ", "d\ne: its name", "r.jsonl: line 2: an earlier", "r.jsonl: line 3: "} {
		if !strings.HasPrefix(f.skipped[i], want) {
			t.Errorf("got %q, want %q first", f.skipped[i], want)
		}
	}
}

func TestAnUnknownChunkerFailsTheRunAndBlamesNoFile(t *testing.T) {
	f := newFixture(t, "a", "a", "b", "b")
	f.Chunker = "other"
	if _, err := f.try(""); !errors.Is(err, core.ErrInvalid) || len(f.skipped) > 0 {
		t.Errorf("got %v, skipping %q", err, f.skipped)
	}
}

func TestWatchFollowsEveryKindOfChange(t *testing.T) {
	f := newFixture(t, "a", "one", "keep", "keep")
	folders, err := Folders([]string{f.docs}, "")
	f.must(err)
	ctx, cancel := context.WithCancel(t.Context())
	passes, ended := make(chan error, 100), make(chan error)
	go func() { ended <- Watch(ctx, f.Options, folders, func(_ Summary, err error) { passes <- err }) }()
	defer func() { cancel(); f.must(<-ended) }()

	await := func(sources, word string) {
		t.Helper()
		// Sooner than a rescan, which would hide a missed event.
		for deadline := time.After(rescanEvery / 2); ; {
			select {
			case err := <-passes:
				f.must(err)
			case <-deadline:
				t.Fatalf("got %q, want %q with the word %q", f.sources(), sources, word)
			}
			answer, err := ops.Search.Call(ctx, f.Service, f.Scope, core.Query{Q: word})
			f.must(err)
			if f.sources() == sources && len(answer.Results) == 1 {
				return
			}
		}
	}
	await("docs/a docs/keep", "one")
	f.write("a", "two")
	await("docs/a docs/keep", "two")
	f.write(".a.tmp", "six")
	f.must(os.Rename(f.path(".a.tmp"), f.path("a")))
	await("docs/a docs/keep", "six")
	f.write("new/deep/b", "ten")
	await("docs/a docs/keep docs/new/deep/b", "ten")
	f.must(os.Rename(f.path("new"), f.path("old")))
	await("docs/a docs/keep docs/old/deep/b", "ten")
	f.write("old/deep/b", "red")
	await("docs/a docs/keep docs/old/deep/b", "red")
	f.must(os.Remove(f.path("a")))
	await("docs/keep docs/old/deep/b", "red")
	f.write(".gitignore", "old/")
	await("docs/keep", "keep")
}
