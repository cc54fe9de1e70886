package ivf

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"searchd/core/internal/corrupt"
	"searchd/internal/kernel"
	"searchd/simd"
)

const (
	// Up to flatRows vectors make one list.
	flatRows = 16384
	// listRows is the mean number of rows at home in a list among several.
	listRows = 128
	// rowsPerWorker keeps a small build on one core.
	rowsPerWorker = 16384
)

// Vectors are what an index is built from.
type Vectors struct {
	Rows, Dimensions int
	// At returns a row's vector. Several goroutines call it, under corrupt.Guard.
	At func(row uint32) []float32
	// Places, unless nil, has each row's place in an earlier index. Keeping those
	// saves the clustering.
	Places []Place
}

type builder struct {
	Vectors
	ctx     context.Context
	yield   func()
	workers []worker
	// err is the first failure, after which no task runs.
	err error
}

type worker struct {
	encoder
	assigner
}

func newBuilder(ctx context.Context, v Vectors, workers int, yield func()) *builder {
	return &builder{Vectors: v, ctx: ctx, yield: yield, workers: make([]worker, min(max(workers, 1), v.Rows/rowsPerWorker+1))}
}

// Build returns the bytes of an index. It runs under corrupt.Guard, on up to
// workers goroutines. One of them calls yield, unless it is nil, between tasks.
func Build(ctx context.Context, v Vectors, workers int, yield func()) (Bytes, error) {
	b := newBuilder(ctx, v, workers, yield)
	rows := make([]uint32, 0, v.Rows)
	for row := range uint32(v.Rows) {
		if !IsZero(v.At(row)) {
			rows = append(rows, row)
		}
	}
	data := b.write(slices.DeleteFunc(b.split(rows), func(l list) bool { return len(l.home) == 0 }))
	return data, b.err
}

// IsZero reports whether a vector has no direction, and so matches nothing.
func IsZero(v []float32) bool { return !slices.ContainsFunc(v, func(x float32) bool { return x != 0 }) }

// A list's centroid is the mean of the rows whose home it is. The spilled ones do not count.
type list struct{ home, spilled []uint32 }

func (b *builder) split(rows []uint32) []list {
	if len(rows) <= flatRows {
		return []list{{home: rows}}
	}
	wanted := len(rows) / listRows
	if b.Places != nil {
		places, had := make([]Place, len(rows)), 0
		for i, row := range rows {
			places[i], had = b.Places[row], max(had, int(b.Places[row].Home)+1)
		}
		if had > 1 && had <= 2*wanted {
			return gather(rows, places, had)
		}
	}
	return b.cluster(rows, wanted)
}

func (b *builder) write(lists []list) Bytes {
	starts := make([]uint32, len(lists)+1)
	for i, l := range lists {
		starts[i+1] = starts[i] + uint32(batchesFor(len(l.home)+len(l.spilled)))
	}
	data, x := blank(b.Dimensions, starts)
	data.Lists = make([]byte, x.batches*x.batchSize)
	b.each(len(lists), func(w *worker, i int) {
		from, to := x.Span(i)
		w.fill(&x, i, lists[i], data.Lists[from:to], b.At)
	})
	b.workers[0].fillDirectory(&x)
	return data
}

// fill computes the centroid of list i, and the codes in its batches, which must be zeros.
func (w *worker) fill(x *Index, i int, l list, batches []byte, vector func(uint32) []float32) {
	centroid := x.Direction(i)
	clear(centroid)
	average(centroid, l.home, vector)
	w.encode(batches, centroid, slices.Concat(l.home, l.spilled), vector)
	x.lengths[i] = float32(math.Sqrt(float64(simd.Dot(centroid, centroid))))
	simd.Normalize(centroid)
}

// fillDirectory treats the directions as the vectors of one more list.
func (w *worker) fillDirectory(x *Index) {
	directory := list{home: make([]uint32, x.Lists())}
	for i := range directory.home {
		directory.home[i] = uint32(i)
	}
	w.fill(x, x.Lists(), directory, x.directory, func(i uint32) []float32 { return x.Direction(int(i)) })
}

// average sets mean to that of the rows, if there are any.
func average(mean []float32, rows []uint32, vector func(uint32) []float32) {
	if len(rows) == 0 {
		return
	}
	clear(mean)
	for i, row := range rows {
		if i+2 < len(rows) {
			kernel.Prefetch(vector(rows[i+2]))
		}
		kernel.Add(mean, vector(row))
	}
	for i := range mean {
		mean[i] /= float32(len(rows))
	}
}

// gather sorts rows into n lists by their places.
func gather(rows []uint32, places []Place, n int) []list {
	lists := make([]list, n)
	for i, p := range places {
		lists[p.Home].home = append(lists[p.Home].home, rows[i])
		if int(p.Second) < n {
			lists[p.Second].spilled = append(lists[p.Second].spilled, rows[i]|spillBit)
		}
	}
	return lists
}

// each runs n short tasks on the workers.
func (b *builder) each(n int, task func(w *worker, i int)) {
	if b.err != nil {
		return
	}
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, len(b.workers))
	for w := range b.workers {
		group.Go(func() {
			errs[w] = corrupt.Guard(func() error {
				for i := int(next.Add(1)) - 1; i < n && b.ctx.Err() == nil; i = int(next.Add(1)) - 1 {
					task(&b.workers[w], i)
					if w == 0 && b.yield != nil {
						b.yield()
					}
				}
				return b.ctx.Err()
			})
		})
	}
	group.Wait()
	b.err = errors.Join(errs...)
}
