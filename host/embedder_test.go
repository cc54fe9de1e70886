package host

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core"
	w "searchd/internal/testkit/wasmtest"
)

// The imports of an embedderGuest, by number.
const (
	embedderArg = iota
	embedderLog
	embedderDescribe
	embedderVector
	embedderTokenCount
	embedderUnavailable
	embedderMean
)

// An embedderGuest's data starts with the floats 1, 2 and NaN.
const embedderData = "\x00\x00\x80\x3f\x00\x00\x00\x40\x00\x00\xc0\x7f" + "role model dimensions window version 2 4097"

// words pushes the address and length of each, which must be in embedderData.
func words(each ...string) (code w.Code) {
	for _, word := range each {
		code = w.Do(code, w.Const(int32(strings.Index(embedderData, word)), int32(len(word))))
	}
	return code
}

func describing(key, value string) w.Code { return w.Do(words(key, value), w.Call(embedderDescribe)) }

// An embedderGuest is the bodies of the three entry points.
type embedderGuest struct{ describe, embed, count w.Code }

var (
	goodDescription = w.Do(describing("model", "role"), describing("dimensions", "2"), describing("window", "4097"))
	goodVector      = w.Call(embedderVector, 0, 2)
)

func (g embedderGuest) module() w.Module {
	if g.describe == nil {
		g.describe = goodDescription
	}
	entry := func(name string, body w.Code) w.Func {
		return w.Func{Name: name, Results: 1, Body: w.Do(body, w.Const(0))}
	}
	m := w.Module{
		Data: embedderData,
		Imports: []w.Func{
			{Name: "arg", Params: 4, Results: 1}, {Name: "log", Params: 3}, {Name: "describe", Params: 4}, {Name: "vector", Params: 2},
			{Name: "token_count", Params: 1}, {Name: "unavailable", Params: 2}, {Name: "mean", Params: 4},
		},
		Funcs: []w.Func{
			{Name: "searchd_abi_v1"}, entry("searchd_describe", g.describe), entry("searchd_embed", g.embed), entry("searchd_count_tokens", g.count),
		},
	}
	for i := range m.Imports {
		m.Imports[i].Module = "searchd_v1"
	}
	return m
}

func (g embedderGuest) load(t *testing.T, opts Options) core.Embedder {
	opts.Plugins = map[string]Plugin{"guest": {Module: g.module().Save(t)}}
	e, err := openHost(t, opts).Embedder("guest")
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestAnEmbedderNeedsNeitherTheSDKNorAModel(t *testing.T) {
	e := embedderGuest{w.Do(goodDescription, describing("version", "2")), goodVector, w.Call(embedderTokenCount, 7)}.load(t, Options{})
	version := "2"
	if model, err := e.Describe(t.Context()); err != nil || model.Window != 4097 || !model.Space.Equal(&core.Space{Model: "role", Dimensions: 2, Version: &version}) {
		t.Errorf("got %v, %v", model, err)
	}
	if vectors, err := e.Embed(t.Context(), core.Texts{Items: []string{"a"}}); err != nil || !slices.Equal(vectors[0], core.Vector{1, 2}) {
		t.Errorf("got %v, %v", vectors, err)
	}
	if count, err := e.CountTokens(t.Context(), "", "a"); err != nil || count != 7 {
		t.Errorf("got %d, %v", count, err)
	}
}

func TestAnEmbeddersOutputIsChecked(t *testing.T) {
	for phrase, guest := range map[string]embedderGuest{
		"must give model":       {describe: describing("model", "role")},
		"from 1 to 4096":        {describe: describing("dimensions", "4097")},
		`unknown key "role"`:    {describe: describing("role", "2")},
		"outside searchd_embed": {describe: goodVector},
		"0 vectors for 1 texts": {},
		"more vectors":          {embed: w.Do(goodVector, goodVector)},
		"vector of 1 values":    {embed: w.Call(embedderVector, 0, 1)},
		"NaN":                   {embed: w.Call(embedderVector, 4, 2)},
		"outside the memory":    {embed: w.Call(embedderVector, -4, 2)},
		"called mean wrongly":   {embed: w.Call(embedderMean, 0, 0, 1, 1)},
		"no count":              {embed: goodVector},
		"negative count":        {embed: goodVector, count: w.Call(embedderTokenCount, -1)},
	} {
		t.Run(phrase, func(t *testing.T) {
			e := guest.load(t, Options{})
			_, err := e.Embed(t.Context(), core.Texts{Items: []string{"a"}})
			if err == nil {
				_, err = e.CountTokens(t.Context(), "", "a")
			}
			wantFailure(t, err, `embedder "guest"`, phrase)
		})
	}
}

func TestAnEmbedderCanSayThatItIsUnavailable(t *testing.T) {
	e := embedderGuest{embed: w.Do(words("model dimensions"), w.Call(embedderUnavailable))}.load(t, Options{})
	_, err := e.Embed(t.Context(), core.Texts{Items: []string{"a"}})
	if !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.HasSuffix(err.Error(), ": model dimensions") {
		t.Errorf("got %v", err)
	}
}

// guestLines is a log that signals each line of a guest's.
type guestLines chan struct{}

func (lines guestLines) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "plugin log") {
		lines <- struct{}{}
	}
	return len(line), nil
}

