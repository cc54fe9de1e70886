package core

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func quotaFixture(t *testing.T, sources, bytes *atomic.Int64) *fixture {
	return newFixture(t, tempStore(t), Options{Settings: func(string) Settings {
		s := DefaultSettings()
		s.MaxSources, s.MaxBytes = sources.Load(), bytes.Load()
		return s
	}})
}

func TestRacingWritesFillAQuotaOfSourcesExactly(t *testing.T) {
	var sources, bytes atomic.Int64
	sources.Store(5)
	r := quotaFixture(t, &sources, &bytes)
	_, err := r.Batch(r.ctx, Batch{Ops: notes(6)})
	r.refused(err, ErrFull)
	r.equal(r.status().Exists, false)

	var writers sync.WaitGroup
	var written atomic.Int64
	for _, op := range notes(20) {
		writers.Go(func() {
			if _, err := r.Upsert(r.ctx, *op.Upsert); err == nil {
				written.Add(1)
			}
		})
	}
	writers.Wait()
	r.equal(written.Load(), int64(5))
	r.equal(r.status().Sources, 5)
}

func TestAScopeOverItsQuotaOfSourcesCanStillChangeAndShrink(t *testing.T) {
	var sources, bytes atomic.Int64
	r := quotaFixture(t, &sources, &bytes)
	r.commit(Batch{Ops: puts(note("a", "r1"), note("b", "r1"), note("c", "r1"))})
	sources.Store(2)
	r.refuse(note("d", "r1"), ErrFull)
	r.put(note("a", "r2"))
	r.commit(Batch{Ops: append(puts(note("d", "r1")), Op{Delete: &Delete{Source: "b"}})})
	r.remove("c")
	r.equal(r.revisions(), map[string]string{"a": "r2", "d": "r1"})
}

func TestAQuotaOfBytesStopsWritesButNotRetriesOrDeletes(t *testing.T) {
	var sources, bytes atomic.Int64
	r := quotaFixture(t, &sources, &bytes)
	r.put(note("a", "r1"))
	big := note("b", "r1")
	big.Sections[0].Chunks[0].Text = strings.Repeat("word ", 200)
	bytes.Store(r.status().Bytes + 1000) // The id makes it 1,001.
	r.refuse(big, ErrFull)
	bytes.Add(1)
	r.put(big)

	bytes.Store(1)
	r.refuse(note("a", "r2"), ErrFull)
	r.equal(r.put(big).Written, false)
	r.equal(r.remove("a"), true)
}

func TestAQuotaStopsALogsWritesButNotItsMarkOrItsDeletes(t *testing.T) {
	var sources, bytes atomic.Int64
	sources.Store(1)
	r := quotaFixture(t, &sources, &bytes)
	_, err := r.Batch(r.ctx, Batch{Ops: notes(2), Mark: &MarkMove{To: Mark{Position: 2}}})
	r.equal(r.refused(err, ErrFull).Reason, "over_quota")
	r.commit(Batch{Ops: puts(note("a", "r1")), Mark: &MarkMove{To: Mark{Position: 1}}})
	bytes.Store(1)
	r.commit(Batch{Mark: &MarkMove{From: Mark{Position: 1}, To: Mark{Position: 2}}})
	r.commit(Batch{Ops: []Op{{Delete: &Delete{Source: "a"}}}, Mark: &MarkMove{From: Mark{Position: 2}, To: Mark{Position: 3}}})
	r.equal(r.status().Sources, 0)
}
