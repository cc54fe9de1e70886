package core

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestASearchWithinAFilterEqualsOneOfOnlyWhatPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := strings.Fields("kettle settle nettle tea teal team pot post port")
	all := newFixture(t, tempStore(t), Options{})
	upserts := make([]Upsert, 600)
	for i := range upserts {
		u := note(fmt.Sprintf("n%03d", i), "r")
		u.Fields = Fields{"n": int64(random.IntN(100))}
		for range 1 + random.IntN(9) {
			u.Sections[0].Chunks[0].Text += " " + vocabulary[random.IntN(1+random.IntN(len(vocabulary)))]
		}
		upserts[i] = u
	}
	// The search meets a merged segment with a deleted row, and a fresh one.
	all.commit(Batch{Ops: puts(upserts[:200]...)})
	all.commit(Batch{Ops: puts(upserts[200:400]...)})
	all.must(all.Compact(all.ctx))
	all.commit(Batch{Ops: puts(upserts[400:]...)})
	all.remove(upserts[0].Source)
	for _, percent := range []int64{3, 80, 100} {
		passing := newFixture(t, tempStore(t), Options{})
		passing.commit(Batch{Ops: puts(slices.DeleteFunc(slices.Clone(upserts[1:]), func(u Upsert) bool { return u.Fields["n"].(int64) >= percent })...)})
		for i, text := range []string{"kettle pot", "nettle", "port te", "teapot settle", "nettle teal team post port"} {
			q := Query{Q: text, Match: []Match{MatchAny, MatchMost}[i/3], Typos: true, Prefix: true, Count: true, Include: []Include{IncludeExplain}}
			q.Stats, q.Ranges = []string{"n"}, Ranges{"n": {int64(2), int64(50)}}
			if i%2 == 1 {
				q.Boost, q.Group = []Boost{{Field: "n"}}, GroupByField("n")
			}
			want, err := passing.Search(all.ctx, q)
			all.must(err)
			q.Within = Filter{"n": Filter{"$lt": percent}}
			got, err := all.Search(all.ctx, q)
			all.must(err)
			all.equal(len(got.Results) > 0, true)
			all.equal(got.Results, want.Results)
			all.equal(got.Total, want.Total)
			all.equal(got.Stats, want.Stats)
			all.equal(got.Ranges, want.Ranges)
		}
	}
}

// BenchmarkWithin shows what it costs to hide all but a share of 100,000 sources.
func BenchmarkWithin(b *testing.B) {
	r := newFixture(b, tempStore(b), Options{})
	for batch := range 10 {
		upserts := make([]Upsert, 10_000)
		for i := range upserts {
			upserts[i] = note(fmt.Sprintf("w%d v%d", i%97, batch*len(upserts)+i), "r")
			upserts[i].Fields = Fields{"n": int64(i % 100)}
		}
		r.commit(Batch{Ops: puts(upserts...)})
	}
	for _, percent := range []int64{1, 50} {
		f := Filter{"n": Filter{"$lt": percent}}
		for _, q := range []Query{{Q: "about w7", Filter: f}, {Q: "about w7", Within: f}} {
			b.Run(fmt.Sprintf("percent=%d/within=%t", percent, q.Within != nil), func(b *testing.B) {
				for b.Loop() {
					_, err := r.Search(r.ctx, q)
					r.must(err)
				}
			})
		}
	}
}
