package core

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

// wordPlugins cuts text into chunks of as many words as fit. Its models are named for their windows,
// and take a tenth of a second for each text.
type wordPlugins struct {
	mu   sync.Mutex
	down bool
	// loads counts the descriptions, and texts has all that were embedded.
	loads int
	texts []string
}

type wordModel struct {
	*wordPlugins
	window int
}

const timePerText = 100 * time.Millisecond

func (p *wordPlugins) Chunker(string, string) (Chunker, error) { return p, nil }
func (p *wordPlugins) Identity() string                        { return "words" }

func (p *wordPlugins) Chunk(_ context.Context, doc Document) (Chunked, error) {
	section := Section{ID: "s"}
	for words := range slices.Chunk(strings.Fields(doc.Text), doc.MaxTokens) {
		section.Chunks = append(section.Chunks, Chunk{Text: strings.Join(words, " ")})
	}
	return Chunked{Sections: []Section{section}}, nil
}

func (p *wordPlugins) Embedder(name string) (Embedder, error) {
	window := slices.Index([]string{"", "one", "two", "three", "four"}, name)
	if window < 1 {
		return nil, &Error{Code: ErrInvalid, Message: "no such embedder"}
	}
	return wordModel{p, window}, nil
}

func (p *wordPlugins) setDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
}

func (p *wordPlugins) embedded() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.texts)
}

func (m wordModel) Describe(context.Context) (Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.loads++; m.down {
		return Model{}, &Error{Code: ErrEmbedderUnavailable, Message: "the hub answers 429"}
	}
	return Model{Space: Space{Model: fmt.Sprint("window ", m.window), Dimensions: 2}, Window: m.window}, nil
}

func (wordModel) CountTokens(_ context.Context, _, text string) (int, error) {
	return len(strings.Fields(text)), nil
}

func (m wordModel) Embed(ctx context.Context, texts Texts) (vectors []Vector, _ error) {
	for _, text := range texts.Items {
		if strings.Contains(text, "refused") {
			return nil, &Error{Code: ErrPluginFailed, Message: "it will not take that"}
		}
		vectors = append(vectors, []Vector{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}[crc32.ChecksumIEEE([]byte(text))%4])
	}
	if texts.Scope == "" || texts.Queries {
		return vectors, nil
	}
	select {
	case <-time.After(timePerText * time.Duration(len(vectors))):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.texts = append(m.texts, texts.Items...)
	return vectors, nil
}

// withWordModel runs a test in simulated time, on a directory whose scopes take the model "four".
func withWordModel(t *testing.T, test func(*fixture, *wordPlugins)) {
	synctest.Test(t, func(t *testing.T) {
		p := new(wordPlugins)
		test(newFixture(t, tempStore(t), Options{Plugins: p, Settings: func(string) Settings {
			s := DefaultSettings()
			s.Embedder = "four"
			return s
		}}), p)
	})
}

func later(source, text string) Upsert { return Upsert{Source: source, Text: &text, Embed: EmbedLater} }

// numbered returns so many words that no other source has.
func numbered(source string, words int) Upsert {
	var text strings.Builder
	for i := range words {
		fmt.Fprintf(&text, "%sw%d ", source, i)
	}
	return later(source, text.String())
}

func TestALaterScopeEndsAsOneThatWasEmbeddedAtOnce(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		p.setDown(true)
		atOnce := r.otherScope("at-once")
		var sources []Upsert
		for i, words := range []int{0, 3, 9, 2000, 30} {
			sources = append(sources, numbered(fmt.Sprint("s", i), words))
			r.put(sources[i])
		}
		before, versions := r.status(), r.versions()
		r.equal(before.PendingVectors, 7)
		tag := r.newRef("v1", Tag, "")
		r.equal(r.found(Query{Q: "s2w8"}), "s2#s")

		p.setDown(false)
		for range 600 { // The embedding takes a tenth of this.
			advanceClock(time.Second)
			r.equal(r.status().Erasure.Pending, false)
		}
		r.equal(r.status().PendingVectors, 0)
		r.equal(r.status().Version, before.Version)
		for i, now := range r.versions() {
			r.equal([]any{now.Source, now.Revision, now.Version}, []any{versions[i].Source, versions[i].Revision, versions[i].Version})
		}
		r.equal(len(p.embedded()), r.status().Chunks)

		for _, u := range sources {
			u.Embed = ""
			atOnce.put(u)
		}
		r.equal(r.export(), atOnce.export())
		r.equal(tag.export(), atOnce.export())
	})
}

