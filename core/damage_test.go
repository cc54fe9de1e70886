package core

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/handle"
)

var damageSpace = &Space{Model: "m", Dimensions: 3}

// batchWithLargeReceipt has enough outcomes for a blob.
func batchWithLargeReceipt() Batch {
	b := Batch{Stream: "s", Sequence: new(uint64(1))}
	for i := range 600 {
		b.Ops = append(b.Ops, Op{Delete: &Delete{Source: fmt.Sprint("x", i)}})
	}
	b.Ops = append(b.Ops, Op{Delete: &Delete{Source: "gone"}})
	return b
}

// objectsToDamage returns the objects of a scope with two segments, a dead row and a
// blob.
func objectsToDamage(t *testing.T) map[string]string {
	r := newFixture(t, fakestore.New(), Options{})
	tagged := withVector("b", "r1", 'b', Vector{0, 1, 0})
	tagged.Title, tagged.At, tagged.Fields = "Tea", "2026", Fields{"kind": "green"}
	r.commit(Batch{Ops: puts(withVector("a", "r1", 'a', Vector{1, 0, 0}), tagged, withVector("gone", "r1", 'c', Vector{0, 0, 1}))})
	r.put(withVector("d", "r1", 'd', Vector{1, 1, 0}))
	r.commit(batchWithLargeReceipt())
	r.equal(len(r.objects("data/")), 3)
	return r.objects("")
}

// askEverything asks everything of a scope. An answer is nil where it was ErrCorrupt.
func (r *fixture) askEverything(what string) (answers []any) {
	add := func(answer any, err error) {
		if errors.Is(err, ErrCorrupt) {
			answer = nil
		} else if err != nil {
			r.t.Fatalf("%s: question %d gave %v", what, len(answers), err)
		}
		answers = append(answers, answer)
	}
	for _, q := range []Query{
		{Q: "about tea", Vector: Vector{1, 2, 3}, Space: damageSpace, Include: includes},
		{Q: "about", Fields: Fields{"kind": "green"}, After: new("2000")},
	} {
		answer, err := r.Search(r.ctx, q)
		add(answer.Results, err)
	}
	add(r.Sources(r.ctx, SourcesQuery{}))
	add(r.Known(r.ctx, []string{hashOf('a'), hashOf('c'), hashOf('d')}))
	add(r.Batch(r.ctx, batchWithLargeReceipt()))
	add(r.Upsert(r.ctx, withVector("d", "r1", 'd', Vector{1, 1, 0})))
	return answers
}

func TestDamageAnywhereGivesAnErrorOrTheRightAnswer(t *testing.T) {
	for _, when := range []string{"before the start", "before first use", "after use"} {
		t.Run(when, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { damageEverywhere(t, when) })
		})
	}
}

func damageEverywhere(t *testing.T, when string) {
	objects, store := objectsToDamage(t), tempStore(t)
	keys := slices.Sorted(maps.Keys(objects))
	newestRoot := keys[slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, "roots/") })]
	r := &fixture{t: t, ctx: t.Context(), store: store}
	for key, data := range objects {
		r.must(store.Create(r.ctx, key, func(w io.Writer) error {
			_, err := io.WriteString(w, data)
			return err
		}))
	}
	try := func(what, key string, damaged []byte) []any {
		write := func(data []byte, at int64) {
			r.must(os.WriteFile(store.Path(key), data, 0o600))
			r.must(os.Chtimes(store.Path(key), time.Time{}, time.Unix(at, 0))) // The file system's clock is coarse.
		}
		defer write([]byte(objects[key]), 1)
		if when == "before the start" {
			write(damaged, 2)
		}
		r.start()
		defer func() { r.must(r.engine.Close()) }()
		if when != "before the start" {
			r.status()
			if when == "after use" {
				r.askEverything(what)
			}
			write(damaged, 2)
			time.Sleep(handle.InspectEvery)
		}
		return r.askEverything(what)
	}

	right := try("no damage", newestRoot, []byte(objects[newestRoot]))
	r.equal(slices.Contains(right, nil), false)
	step, noticed := 7, 0
	if testing.Short() {
		step = 41
	}
	for _, key := range keys {
		for at := 0; at < len(objects[key]); at += step {
			flipped := []byte(objects[key])
			flipped[at] ^= 1 << (at % 8)
			for _, damaged := range [][]byte{flipped, flipped[:at]} {
				what := fmt.Sprintf("byte %d of %s, of which %d are left", at, key, len(damaged))
				for i, answer := range try(what, key, damaged) {
					if answer == nil {
						noticed++
					} else if !reflect.DeepEqual(answer, right[i]) || key == newestRoot && when == "before the start" {
						t.Fatalf("%s: question %d gave %+v", what, i, answer)
					}
				}
			}
		}
	}
	r.equal(noticed > 0, true)
}

func TestDamageAfterUseIsNeitherWrittenOnNorMergedAway(t *testing.T) {
	for _, silent := range []bool{false, true} {
		store := tempStore(t)
		r := newFixture(t, store, Options{})
		r.put(note("a", "first"))
		r.put(note("b", "second"))
		r.equal(r.revisions(), map[string]string{"a": "first", "b": "second"})
		for key, data := range r.objects("data/") {
			info, err := os.Stat(store.Path(key))
			r.must(err)
			r.must(os.WriteFile(store.Path(key), []byte(strings.Replace(data, "first", "worst", 1)), 0o600))
			stamp := info.ModTime()
			if !silent {
				stamp = stamp.Add(time.Second)
			}
			r.must(os.Chtimes(store.Path(key), time.Time{}, stamp))
		}
		if silent {
			_ = r.refused(r.Compact(r.ctx), ErrCorrupt)
		}
		_ = r.refuse(replacing(note("a", "r2"), "worst"), ErrCorrupt)
		dropped, err := r.Drop(r.ctx)
		r.equal([]any{dropped, err}, []any{true, nil})
	}
}

func TestDroppingADamagedRootKeepsTheVersionRisingAndTheEndForGood(t *testing.T) {
	for _, ended := range []bool{false, true} {
		store := tempStore(t)
		r := newFixture(t, store, Options{})
		r.put(note("a", "r1"))
		version := r.put(note("a", "r2")).Version
		if ended {
			_, err := r.End(r.ctx)
			r.must(err)
		}
		r.must(r.engine.Close())
		r.must(os.Truncate(store.Path(slices.Min(slices.Collect(maps.Keys(r.objects("roots/"))))), 9))
		r.start()
		_ = r.refuse(note("b", "r1"), ErrCorrupt)
		_, err := r.Drop(r.ctx)
		r.must(errors.Join(err, r.Compact(r.ctx)))
		r.equal(len(r.objects("data/")), 0)
		if ended {
			_ = r.refuse(note("b", "r1"), ErrEnded)
		} else {
			r.equal(r.put(note("b", "r1")).Version > version, true)
		}
	}
}
