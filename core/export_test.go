package core

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
)

func (r *fixture) export() map[string]Upsert {
	r.t.Helper()
	all := map[string]Upsert{}
	for u, err := range r.Export(r.ctx) {
		r.must(err)
		all[u.Source] = u
	}
	return all
}

func TestExportRebuildsAScopeWithoutEmbeddingAgain(t *testing.T) {
	plugins, options := newLinePlugins()
	for _, embedder := range []string{"length", NoEmbedder} {
		from, to := newFixture(t, tempStore(t), options), newFixture(t, tempStore(t), options)
		from.put(Upsert{Source: "text", Text: new("one\nthree"), Embedder: embedder})
		from.commit(Batch{Ops: puts(note("gone", "r1"), Upsert{Source: "empty", Sections: []Section{}}, Upsert{
			Source: "full", Title: "T", At: "2026", Fields: Fields{"n": 1, "f": 2.0, "l": []any{"a", true}, "none": []any{}},
			Sections: []Section{{ID: "bare"}, {
				ID: "s", Heading: "H", Context: []string{"C", ""}, At: "2027", Location: []byte(`{"z":1.0}`),
				Chunks: []Chunk{{Text: "zero", Hash: hashOf('0')}, {Hash: hashOf('a')}},
			}},
		})})
		from.remove("gone")
		exported, calls := from.export(), len(plugins.calls)
		from.equal(slices.Sorted(maps.Keys(exported)), []string{"empty", "full", "text"})
		for id, u := range exported {
			one, err := from.Source(from.ctx, id)
			one.Origin = u.Origin
			from.equal([]any{one, err, from.put(u).Written, to.put(u).Written}, []any{u, nil, false, true})
			want, got := from.stored(id), to.stored(id)
			want.Version = got.Version
			to.equal(got, want)
		}
		to.equal([]any{to.status().Embedder, len(plugins.calls)}, []any{from.status().Embedder, calls})
		_, err := from.Source(from.ctx, "gone")
		from.refused(err, ErrNotFound)
	}
}

func TestExportKeepsToOneSnapshotAndStopsWhenCancelled(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(3)})
		r.put(note("last", "r1"))
		want, got := r.revisions(), map[string]string{}
		for u, err := range r.Export(r.ctx) {
			r.must(err)
			got[u.Source] = u.Revision
			r.commit(Batch{Ops: puts(note("last", "after "+u.Source), note("new", "r1"))})
			r.remove("n0002")
			r.must(r.Compact(r.ctx))
		}
		r.equal(got, want)

		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		var errs []error
		for _, err := range r.Export(ctx) {
			errs = append(errs, err)
			cancel()
		}
		r.equal(errs, []error{nil, context.Canceled})
	})
}

func TestFollowingChangesMissesNoWrite(t *testing.T) {
	withClock(t, func(r *fixture) {
		random := rand.New(rand.NewPCG(1, 2))
		written, seen := map[string]uint64{}, map[string]uint64{}
		var q ChangesQuery
		var last Change
		for step := 0; step < 40 || q.Cursor != ""; step++ {
			if step < 39 {
				var ops []Op
				for range 1 + random.IntN(4) {
					ops = append(ops, puts(note(fmt.Sprint(random.IntN(30)), fmt.Sprint(step)))...)
				}
				version := r.commit(Batch{Ops: ops}).Version
				for _, op := range ops {
					written[op.Upsert.Source] = version
				}
			}
			if step%13 == 12 {
				r.must(r.Compact(r.ctx))
				r.restart()
			}
			q.Limit = 1 + random.IntN(3)
			page, err := r.Changes(r.ctx, q)
			r.must(err)
			for _, c := range page.Sources {
				ordered := c.Version > last.Version || c.Version == last.Version && c.Source > last.Source
				r.equal([]any{ordered, c.Version}, []any{true, written[c.Source]})
				seen[c.Source], last = c.Version, c
			}
			if page.Next == nil {
				q = ChangesQuery{After: page.Version}
			} else {
				q.Cursor = *page.Next
				r.equal(len(page.Sources), q.Limit)
			}
		}
		r.equal(seen, written)

		r.remove(last.Source)
		page, err := r.Changes(r.ctx, ChangesQuery{})
		r.equal([]any{len(page.Sources), err}, []any{len(written) - 1, nil})
		page, err = r.Changes(r.ctx, ChangesQuery{After: 1<<64 - 1})
		r.equal([]any{len(page.Sources), err}, []any{0, nil})
		for _, bad := range []ChangesQuery{{Limit: 1001}, {Cursor: "docs-readme-file"}, {Cursor: "AAAA"}, {Cursor: formatCursor(1, "")}} {
			_, err := r.Changes(r.ctx, bad)
			r.refused(err, ErrInvalid)
		}
	})
}