func TestSourcesWithoutChunksFromBeforeTheModelAreMergedAndErasedLikeAnyOther(t *testing.T) {
	for _, vectors := range []string{Float32, Float16} {
		withWordModel(t, func(r *fixture, p *wordPlugins) {
			usual := r.options.Settings
			r.options.Settings = func(scope string) Settings {
				s := usual(scope)
				s.Vectors = vectors
				return s
			}
			r.restart()
			p.setDown(true)
			r.commit(Batch{Ops: puts(later("empty", ""), later("doomed", ""), numbered("full", 2000))})
			p.setDown(false)
			advanceClock(10 * time.Minute)
			r.equal(r.status().PendingVectors, 0)

			r.remove("doomed")
			advanceClock(3 * time.Minute)
			r.equal(r.status().Erasure.Pending, false)
			r.put(later("more", ""))
			r.must(r.Compact(r.ctx))
			r.equal(len(r.revisions()), 3)
			r.equal(r.status().Segments, 1)
			r.equal(len(r.search(Query{Q: "fullw7", Mode: Semantic})), 1)
		})
	}
}

func TestAScopeWithNoVectorYetNeedsNoModelAndSaysWhatHoldsItUp(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		r.options.LeaveVectorsPending = true
		r.restart()
		r.put(later("a", "copper kettle"))
		advanceClock(time.Hour)
		answer, err := r.Search(r.ctx, Query{Q: "kettle"})
		r.must(err)
		r.equal(len(answer.Results), 1)
		r.equal(answer.PendingVectors, 1)
		r.equal(r.found(Query{Q: "kettle", Mode: Semantic}), "")
		r.equal(r.status().Embedding, &Embedding{Embedder: "four", Idle: true})
		r.equal(r.engine.Stats().PendingVectors, int64(1))
		r.equal(p.loads, 0)

		p.setDown(true)
		r.options.LeaveVectorsPending = false
		r.restart()
		advanceClock(5 * time.Second)
		r.equal(r.status().Embedding, &Embedding{Embedder: "four", Error: "the hub answers 429", Failures: 3})
		r.refuse(Upsert{Source: "b", Text: new("now")}, ErrEmbedderUnavailable)
		r.refuse(Upsert{Source: "b", Text: new("words"), WordsOnly: true}, ErrSpaceChanged)
		advanceClock(24 * time.Hour)
		p.setDown(false)
		advanceClock(31 * time.Second)
		r.equal(r.status().Embedding, (*Embedding)(nil))
		r.equal(r.found(Query{Q: "copper kettle", Mode: Semantic}), "a#s")
	})
}

func TestALaterUpsertStillRefusesAnUnknownEmbedderOrValue(t *testing.T) {
	withWordModel(t, func(r *fixture, _ *wordPlugins) {
		u := later("a", "text")
		u.Embedder = "five"
		r.refuse(u, ErrInvalid)
		u.Embedder, u.Embed = "", "soon"
		r.refuse(u, ErrInvalid)
		r.equal(r.status().Exists, false)
	})
}

func TestTheNewestEditGoesFirstAndARestartEmbedsNothingTwice(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		var archive []Upsert
		for i := range 1000 {
			archive = append(archive, numbered(fmt.Sprint("old", i), 4))
		}
		r.commit(Batch{Ops: puts(archive...)})
		advanceClock(20 * time.Second)
		left := r.status().Embedding.SecondsLeft
		r.equal(time.Duration(left)*time.Second/(10*time.Second), time.Duration(r.status().PendingVectors)*timePerText/(10*time.Second))
		r.put(later("note", "saved just now"))
		advanceClock(7 * time.Second)
		r.equal(slices.Contains(p.embedded(), "saved just now"), true)
		for r.status().PendingVectors > 0 {
			r.restart()
			advanceClock(11 * time.Second)
		}
		r.equal(len(p.embedded()), 1001)
	})
}

func TestALaterEditKeepsTheVectorsOfItsUnchangedChunks(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		r.put(later("a", "a b c d e f g h"))
		advanceClock(time.Second)
		r.options.LeaveVectorsPending = true
		r.restart()
		r.put(later("a", "a b c d e f g changed"))
		r.equal(r.status().PendingVectors, 1)
		r.equal(r.found(Query{Q: "a b c d", Mode: Semantic}), "a#s")
		source, err := r.Source(r.ctx, "a")
		r.must(err)
		known, err := r.Known(r.ctx, []string{source.Sections[0].Chunks[0].Hash, source.Sections[0].Chunks[1].Hash})
		r.must(err)
		r.equal(known, []string{source.Sections[0].Chunks[0].Hash})

		r.options.LeaveVectorsPending = false
		r.restart()
		advanceClock(time.Second)
		r.equal(p.embedded(), []string{"a b c d", "e f g h", "e f g changed"})
	})
}