func TestDocumentsUseEveryCoreAndAQueryWaitsForNoneOfThem(t *testing.T) {
	cores := runtime.GOMAXPROCS(0)
	callers := cores + embedderKind.SpareInstances
	started := make(guestLines, callers*cores)
	// For a document, it logs a line and never ends.
	role := w.Do(words("role"), w.Call(embedderArg, 0, 0))
	e := embedderGuest{embed: w.Do(
		role, w.Const(int32(len("query"))), w.Sub, w.If(w.Call(embedderLog, 0, 0, 0), w.Forever(role, w.Drop)), goodVector,
	)}.load(t, Options{Logger: slog.New(slog.NewTextHandler(started, &slog.HandlerOptions{Level: slog.LevelDebug}))})

	ctx, cancel := context.WithCancel(t.Context())
	var bulk sync.WaitGroup
	embedDocuments := func() {
		documents := slices.Repeat([]string{strings.Repeat("a", defaultBatchBytes)}, 2*cores)
		if _, err := e.Embed(ctx, core.Texts{Items: documents}); !errors.Is(err, context.Canceled) {
			t.Errorf("the documents ended with %v", err)
		}
	}
	bulk.Go(embedDocuments)
	for range cores {
		<-started
	}
	for range callers - 1 {
		bulk.Go(embedDocuments)
	}
	for range 3 {
		if _, err := e.Embed(t.Context(), core.Texts{Queries: true, Items: []string{"a"}}); err != nil {
			t.Error(err)
		}
	}
	if extra := len(started); extra > 0 {
		t.Errorf("documents took %d instances more than one a core", extra)
	}
	cancel()
	bulk.Wait()
}

func TestAnIdleEmbedderKeepsItsLastInstanceUnlessItIsLarge(t *testing.T) {
	const warmPages = 128 << 20 / pageSize
	for grown, want := range map[int32]int{warmPages - 1: 1, warmPages: 0} {
		synctest.Test(t, func(t *testing.T) {
			e := embedderGuest{describe: w.Do(goodDescription, w.Const(grown), w.MemoryGrow, w.Drop)}.load(t, Options{})
			if _, err := e.Describe(t.Context()); err != nil {
				t.Fatal(err)
			}
			time.Sleep(idleLimit + 1)
			synctest.Wait()
			if left := e.(*embedder).plugin.Stats().Instances; left != want {
				t.Errorf("after growing by %d pages, %d instances are left", grown, left)
			}
		})
	}
}
