package host

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/internal/fair"
	w "searchd/internal/testkit/wasmtest"
)

// descending calls itself as many times as its argument says.
var descending = w.Func{Params: 1, Body: w.Do(w.Code{0x20, 0}, w.If(w.Code{0x20, 0}, w.Const(1), w.Sub, w.Call(fnExtra)))}

func TestMisbehavingGuestsWriteNothingWhileSearchesAreAnswered(t *testing.T) {
	const late = "more than its limit of 100ms"
	chunk := w.Call(fnChunk, 0, 4, 0, 0)
	chunkers := map[string]struct {
		body w.Code
		want string
	}{
		"loop":        {w.Forever(), late},
		"sleep":       {w.Do(w.Const(64+28, 1<<20), w.Store, w.Call(fnPoll, 64, 128, 1, 192), w.Drop), late},
		"log-flood":   {w.Forever(w.Call(fnLog, 3, 0, pageSize)), late},
		"recursion":   {w.Call(fnExtra, -1), "stack overflow"},
		"trap":        {w.Unreachable, "unreachable"},
		"exit":        {w.Call(fnExit, 3), "exit_code(3)"},
		"bad-load":    {w.Do(w.Const(-4), w.Load, w.Drop), "out of bounds"},
		"bad-pointer": {w.Call(fnChunk, -2, 4, 0, 0), "outside its memory"},
		"bad-utf8":    {w.Call(fnChunk, 0, 5, 0, 0), "not valid UTF-8"},
		"memory":      {w.Forever(w.Const(64), w.MemoryGrow, w.Const(1), w.Add, w.Code{0x0d, 0}, w.Unreachable), "limit of 16 MiB of memory"},
		"table":       {w.Forever(w.GrowTable(0, 1<<14), w.Const(1), w.Add, w.Code{0x0d, 0}, w.Unreachable), "unreachable"},
		"output":      {w.Forever(chunk), "more than 100000 chunks"},
		"own-message": {w.Do(w.Call(fnFail, 0, 4), returning(1)), ": weed"},
	}
	embedders := map[string]struct {
		body w.Code
		want string
	}{
		"nan":           {w.Call(embedderVector, 4, 2), "NaN"},
		"embedder-loop": {w.Forever(), late},
	}

	plugins := map[string]Plugin{}
	declare := func(name string, m w.Module, want string) {
		decl := Plugin{Module: m.Save(t), Memory: 16 << 20}
		if want == late {
			decl.Timeout = 100 * time.Millisecond
		}
		plugins[name] = decl
	}
	declare("sound", testGuest("rose", chunk), "")
	for name, c := range chunkers {
		// Each has made a good chunk before it goes wrong.
		m := testGuest("weed\xff", chunk, c.body)
		m.Funcs, m.Tables = append(m.Funcs, descending), []int{0}
		declare(name, m, c.want)
	}
	for name, e := range embedders {
		declare(name, embedderGuest{embed: e.body, count: w.Call(embedderTokenCount, 1)}.module(), e.want)
	}

	store, err := dir.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	engine, err := core.Open(t.Context(), store, core.Options{Plugins: openHost(t, Options{Plugins: plugins})})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	garden, gardenErr := engine.Scope("garden")
	empty, emptyErr := engine.Scope("empty")
	write := func(scope *core.Scope, chunker, embedder string) error {
		_, err := scope.Upsert(t.Context(), core.Upsert{Source: "bed", Text: new(chunker), Chunker: chunker, Embedder: embedder})
		return err
	}
	if err := errors.Join(gardenErr, emptyErr, write(garden, "sound", core.NoEmbedder)); err != nil {
		t.Fatal(err)
	}

	// attempt searches and collects garbage for as long as a write takes.
	attempt := func(t *testing.T, write func() error) error {
		result := make(chan error, 1)
		go func() { result <- write() }()
		for ended, searches := false, 1; !ended; searches++ {
			ended = len(result) > 0
			runtime.GC()
			answer, err := garden.Search(t.Context(), core.Query{Q: "rose weed"})
			if err != nil || len(answer.Results) != 1 || answer.Results[0].Snippet != "rose" {
				t.Fatalf("search %d gave %+v, %v", searches, answer.Results, err)
			}
		}
		return <-result
	}
	for name, c := range chunkers {
		t.Run(name, func(t *testing.T) {
			wantFailure(t, attempt(t, func() error { return write(garden, name, core.NoEmbedder) }), fmt.Sprintf("chunker %q", name), c.want)
		})
	}
	for name, e := range embedders {
		t.Run(name, func(t *testing.T) {
			wantFailure(t, attempt(t, func() error { return write(empty, "sound", name) }), fmt.Sprintf("embedder %q", name), e.want)
		})
	}
	if commits, err := garden.Timeline(t.Context()); err != nil || len(commits) != 1 {
		t.Errorf("%d commits, %v", len(commits), err)
	}
	if _, err := empty.Source(t.Context(), "bed"); !errors.Is(err, core.ErrNotFound) {
		t.Errorf("reading what failed to embed gave %v", err)
	}
}