func TestAChunkIsNotRankedDownForLackingItsVector(t *testing.T) {
	withWordModel(t, func(r *fixture, _ *wordPlugins) {
		r.options.LeaveVectorsPending = true
		r.restart()
		r.put(Upsert{Source: "weak", Text: new("kettle and other things")})
		r.put(later("strong", "kettle"))
		for _, fusion := range []Fusion{FuseRanks, FuseScores} {
			hits := r.search(Query{Q: "kettle", Fusion: fusion, Include: []Include{IncludeExplain}})
			r.equal(hits[0].Source, "strong")
			r.equal(hits[0].Signals, []Mode{Lexical})
			r.equal(hits[0].Explain.Lexical.Share, hits[0].Score)
			r.equal(hits[0].Explain.Lexical.InLieu, hits[0].Score/2)
		}
		r.equal(r.search(Query{Q: "kettle", Mode: Lexical})[0].Score, 1.0/61)

		fresh := r.otherScope("fresh")
		fresh.put(later("new", "kettle"))
		parts, err := r.inParts(Query{Q: "kettle"}, r.part("fresh"), r.part("notes"))
		r.must(err)
		for _, answer := range []JointAnswer{r.jointly(Query{Q: "kettle"}, "fresh", "notes"), parts} {
			r.equal(answer.Results[2].Source, "weak")
			r.equal(answer.PendingVectors, 2)
		}
	})
}

func TestWhatASourceLeftBehindIsErasedWithItAndOneRefusalHoldsUpNoOther(t *testing.T) {
	for name, remove := range map[string]func(main, branch *fixture){
		"a delete":  func(_, branch *fixture) { branch.remove("secret") },
		"an upsert": func(_, branch *fixture) { branch.put(later("secret", "other")) },
		"a ref's end": func(main, branch *fixture) {
			main.newRef("keeper", Branch, "work").remove("secret")
			main.mustDeleteRef("work")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withWordModel(t, func(r *fixture, _ *wordPlugins) {
				r.put(later("first", "text"))
				work := r.newRef("work", Branch, "")
				work.commit(Batch{Ops: puts(later("secret", "zebra"), later("x", "refused"), later("y", "more"), later("z", "and more"))})
				advanceClock(time.Minute)
				r.equal(work.status().PendingVectors, 1)
				r.equal(work.status().Embedding.Error, "it will not take that")
				r.equal(len(r.sightings("zebra")) > 1, true)
				r.equal(work.status().Erasure.Pending, false)
				remove(r, work)
				advanceClock(3 * time.Minute)
				r.equal(r.sightings("zebra"), []Sighting{})
			})
		})
	}
}

func TestAnExportCarriesWhatIsPending(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		p.setDown(true)
		r.put(numbered("a", 9))
		moved := r.otherScope("moved")
		moved.put(r.export()["a"])
		p.setDown(false)
		advanceClock(time.Minute)
		r.equal(moved.status().Chunks, 3)
		r.equal(moved.export(), r.export())
	})
}

func TestAReindexToAShorterWindowLeavesWhatIsTooLongStale(t *testing.T) {
	withWordModel(t, func(r *fixture, _ *wordPlugins) {
		long, short := Upsert{Source: "long", Text: new("one two three four")}, Upsert{Source: "short", Text: new("one two")}
		r.commit(Batch{Ops: puts(long, short)})
		r.reindex(Reindex{Embedder: "two"})
		advanceClock(time.Minute)
		stale := func() []SourceInfo {
			page, err := r.Sources(r.ctx, SourcesQuery{Stale: true})
			r.must(err)
			return page.Sources
		}
		r.equal(len(stale()), 1)
		r.equal(r.put(short).Written, false)
		r.equal(r.put(long).Chunks, 2)
		r.equal(stale(), []SourceInfo{})
		r.equal(r.put(long).Written, false)
	})
}

func TestAFileThatGainsItsFieldsKeepsItsVectorsWithoutTheModel(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		u := Upsert{Source: "docs/plan.txt", Text: new("a b c d e"), DefaultTitle: "plan"}
		r.put(u)
		before, calls := r.export()[u.Source], len(p.embedded())
		p.setDown(true)
		for _, modified := range []string{"2024-01-01T00:00:00Z", "2025-01-01T00:00:00Z"} {
			u.Embed, u.Fields = EmbedLater, Fields{"file.name": "plan.txt", "file.modified": modified}
			r.equal(r.put(u).Written, true)
			after := r.export()[u.Source]
			r.equal(after.Sections, before.Sections)
			r.equal(after.Fields, u.Fields)
			r.equal(after.At, modified)
		}
		r.equal(len(p.embedded()), calls)
	})
}

func TestAnotherProcessMakesWhatADeadOneLeftPending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, p := fakestore.New(), new(wordPlugins)
		first := newFixture(t, store, Options{Plugins: p, LeaveVectorsPending: true})
		u := numbered("a", 8)
		u.Embedder = "four"
		first.put(u)
		second := newFixture(t, store, Options{Plugins: p})
		advanceClock(time.Minute)
		second.equal(second.status().PendingVectors, 0)
		second.equal(len(p.embedded()), 2)
	})
}
