package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func (f *fixture) found(q string) (sources []string) {
	for _, hit := range check.Must(ops.Search.Call(f.Context(), f.Service, f.Scope, core.Query{Q: q, Mode: core.Lexical})).Results {
		sources = append(sources, hit.Source)
	}
	return sources
}

const ciphertext = "\x8c\x0d\x04\x09\x03\x02\x00\xf1\x01\x00\x17"

func TestAFileThatIsNoLongerTextLosesItsWordsAndKeepsItsName(t *testing.T) {
	f := newFixture(t, "diary.md", "plaintext", "wages.jsonl", `{"id":1,"text":"plaintext"}`, "scan.pdf.txt", "other")
	f.sync("", Summary{Written: 3}, "docs/diary.md docs/scan.pdf.txt docs/wages.jsonl#1")
	f.write("diary.md", ciphertext, "wages.jsonl", ciphertext)
	f.sync("", Summary{Written: 2, Unchanged: 1, Deleted: 1, Skipped: 2}, "docs/diary.md docs/scan.pdf.txt docs/wages.jsonl")
	check.Equal(t, f.found("plaintext"), nil)
	check.Equal(t, f.found("diary"), []string{"docs/diary.md"})

	f.write("wages.jsonl", `{"id":1,"text":"plaintext"}`)
	f.sync("", Summary{Written: 1, Unchanged: 2, Deleted: 1, Skipped: 1}, "docs/diary.md docs/scan.pdf.txt docs/wages.jsonl#1")
}

func TestAFileHasItsFieldsAndItsTimeAlsoIfItIsAPicture(t *testing.T) {
	f := newFixture(t, "2024/Crete/holiday.PNG", "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d", "NOTES", "text")
	taken := time.Date(2024, 7, 1, 12, 0, 0, 0, time.FixedZone("", 3*3600))
	f.must(os.Chtimes(f.path("2024/Crete/holiday.PNG"), time.Time{}, taken))
	f.sync("", Summary{Written: 2}, "docs/2024/Crete/holiday.PNG docs/NOTES")
	picture := check.Must(ops.Source.Call(t.Context(), f.Service, f.Scope, core.SourceQuery{ID: "docs/2024/Crete/holiday.PNG"}))
	check.Equal(t, picture.At, "2024-07-01T09:00:00Z")
	check.Equal(t, picture.Fields, core.Fields{"file.name": "holiday.PNG", "file.folder": "2024/Crete", "file.type": "png", "file.modified": picture.At})
	notes := check.Must(ops.Source.Call(t.Context(), f.Service, f.Scope, core.SourceQuery{ID: "docs/NOTES"}))
	check.Equal(t, notes.Fields, core.Fields{"file.name": "NOTES", "file.folder": "", "file.modified": notes.At})
	check.Equal(t, f.failing, nil)
}

func TestFailuresAreSummedUpByCauseAndListed(t *testing.T) {
	f := newFixture(t, "bad.jsonl", `{"id":1,"text":"x"}`+"\n{")
	for i := range wire.MaxSkippedFiles + 20 {
		f.write(fmt.Sprintf("locked/%03d.txt", i), ciphertext)
	}
	summary := check.Must(f.try(""))
	check.Equal(t, summary.Skipped, wire.MaxSkippedFiles+21)
	check.Equal(t, len(f.skipped), 1+namedPerCause)
	check.Equal(t, f.notes[len(f.notes)-1], "Skipped 115 more like this: it is binary, not text")
	check.Equal(t, f.failing.Count, wire.MaxSkippedFiles+21)
	check.Equal(t, len(f.failing.Files), wire.MaxSkippedFiles)
	check.Equal(t, f.failing.Files[1], wire.SkippedFile{Source: "docs/locked/000.txt", Reason: "it is binary, not text"})
}

func TestATouchOrARenameEmbedsNothingAgain(t *testing.T) {
	f := newFixture(t, "a.txt", "first", "sub/b.txt", "second", "c.png", "\x00\x00\x01")
	f.Embedder, f.plugins.quota = "m", 100
	index := func(want Summary, sources string) {
		f.sync("", want, sources)
		f.must(AwaitVectors(t.Context(), f.Options))
		check.Equal(t, f.plugins.embedded, 2)
	}
	index(Summary{Written: 3}, "docs/a.txt docs/c.png docs/sub/b.txt")
	f.must(os.Chtimes(f.path("a.txt"), time.Time{}, time.Unix(1, 0)))
	index(Summary{Written: 1, Unchanged: 2}, "docs/a.txt docs/c.png docs/sub/b.txt")
	f.must(errors.Join(os.Rename(f.path("sub/b.txt"), f.path("a much longer name.txt")), os.Rename(f.path("c.png"), f.path("d.png"))))
	index(Summary{Written: 2, Unchanged: 1, Deleted: 2}, "docs/a much longer name.txt docs/a.txt docs/d.png")
}

func TestAModelThatCannotBeHadLeavesTheVectorsPendingAndSaysWhy(t *testing.T) {
	f := newFixture(t, "a", "kettle")
	f.Embedder = "m"
	f.sync("", Summary{Written: 1}, "docs/a")
	check.Equal(t, f.found("kettle"), []string{"docs/a"})
	err := AwaitVectors(t.Context(), f.Options)
	if err == nil || !strings.Contains(err.Error(), "1 of 1 chunks still wait for their vectors: no model") {
		t.Fatalf("got %v", err)
	}
}

func TestWhatIsSavedDuringALongPassIsFoundBeforeItEnds(t *testing.T) {
	f := newFixture(t, "a", "old", "b", "other", ".gitignore", "ignored")
	ctx, cancel := context.WithCancel(t.Context())
	stalled, resume := make(chan struct{}), make(chan struct{})
	var once sync.Once
	watched := f.Options
	watched.Service = gate{f.Service, func(c ops.Call) error {
		first := false
		if c.Op == ops.Batch.Operation {
			once.Do(func() { first = true })
		}
		if first {
			close(stalled)
			<-resume
		}
		return nil
	}}
	passes, ended := make(chan Summary, 100), make(chan error)
	go func() {
		ended <- Watch(ctx, watched, check.Must(Folders([]string{f.docs}, "")), func(s Summary, _ error) { passes <- s })
	}()
	defer func() { cancel(); f.must(<-ended) }()
	awaitFound := func(q string, n int) {
		check.Eventually(t, func() error {
			if got := f.found(q); len(got) != n {
				return fmt.Errorf("%q finds %q", q, got)
			}
			return nil
		})
	}

	<-stalled
	f.write("a", "fresh", "new/note", "fresh", "ignored", "fresh")
	awaitFound("fresh", 2)
	check.Equal(t, len(passes), 0)
	close(resume)
	check.Equal(t, (<-passes).Deleted, 0)
	awaitFound("fresh", 2)
	check.Equal(t, f.sources(), "docs/a docs/b docs/new/note")
}
