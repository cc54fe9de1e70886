package vectors

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core"
	"searchd/internal/kernel"
)

// DefaultEffort is the setting of searchd's knob, in hundredths, that stands for effort 1.
const DefaultEffort = 100

// Semantic returns the scope's vector search. It has a thread for each client, garbage collection included.
func (s *Set) Semantic(scope *core.Scope) Variant {
	space := s.space()
	v := s.Searches("in process", func(q int, r Request) (core.Answer, error) {
		query := core.Query{
			Mode: core.Semantic, Vector: s.Query(q), Space: space, Limit: Top, Bare: true, Effort: float64(r.Setting) / DefaultEffort,
		}
		if r.Share != Unfiltered {
			query.Filter = core.Filter{filteredField: core.Filter{"$lt": r.Share}}
		}
		return scope.Search(context.Background(), query)
	})
	run := v.Run
	v.Run = func(r Request) (Pass, error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(r.Clients))
		return run(r)
	}
	return v
}

// HeldToAVX2 returns one of searchd's variants in process, with its kernels at that level.
func HeldToAVX2(v Variant) Variant {
	run := v.Run
	v.Run = func(r Request) (Pass, error) {
		defer kernel.Use(kernel.Active())
		kernel.Use(kernel.AVX2)
		return run(r)
	}
	return v
}

// A search asks searchd the set's qth query.
type search func(q int, r Request) (core.Answer, error)

// Searches makes a variant of one way to ask searchd.
func (s *Set) Searches(name string, ask search) Variant {
	run := func(r Request) (Pass, error) {
		passes := make([]Pass, r.Clients)
		var clients errgroup.Group
		for client := range passes {
			clients.Go(func() (err error) {
				passes[client], err = s.oneClient(ask, r, client*r.Count/r.Clients)
				return err
			})
		}
		err := clients.Wait()
		all := passes[0]
		for _, other := range passes[1:] {
			all.Seconds = append(all.Seconds, other.Seconds...)
		}
		return all, err
	}
	return Variant{Family: "searchd", Name: name, Knob: "effort in %", Least: core.MinEffort * DefaultEffort, Most: core.MaxEffort * DefaultEffort, Run: run}
}

// oneClient goes round the queries from the given one on, so that no two clients ask the same at once.
func (s *Set) oneClient(ask search, r Request, first int) (Pass, error) {
	pass := Pass{Seconds: make([]float64, r.Count), Rows: slices.Repeat([]int{-1}, r.Count*Top)}
	for i := range r.Count {
		start := time.Now()
		answer, err := ask(s.nthQuery((first+i)%r.Count, r.Count), r)
		pass.Seconds[i] = time.Since(start).Seconds()
		if err != nil {
			return pass, err
		}
		for rank, hit := range answer.Results {
			row, err := strconv.Atoi(hit.Source)
			if err != nil || row >= s.Count || !passes(row, r.Share) {
				return pass, fmt.Errorf("searchd found %q, which is deleted or fails the filter", hit.Source)
			}
			pass.Rows[i*Top+rank] = row
		}
	}
	return pass, nil
}
