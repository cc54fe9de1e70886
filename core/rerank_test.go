package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

// A rerankFunc is Plugins that have nothing but one reranker.
type rerankFunc func(context.Context, Candidates) ([]float32, error)

func (f rerankFunc) Chunker(string, string) (Chunker, error) { return nil, ErrInvalid }
func (f rerankFunc) Embedder(string) (Embedder, error)       { return nil, ErrInvalid }
func (f rerankFunc) Reranker(string) (Reranker, error)       { return f, nil }

func (f rerankFunc) Rerank(ctx context.Context, c Candidates) ([]float32, error) { return f(ctx, c) }

// checksumScore has few values, so that many tie.
func checksumScore(text string) float32 { return float32(crc32.ChecksumIEEE([]byte(text)) % 7) }

var byChecksum = rerankFunc(func(_ context.Context, c Candidates) (scores []float32, _ error) {
	for _, text := range c.Texts {
		scores = append(scores, checksumScore(text))
	}
	return scores, nil
})

func TestRerankingSortsTheFirstHitsAndPagesAreCutFromThat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	r := newFixture(t, tempStore(t), Options{Plugins: byChecksum})
	for range 4 {
		r.churn(random, map[string]Upsert{}, func(u *Upsert) {
			u.Title = ""
			for i := range u.Sections {
				u.Sections[i].Heading, u.Sections[i].Context = "", nil
			}
		})
	}
	moved := 0
	for range 200 {
		q := randomRanking(random)
		q.Depth, q.Rerank = 40, oneOf[Rerank](random, 1, 5, 33, 1000)
		plain := q
		plain.Offset, plain.Limit, plain.Rerank = 0, 1000, 0
		want := r.search(plain)
		first := want[:min(len(want), int(q.Rerank))]
		for i, hit := range first {
			score := float64(checksumScore(*hit.Text))
			hit.Scores.Rerank, hit.Explain.Rerank = &score, &Reranking{Score: score, FusedRank: i + 1}
		}
		slices.SortStableFunc(first, func(a, b Hit) int { return cmp.Compare(*b.Scores.Rerank, *a.Scores.Rerank) })
		for i := range want {
			if want[i].Rank != i+1 {
				want[i].Rank, moved = i+1, moved+1
			}
		}
		r.equal(r.search(q), pageOf(want, q))
	}
	if moved < 200 {
		t.Errorf("only %d hits moved", moved)
	}
}

func TestARerankerReadsHeadingsAndOneScopeAtATime(t *testing.T) {
	var mu sync.Mutex
	var calls []string
	r := newFixture(t, tempStore(t), Options{Plugins: rerankFunc(func(ctx context.Context, c Candidates) ([]float32, error) {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, fmt.Sprintf("%s %q %q", c.Scope, strings.TrimSpace(c.Query), c.Texts))
		return byChecksum(ctx, c)
	})})
	section := Section{ID: "1", Context: []string{"Tea", "Green"}, Heading: "Water", Chunks: []Chunk{{Text: "hot tea"}}}
	r.otherScope("a").put(Upsert{Source: "x", Title: "Tea", Sections: []Section{section}})
	r.otherScope("b").put(Upsert{Source: "y", Sections: []Section{{ID: "1", Chunks: []Chunk{{Text: "iced tea"}}}}})
	answer := r.jointly(Query{Q: "+tea -milk", Syntax: Web, Rerank: RerankUsual, Bare: true}, "a", "b")
	slices.Sort(calls)
	r.equal(calls, []string{`a "tea" ["Tea\nGreen\nWater\nhot tea"]`, `b "tea" ["iced tea"]`})
	r.equal(answer.Results[0].Snippet, "")
	r.equal(answer.Results[0].Text, (*string)(nil))
}

func TestTheUsualRerankIsThirtyHitsOrThePage(t *testing.T) {
	read := 0
	r := newFixture(t, tempStore(t), Options{Plugins: rerankFunc(func(ctx context.Context, c Candidates) ([]float32, error) {
		read = len(c.Texts)
		return byChecksum(ctx, c)
	})})
	var upserts []Upsert
	for i := range 40 {
		upserts = append(upserts, point(fmt.Sprint(i), "tea", 1, 0))
	}
	r.commit(Batch{Ops: puts(upserts...)})
	r.search(Query{Q: "tea"})
	r.equal(read, 0)
	for limit, want := range map[int]int{5: 30, 31: 31} {
		r.search(Query{Q: "tea", Limit: limit, Rerank: RerankUsual})
		r.equal(read, want)
	}
}

func TestASlowRerankerHoldsUpNoOtherSearchAndEndsAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t, fakestore.New(), Options{Plugins: rerankFunc(func(ctx context.Context, _ Candidates) ([]float32, error) {
			<-ctx.Done()
			return nil, errors.New("stopped")
		})})
		r.put(point("a", "tea", 1, 0))
		ctx, cancel := context.WithTimeout(r.ctx, time.Hour)
		defer cancel()
		var searches sync.WaitGroup
		for range 50 * runtime.GOMAXPROCS(0) {
			searches.Go(func() {
				if _, err := r.Search(ctx, Query{Q: "tea", Rerank: 1}); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			})
		}
		synctest.Wait()
		start := time.Now()
		r.equal(r.found(Query{Q: "tea"}), "a#s")
		r.remove("a")
		r.must(r.Compact(r.ctx)) // It waits for every snapshot that has the source.
		r.equal(time.Since(start) < time.Hour, true)
		searches.Wait()
	})
}

func TestRerankIsRefusedWhereItHasNothingToRead(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{Plugins: byChecksum})
	r.put(point("a", "tea", 1, 0))
	keyed := newKeyFixture(t, tempStore(t), "0123456789abcdef0123456789abcdef")
	keyed.put(Upsert{Source: "a", Sections: []Section{{ID: "1", Chunks: []Chunk{{Text: "tea"}}}}})
	without := newFixture(t, tempStore(t), Options{})
	without.put(point("a", "tea", 1, 0))
	for _, c := range []struct {
		*fixture
		q     Query
		words string
	}{
		{r, Query{Q: "tea", Rerank: 1001}, "1 to 1000"},
		{r, Query{Q: "tea", Rerank: -2}, "1 to 1000"},
		{r, Query{Vector: Vector{1, 0}, Space: plane, Rerank: 1}, "needs a q"},
		{r, Query{Q: "tea", Sort: &Sort{Field: "$at"}, Rerank: 1}, "leave one out"},
		{keyed.fixture, Query{Q: "tea", Rerank: 1}, "keyed terms"},
		{without, Query{Q: "tea", Rerank: 1}, "without rerankers"},
	} {
		_, err := c.Search(r.ctx, c.q)
		if message := r.refused(err, ErrInvalid).Message; !strings.Contains(message, "rerank") || !strings.Contains(message, c.words) {
			t.Errorf("got %q, want %q", message, c.words)
		}
	}
}

func TestARerankersBadOutputFailsTheSearch(t *testing.T) {
	for _, scores := range [][]float32{nil, {1, 2}, {float32(math.NaN())}} {
		r := newFixture(t, fakestore.New(), Options{Plugins: rerankFunc(func(context.Context, Candidates) ([]float32, error) { return scores, nil })})
		r.put(point("a", "tea", 1, 0))
		_, err := r.Search(r.ctx, Query{Q: "tea", Rerank: 1})
		r.refused(err, ErrPluginFailed)
	}
}
