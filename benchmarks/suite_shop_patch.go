package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/shop"
)

func init() {
	bench.Register(bench.Suite{Name: "shop-patch", Order: 123, FullOnly: true, Profiles: true, Run: onShop(runPatch)})
}

const (
	patchBatch     = 100
	patchesASecond = 5000
	// The erasure of old values begins a third of the way to its deadline, so it runs for most of the span.
	patchSpan, patchErasure = 40 * time.Second, 30 * time.Second
)

// A patching changes one field of random records.
type patching struct {
	name, field string
	value       func(*rand.Rand) any
	// last has the newest value of each record that was patched.
	last map[string]any
	// times has the milliseconds of each batch.
	times []float64
}

func runPatch(r *shopRun) error {
	var brands []string
	for n := range min(10_000, r.records.Count()) {
		brands = append(brands, r.records.Record(n).Brand)
	}
	price := &patching{name: "a field that is not searchable", field: "price", value: func(random *rand.Rand) any { return float64(100*random.IntN(500)+49) / 100 }}
	brand := &patching{name: "a searchable field", field: "brand", value: func(random *rand.Rand) any { return brands[random.IntN(len(brands))] }}
	for _, p := range []*patching{price, brand} {
		err := r.serveShop(r.eraseWithin(patchErasure), func(s *server) error {
			if r.Profile != "" && p == brand { // It is the costlier, and takes all the steps of the other.
				return s.profile(r.Profile, r.span(patchSpan), func() error { return r.timePatches(s, p) })
			}
			return r.timePatches(s, p)
		})
		if err != nil {
			return fmt.Errorf("patching %s: %w", p.field, err)
		}
	}
	return nil
}

func (r *shopRun) timePatches(s *server, p *patching) error {
	var slack time.Duration
	var seconds float64
	written, err := s.writtenDuring(func() (err error) {
		slack, err = s.awaitErasure(r.span(patchErasure), func() (err error) {
			seconds, err = p.keepPatching(s, r.records.Count(), r.span(patchSpan))
			return err
		})
		return err
	})
	if err != nil {
		return err
	}
	if err := p.check(s); err != nil {
		return err
	}
	name, patches := "patches of "+p.name, float64(patchBatch*len(p.times))
	sorted := slices.Sorted(slices.Values(p.times))
	r.report(bench.Row{
		Name: name + ", in batches of 100", Ours: patches / seconds, Peer: patchesASecond, Ratio: patches / seconds / patchesASecond, Target: 1, Unit: "a second",
		Note: fmt.Sprintf("a batch: median %.1f ms, p99 %.1f ms; %.0f a second in the slowest tenth of them in a row", bench.Median(sorted), bench.Percentile99(sorted), p.slowestRate()),
	})
	r.report(bench.Row{
		Name: name + ", written for each", Ours: written / patches, Unit: "bytes",
		Note: fmt.Sprintf("%.0f MB for %.0f patches, with erasure, whose least slack was %.1f s of %v", written/1e6, patches, slack.Seconds(), r.span(patchErasure)),
	})
	return nil
}

// keepPatching sends one batch after another on one connection, and returns for how many seconds.
func (p *patching) keepPatching(s *server, records int, span time.Duration) (float64, error) {
	random, start := rand.New(rand.NewPCG(11, 12)), time.Now()
	for p.last = map[string]any{}; time.Since(start) < span; {
		ops := make([]object, patchBatch)
		for i := range ops {
			id, value := shop.ID(random.IntN(records)), p.value(random)
			ops[i], p.last[id] = object{"patch": object{"source": id, "fields": object{p.field: value}}}, value
		}
		body, err := json.Marshal(object{"ops": ops})
		if err != nil {
			return 0, err
		}
		took, err := s.post("batch", body, `"committed"`)
		if err != nil {
			return 0, err
		}
		p.times = append(p.times, took.Seconds()*1e3)
	}
	return time.Since(start).Seconds(), nil
}

func (p *patching) slowestRate() float64 {
	var slowest float64
	for tenth := range 10 {
		slowest = max(slowest, bench.Mean(p.times[tenth*len(p.times)/10:(tenth+1)*len(p.times)/10]))
	}
	return patchBatch * 1e3 / slowest
}

// check fails unless a sample of the records is found by its new values: by a filter, and a string as a word too.
func (p *patching) check(s *server) error {
	ids := slices.Sorted(maps.Keys(p.last))
	for i := 0; i < len(ids); i += 1 + len(ids)/100 {
		request := object{"filter": object{"$source": ids[i], p.field: p.last[ids[i]]}}
		if word, ok := p.last[ids[i]].(string); ok {
			request["syntax"], request["q"] = "web", p.field+":"+word
		}
		body, err := json.Marshal(request)
		if err != nil {
			return err
		}
		if _, err := s.post("search", body, ids[i]); err != nil {
			return err
		}
	}
	return nil
}
