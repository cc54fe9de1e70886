package core

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
)

func TestSearchSeesOneWholeRevisionOfASource(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		write := func(sections int) {
			u := Upsert{Source: "a", Revision: fmt.Sprint(sections)}
			for i := range sections {
				u.Sections = append(u.Sections, Section{ID: fmt.Sprint(i), Chunks: []Chunk{{Text: "tea"}}})
			}
			r.commit(Batch{Ops: puts(u, note(u.Revision, "keeps the segment"))})
		}
		write(1)
		ctx, stop := context.WithCancel(r.ctx)
		var reader sync.WaitGroup
		defer reader.Wait()
		defer stop()
		reader.Go(func() {
			for ctx.Err() == nil {
				answer, err := r.Search(r.ctx, Query{Q: "tea", Limit: 100})
				hits := answer.Results
				if err != nil || len(hits) == 0 || slices.ContainsFunc(hits, func(h Hit) bool { return h.Revision != fmt.Sprint(len(hits)) }) {
					t.Errorf("got %+v, %v", hits, err)
					return
				}
			}
		})
		for sections := 2; sections < 30; sections++ {
			write(sections)
		}
	})
}

func TestReceiptNamesNothingAndComesBeforeReplaces(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		request := Batch{Ops: append(notes(300), puts(replacing(note("secret-id", "r1"), ""))...), Stream: "secret-stream", Sequence: new(uint64(1))}
		r.commit(request)
		r.equal(r.commit(request).Outcome, Reconciled)
		r.remove("secret-id")
		advanceClock(3 * time.Minute)
		r.equal([]any{r.commit(request).Outcome, r.holds("secret-id"), r.holds("secret-stream"), r.status().Sources}, []any{Reconciled, false, false, 300})
	})
}

func TestOrderOfOpsOnOneSourceIsContent(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	request := Batch{Ops: puts(note("a", "r1"), note("a", "r2")), Stream: "s", Sequence: new(uint64(1))}
	r.commit(request)
	slices.Reverse(request.Ops)
	_, err := r.Batch(r.ctx, request)
	r.refused(err, ErrHashConflict)
}

func TestScopeOfANewerFormatIsRefusedByNameAndLeftUntouched(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		r.remove("n0001")
		r.must(r.engine.Close())
		key := slices.Max(slices.Collect(maps.Keys(r.objects("roots/"))))
		for k, data := range r.objects(key[:strings.LastIndex(key, "/")]) {
			root := []byte(data[:len(data)-4])
			binary.LittleEndian.PutUint32(root[4:], 99)
			root = binary.LittleEndian.AppendUint32(root, crc32.Checksum(root, crc32.MakeTable(crc32.Castagnoli)))
			r.must(store.Delete(r.ctx, k))
			r.must(store.Create(r.ctx, k, func(w io.Writer) error { _, err := w.Write(root); return err }))
		}
		before := store.Objects()
		r.start()
		_, searched := r.Search(r.ctx, Query{Q: "about"})
		_, written := r.Upsert(r.ctx, note("a", "r1"))
		_, dropped := r.Drop(r.ctx)
		_, ended := r.End(r.ctx)
		for _, err := range []error{searched, written, dropped, ended, r.Compact(r.ctx)} {
			e := r.refused(err, ErrUnavailable)
			r.equal([]any{e.Reason, strings.Contains(e.Message, "format 99")}, []any{"too_new", true})
		}
		advanceClock(time.Hour)
		r.equal(store.Objects(), before)
	})
}
