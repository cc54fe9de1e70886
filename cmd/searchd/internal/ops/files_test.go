package ops_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
)

// stallingPlugins keeps each text whole. Its embedder stalls on a text with the word
// "stall" until resume is closed.
type stallingPlugins struct{ resume chan struct{} }

func (p stallingPlugins) Chunker(string, string) (core.Chunker, error) { return p, nil }
func (p stallingPlugins) Embedder(string) (core.Embedder, error)       { return p, nil }
func (stallingPlugins) Identity() string                               { return "whole" }

func (stallingPlugins) Chunk(_ context.Context, doc core.Document) (core.Chunked, error) {
	return core.Chunked{Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: doc.Text}}}}}, nil
}

func (stallingPlugins) Describe(context.Context) (core.Model, error) {
	return core.Model{Space: core.Space{Model: "m", Dimensions: 1}, Window: 512}, nil
}

func (stallingPlugins) CountTokens(_ context.Context, _, text string) (int, error) {
	return len(text), nil
}

func (p stallingPlugins) Embed(_ context.Context, texts core.Texts) ([]core.Vector, error) {
	if slices.ContainsFunc(texts.Items, func(text string) bool { return strings.Contains(text, "stall") }) {
		<-p.resume
	}
	return slices.Repeat([]core.Vector{{1}}, len(texts.Items)), nil
}

// A stalledUpload is an engine in simulated time, in which an upload of the records 1 and 2
// to t.csv of scope s is stuck in its embedder. The scope has a branch named draft.
type stalledUpload struct {
	*testing.T
	svc     ops.Service
	plugins stallingPlugins
	stalled <-chan error
}

func withStalledUpload(t *testing.T, test func(u stalledUpload)) {
	synctest.Test(t, func(t *testing.T) {
		u := stalledUpload{T: t, plugins: stallingPlugins{make(chan struct{})}}
		store, err := dir.Open(t.TempDir())
		u.must(err)
		settings := core.DefaultSettings()
		settings.Embedder = "m"
		engine, err := core.Open(t.Context(), store, core.Options{Plugins: u.plugins, Settings: func(string) core.Settings { return settings }})
		u.must(err)
		defer func() { u.must(errors.Join(engine.Close(), store.Close())) }()
		u.svc = &ops.Local{Engine: engine}
		u.must(<-u.put(t.Context(), "s", "", "t.csv", "0,old"))
		scope, err := engine.Scope("s")
		u.must(err)
		_, err = scope.CreateRef(t.Context(), "draft", core.NewRef{Kind: core.Branch})
		u.must(err)
		u.stalled = u.put(t.Context(), "s", "", "t.csv", "1,stall", "2,green")
		if len(u.stalled) > 0 {
			t.Fatalf("the upload did not stall: %v", <-u.stalled)
		}
		test(u)
	})
}

func (u stalledUpload) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

// put starts an upload, and lets it get as far as it can.
func (u stalledUpload) put(ctx context.Context, scope, ref, file string, rows ...string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := ops.PutFile.Call(ctx, ops.At(u.svc, ref), scope, wire.File{Source: file, Body: []byte("id,text\n" + strings.Join(rows, "\n"))})
		done <- err
	}()
	time.Sleep(time.Second)
	return done
}

func (u stalledUpload) resume() {
	close(u.plugins.resume)
	u.must(<-u.stalled)
}

func (u stalledUpload) expectRecords(want ...string) {
	u.Helper()
	var got []string
	for id, err := range ops.SourceLister(u.svc, "s").IDs(u.Context(), "t.csv") {
		u.must(err)
		got = append(got, id)
	}
	if !slices.Equal(got, want) {
		u.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUploadThatIsStuckInItsEmbedderHoldsUpNoOtherScopeRefOrFile(t *testing.T) {
	withStalledUpload(t, func(u stalledUpload) {
		defer u.resume()
		others := [][3]string{{"s", "draft", "t.csv"}}
		for i := range 10 {
			others = append(others, [3]string{fmt.Sprint("s", i), "", "t.csv"}, [3]string{"s", "", fmt.Sprint(i, ".csv")})
		}
		for _, other := range others {
			select {
			case err := <-u.put(u.Context(), other[0], other[1], other[2], "1,black"):
				u.must(err)
			default:
				u.Errorf("the upload to %q waits", other)
			}
		}
	})
}

func TestTwoVersionsOfAFileCannotMissEachOthersRecords(t *testing.T) {
	for _, ref := range []string{"", core.MainRef} {
		withStalledUpload(t, func(u stalledUpload) {
			second := u.put(u.Context(), "s", ref, "t.csv", "2,green", "3,white")
			u.expectRecords("t.csv#0")
			u.resume()
			u.must(<-second)
			u.expectRecords("t.csv#2", "t.csv#3")
		})
	}
}

func TestAnUploadStopsWaitingForItsFileWhenItsContextEnds(t *testing.T) {
	withStalledUpload(t, func(u stalledUpload) {
		ctx, cancel := context.WithCancel(u.Context())
		second := u.put(ctx, "s", "", "t.csv", "3,white")
		cancel()
		if err := <-second; !errors.Is(err, context.Canceled) {
			u.Errorf("got %v, want the context's error", err)
		}
		u.resume()
		u.expectRecords("t.csv#1", "t.csv#2")
	})
}