func TestTimelineIsBoundedAndHasOnlyChangesSinceTheLastDrop(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(note("before", "r1"))
		_, err := r.Drop(r.ctx)
		r.must(err)
		start := time.Now().UTC()
		r.commit(Batch{Ops: notes(3)})
		advanceClock(time.Minute)
		r.remove("n0001")
		r.must(r.Compact(r.ctx))
		r.restart()
		commits, err := r.Timeline(r.ctx)
		r.equal([]any{commits, err}, []any{[]Commit{{4, start.Add(time.Minute), 0, 1, false}, {3, start, 3, 0, false}}, nil})

		for i := range 70 {
			r.put(note("a", fmt.Sprint(i)))
		}
		commits, err = r.Timeline(r.ctx)
		r.equal([]any{len(commits) > 32 && len(commits) <= 64, commits[0].Version, err}, []any{true, uint64(74), nil})
	})
}

func TestDamagedTextFailsAnExportButNotChangesOrTimeline(t *testing.T) {
	store := fakestore.New()
	r := newFixture(t, store, Options{})
	// Text with no word in it is nearly all of its segment.
	random, ops := rand.New(rand.NewPCG(3, 4)), notes(100)
	for _, op := range ops {
		text := make([]byte, 20_000)
		for i := range text {
			text[i] = "!#%&()*+-/<=>?[]"[random.IntN(16)]
		}
		op.Upsert.Sections[0].Chunks[0].Text = string(text)
	}
	r.commit(Batch{Ops: ops})
	r.must(r.engine.Close())
	r.store = tempStore(t)
	for key, data := range store.Objects() {
		if strings.HasPrefix(key, "data/") {
			data[len(data)/2] ^= 1
		}
		r.must(r.store.Create(r.ctx, key, func(w io.Writer) error { _, err := w.Write(data); return err }))
	}
	r.start()
	defer r.engine.Close()

	page, err := r.Changes(r.ctx, ChangesQuery{})
	r.equal([]any{len(page.Sources), err}, []any{100, nil})
	commits, err := r.Timeline(r.ctx)
	r.equal([]any{len(commits), err}, []any{1, nil})
	var errs []error
	for _, err := range r.Export(r.ctx) {
		errs = append(errs, err)
	}
	r.equal([]any{errs[0], errors.Is(errs[len(errs)-1], ErrCorrupt)}, []any{nil, true})
}

func TestAnOriginPinsItsRecordWithoutTheModelAndRefusesAnothersVectors(t *testing.T) {
	_, options := newLinePlugins()
	from, bare := newFixture(t, tempStore(t), options), newFixture(t, tempStore(t), Options{})
	from.put(Upsert{Source: "text", Text: new("one"), Embedder: "length"})
	u := from.export()["text"]
	u.Origin.Language = "german"
	bare.put(u)
	bare.equal(bare.export()["text"], u)

	u.Origin.Record.Probes[1] ^= 0x40
	_, err := from.Upsert(from.ctx, u)
	from.refused(err, ErrSpaceChanged)
	u.Origin.Record.Probes = nil
	_, err = from.Upsert(from.ctx, u)
	from.refused(err, ErrInvalid)
}
