package simulation

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core"
	"searchd/core/internal/fakestore"
	"searchd/internal/testkit/check"
)

// A pacedEmbedder is instant as "east", and takes timePerChunk for each chunk as "north".
type pacedEmbedder struct{ embedder }

const timePerChunk = 50 * time.Millisecond

func (pacedEmbedder) Embedder(name string) (core.Embedder, error) {
	return pacedEmbedder{embedder{name: name}}, nil
}

func (e pacedEmbedder) Embed(ctx context.Context, texts core.Texts) ([]core.Vector, error) {
	if e.name == "north" && texts.Scope != "" && !texts.Queries {
		select {
		case <-time.After(time.Duration(len(texts.Items)) * timePerChunk):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return slices.Repeat([]core.Vector{vectorOf[e.name]}, len(texts.Items)), nil
}

// New text arrives at a share of the speed of the new embedder, however the reindex fares. What
// is left shrinks at the difference of the two speeds, which sets the time that it may take.
func TestAReindexEndsInTimeUnderSteadyWritesAndSearches(t *testing.T) {
	for _, percent := range []int{10, 50, 80, 90} {
		t.Run(fmt.Sprint(percent, " percent"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { reindexUnderTraffic(t, percent) })
		})
	}
}

func reindexUnderTraffic(t *testing.T, percent int) {
	const (
		firstSources = 1000
		// Each write waits for the last commit at most once, and the manual bounds that wait.
		longestWait = 10 * time.Second
	)
	ctx := t.Context()
	engine := check.Must(core.Open(ctx, fakestore.New(), core.Options{CacheDir: t.TempDir(), Plugins: pacedEmbedder{}}))
	defer func() { check.NoError(t, engine.Close()) }()
	scope := check.Must(engine.Scope(scopeName))
	sent := 0
	newSources := func(count int) (b core.Batch) {
		for range count {
			sent++
			b.Ops = append(b.Ops, change{source: fmt.Sprint("s", sent), revision: fmt.Sprint("r", sent)}.op())
		}
		return b
	}
	first := newSources(firstSources)
	first.Ops[0].Upsert.Embedder = "east"
	check.Must(scope.Batch(ctx, first))

	var requests sync.WaitGroup
	defer requests.Wait()
	write := func(b core.Batch) {
		began := time.Now()
		if _, err := scope.Batch(ctx, b); err != nil {
			t.Errorf("a write failed: %v", err)
		}
		if status, _ := scope.ReindexStatus(ctx); status.State == core.ReindexRunning && time.Since(began) >= longestWait/2 {
			t.Errorf("a write waited %v for a commit that did not end the reindex", time.Since(began))
		}
	}
	const period = 100 * timePerChunk
	needed := firstSources * timePerChunk * 100 / time.Duration(100-percent)
	began := time.Now()
	check.Must(scope.Reindex(ctx, core.Reindex{Embedder: "north"}))
	for range time.Tick(period) {
		status := check.Must(scope.ReindexStatus(ctx))
		if status.State == core.ReindexPromoted {
			break
		}
		if status.Error != "" || time.Since(began) > needed+longestWait {
			t.Fatalf("after %v, of the %v that it needs, the reindex is at %+v", time.Since(began), needed, status)
		}
		b := newSources(percent)
		requests.Go(func() { write(b) })
		answer := check.Must(scope.Search(ctx, core.Query{Q: "common", Mode: core.Semantic, Limit: 1}))
		check.Equal(t, len(answer.Results), 1)
	}
	t.Logf("it took %v, and may take %v", time.Since(began), needed)
	requests.Wait()
	check.Equal(t, check.Must(scope.Status(ctx)).Sources, sent)
}
