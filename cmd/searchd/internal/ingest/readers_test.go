package ingest

import (
	"testing"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

// declareReader has one that takes the steps read *.box, in folders and uploads.
func (f *fixture) declareReader(steps ...w.Step) {
	h := check.Must(host.New(host.Options{Plugins: map[string]host.Plugin{"box": {Module: w.Reader(f, steps...), Files: []string{"*.box"}}}}))
	f.Cleanup(func() { f.must(h.Close()) })
	f.Plugins, f.Service.(*ops.Local).Plugins = h, h
}

func letters(ids ...string) (steps []w.Step) {
	for _, id := range ids {
		steps = append(steps, w.Step{"document", id}, w.Step{"text", "letter " + id})
	}
	return steps
}

func TestAFolderFollowsItsReaders(t *testing.T) {
	f := newFixture(t, "a.box", "x", "b.md", "tea")
	f.sync("", Summary{Written: 2}, "docs/a.box docs/b.md")

	f.declareReader(letters("1", "2")...)
	f.sync("", Summary{Written: 2, Unchanged: 1, Deleted: 1}, "docs/a.box#1 docs/a.box#2 docs/b.md")
	f.sync("", Summary{Unchanged: 3}, "docs/a.box#1 docs/a.box#2 docs/b.md")

	f.declareReader(letters("2", "3")...)
	f.sync("", Summary{Written: 1, Unchanged: 2, Deleted: 1}, "docs/a.box#2 docs/a.box#3 docs/b.md")

	// A crash says nothing of the file, so what it had stays.
	f.declareReader(append(letters("4", "5"), w.Step{"trap"})...)
	f.sync("", Summary{Written: 1, Unchanged: 1, Skipped: 1}, "docs/a.box#2 docs/a.box#3 docs/a.box#4 docs/b.md")

	f.declareReader(w.Step{"fail", "it is locked"})
	f.sync("", Summary{Written: 1, Unchanged: 1, Deleted: 3, Skipped: 1}, "docs/a.box docs/b.md")
	check.Equal(t, f.skipped, []string{`a.box: reader "box": it is locked`})

	f.declareReader(letters("6")...)
	f.sync("", Summary{Written: 1, Unchanged: 1, Deleted: 1}, "docs/a.box#6 docs/b.md")
	f.Plugins = nil
	f.sync("", Summary{Written: 1, Unchanged: 1, Deleted: 1}, "docs/a.box docs/b.md")
}

func TestANewReaderHasOnlyItsOwnFilesReadAgain(t *testing.T) {
	f := newFixture(t, "a.box", "x", "b.md", "tea", "c.jsonl", twoRecords)
	check.Equal(t, f.reads(), 3)
	for _, id := range []string{"1", "2"} {
		f.declareReader(letters(id)...)
		check.Equal(t, f.reads(), 1)
		check.Equal(t, f.reads(), 0)
	}
	f.must(f.Encoding.UnmarshalText([]byte("koi8-r")))
	check.Equal(t, f.reads(), 3)
}

func TestAnUploadReplacesAllThatItsReaderGaveBefore(t *testing.T) {
	f := newFixture(t)
	upload := func(want string, steps ...w.Step) wire.FileResult {
		t.Helper()
		f.declareReader(steps...)
		result, err := ops.PutFile.Call(t.Context(), f.Service, f.Scope, wire.File{Source: "a.box", Body: []byte("x"), Fields: `{"team":"sales"}`, Embed: "later"})
		f.must(err)
		check.Equal(t, f.sources(), want)
		return result
	}
	check.Equal(t, upload("a.box#1 a.box#2", letters("1", "2")...).Records, 2)
	check.Equal(t, upload("a.box a.box#b.txt", w.Step{"set", "field.from", "ada"}, w.Step{"attachment", "b.txt", "tea"}).Deleted, 2)
	check.Equal(t, f.fieldsOf("a.box"), core.Fields{"from": "ada", "team": "sales", "file.name": "a.box", "file.folder": "", "file.type": "box"})
	check.Equal(t, f.fieldsOf("a.box#b.txt"), core.Fields{"team": "sales", "file.name": "b.txt", "file.folder": "", "file.type": "txt"})
	check.Equal(t, upload("a.box", w.Step{"decline"}).Deleted, 1)
	check.Equal(t, upload("a.box#1", letters("1")...).Deleted, 1)
}

func TestAFileOfWhichItsChunkerKeepsNothingSaysSo(t *testing.T) {
	f := newFixture(t, "a.html", "markup", "blank.txt", "", "b.md", "tea")
	f.sync("", Summary{Written: 3}, "docs/a.html docs/b.md docs/blank.txt")
	check.Equal(t, f.notes, []string{f.path("a.html") + ": " + files.EmptyNote})

	result := check.Must(ops.PutFile.Call(t.Context(), f.Service, f.Scope, wire.File{Source: "c.html", Body: []byte("markup"), Embed: "later"}))
	check.Equal(t, result.Notes, []string{files.EmptyNote})
}

func (f *fixture) fieldsOf(id string) core.Fields {
	scope := check.Must(f.Service.(*ops.Local).Engine.Scope(f.Scope))
	for u, err := range scope.Export(f.Context()) {
		if f.must(err); u.Source == id {
			return u.Fields
		}
	}
	return nil
}