func TestCallsMayNestToTheStacksLimitAndNoFurther(t *testing.T) {
	// A frame of descending counts as 75 bytes, and the entry point's as 66.
	const memory, deepest = 16 << 20, (1<<20-66)/75 - 1
	descend := func(depth int32) error {
		guest := testGuest("", w.Call(fnExtra, depth), w.Call(fnExtra, depth))
		guest.Funcs = append(guest.Funcs, descending)
		c := loadGuest(t, guest, Plugin{Memory: memory}, Options{})
		// Neither a call that has returned nor an earlier entry uses up any room.
		_, first := c.Chunk(t.Context(), documentOf(""))
		_, second := c.Chunk(t.Context(), documentOf(""))
		return errors.Join(first, second)
	}
	if err := descend(deepest); err != nil {
		t.Error(err)
	}
	wantFailure(t, descend(deepest+1), "stack overflow", "limit of 1 MiB", "plugins.guest.memory")
}

func TestTablesMayGrowToTheirLimitAndNoFurther(t *testing.T) {
	const memory, entries = 1 << 20, 8192
	run := func(tables []int, grow int32) error {
		guest := testGuest("", w.GrowTable(0, grow), w.Const(1), w.Add, w.If(returning(0)), returning(7))
		guest.Tables = tables
		_, err := loadGuest(t, guest, Plugin{Memory: memory}, Options{}).Chunk(t.Context(), documentOf(""))
		return err
	}
	if err := errors.Join(run([]int{entries}, 0), run([]int{2}, entries-2), run([]int{0, 0}, entries/2)); err != nil {
		t.Error(err)
	}
	wantFailure(t, run([]int{2}, entries-1), "status 7")
	wantFailure(t, run([]int{0, 0}, entries/2+1), "status 7")
	wantFailure(t, run([]int{entries, 1}, 0), "8193 entries, over the limit of 8192", "plugins.guest.memory")
}

// callNumberIn is callNumber for a document of one scope.
func callNumberIn(t *testing.T, c core.Chunker, scope string) string {
	t.Helper()
	doc := documentOf("")
	doc.Scope = scope
	out, err := c.Chunk(t.Context(), doc)
	if err != nil {
		t.Fatal(err)
	}
	return chunkTexts(out)[0]
}

func TestAnInstanceServesOneScopeUnlessItsPluginIsTrusted(t *testing.T) {
	for trusted, want := range map[bool]string{false: "11212", true: "12345"} {
		c := loadGuest(t, testGuest("0", counter), Plugin{Trusted: trusted}, Options{})
		got := ""
		for _, scope := range []string{"a", "b", "a", "", "b"} {
			got += callNumberIn(t, c, scope)
		}
		if got != want {
			t.Errorf("trusted is %v: calls were numbers %s of their instances, want %s", trusted, got, want)
		}
	}
	if !findChunker(t, openHost(t, Options{}), "plain", "").(plainChunker).plugin.Trusted {
		t.Error("a built-in plugin is not trusted")
	}
}

func TestAnEmbeddersInstanceServesOneScope(t *testing.T) {
	// Both entry points count their calls in the word at address 512.
	count := w.Do(w.Const(512, 512), w.Load, w.Const(1), w.Add, w.Store)
	e := embedderGuest{embed: w.Do(count, goodVector), count: w.Do(count, w.Const(512), w.Load, w.Call(embedderTokenCount))}.load(t, Options{})
	if _, err := e.Embed(t.Context(), core.Texts{Scope: "a", Items: []string{"x"}}); err != nil {
		t.Fatal(err)
	}
	for scope, want := range map[string]int{"a": 2, "b": 1} {
		if got, err := e.CountTokens(t.Context(), scope, "x"); got != want || err != nil {
			t.Errorf("the call of %s was number %d of its instance, want %d; error %v", scope, got, want, err)
		}
	}
}

func TestManyScopesKeepNoMoreInstancesThanThePoolsBound(t *testing.T) {
	c := loadGuest(t, testGuest("0", counter), Plugin{}, Options{})
	bound := poolSize(chunkerKind) + reservedSlots
	for i := range bound + 1 {
		callNumberIn(t, c, fmt.Sprint(i))
	}
	if kept, dropped := callNumberIn(t, c, "1"), callNumberIn(t, c, "0"); instances(c) != bound || kept != "2" || dropped != "1" {
		t.Errorf("%d instances, want %d; the oldest two scopes' calls were numbers %s and %s", instances(c), bound, dropped, kept)
	}
}

func TestOneScopesStuckCallsDoNotStallAnother(t *testing.T) {
	c := loadGuest(t, spinner(), Plugin{Timeout: time.Hour}, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	var results []<-chan error
	for range poolSize(chunkerKind) {
		results = append(results, spin(ctx, c))
	}
	callNumberIn(t, c, "other")
	if _, err := c.Chunk(fair.WithCaller(t.Context(), "another key"), documentOf("")); err != nil {
		t.Error(err)
	}
	cancel()
	for _, result := range results {
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOneScopesStuckDocumentsDoNotStallAnothersEmbedding(t *testing.T) {
	e := embedderGuest{embed: goodVector}.load(t, Options{})
	bulk := e.(*embedder).model.Bulk
	for range bulk.Shared {
		if err := bulk.Acquire(t.Context(), "stuck"); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := e.Embed(t.Context(), core.Texts{Scope: "other", Items: []string{"x"}}); err != nil {
		t.Error(err)
	}
}
