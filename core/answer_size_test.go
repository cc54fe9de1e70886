package core

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"searchd/internal/budget"
)

// withLargeFields returns a source of 1,000 sections, whose fields have so many KiB.
func withLargeFields(id string, kib int) Upsert {
	u := Upsert{Source: id, Fields: Fields{}}
	for i := range kib {
		name := fmt.Sprint("f", i/256)
		items, _ := u.Fields[name].([]any)
		u.Fields[name] = append(items, strings.Repeat("x", 1024))
	}
	for i := range 1000 {
		u.Sections = append(u.Sections, Section{ID: fmt.Sprint(i), Chunks: []Chunk{{Text: "tea"}}})
	}
	return u
}

func (r *fixture) refusedAsTooLarge(_ any, err error) {
	r.t.Helper()
	r.equal(strings.Contains(r.refused(err, ErrInvalid).Message, "64 MiB on an answer"), true)
}

func TestAnAnswerThatRepeatsLargeFieldsIsRefusedPastItsLimit(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(withLargeFields("a", 4096))
	q := Query{Q: "tea", Limit: 15, Include: []Include{IncludeFields}}
	r.equal(len(r.search(q)), 15)
	for _, q.Limit = range []int{16, 1000} {
		r.refusedAsTooLarge(r.Search(r.ctx, q))
		r.refusedAsTooLarge(r.engine.Search(r.ctx, JointQuery{Scopes: []string{r.name, "other"}, Query: q}))
		r.refusedAsTooLarge(r.inParts(q, r.part(r.name)))
	}
}

func TestTheHitsOfSeveralScopesCountTowardsOneLimit(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(withLargeFields("a", 100))
	r.otherScope("other").put(withLargeFields("a", 100))
	q := Query{Q: "tea", Limit: 1000, Include: []Include{IncludeFields}}
	r.refusedAsTooLarge(r.engine.Search(r.ctx, JointQuery{Scopes: []string{r.name, "other"}, Query: q}))
}

func TestExplainingManyWordsForManyHitsIsRefusedPastTheLimit(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(withLargeFields("a", 0))
	q := Query{Q: "tea", Limit: 1000, Include: []Include{IncludeExplain}}
	for i := range 1500 {
		q.Q += fmt.Sprint(" ", i)
	}
	r.refusedAsTooLarge(r.Search(r.ctx, q))
	q.Limit = 100
	r.equal(len(r.search(q)[99].Explain.Lexical.Words), 1501)
}

func TestAnAnswerIsChargedToTheMemoryOfReads(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(withLargeFields("a", 100))
	reads, q := budget.New(10<<20, 0), Query{Q: "tea", Limit: 20, Include: []Include{IncludeFields}}
	search := func() (*budget.Meter, error) {
		meter := reads.Meter(0, reads.Size())
		_, err := r.Search(budget.WithMeter(r.ctx, meter), q)
		return meter, err
	}
	first, err := search()
	r.must(err)
	second, err := search()
	r.equal(err, budget.ErrBusy)
	first.Release()
	second.Release()
	_, err = search()
	r.must(err)
}

func TestBuildingAnAnswerLooksAtItsContext(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(withLargeFields("a", 10))
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.options.Observe = func(work Work, _ time.Duration, _ error) {
		if work == WorkLexicalLeg {
			cancel()
		}
	}
	r.restart()
	_, err := r.Search(ctx, Query{Q: "tea", Limit: 1000, Include: []Include{IncludeFields}})
	r.equal(errors.Is(err, context.Canceled), true)
}
