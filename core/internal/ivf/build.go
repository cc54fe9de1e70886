package ivf

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/simd"
)

var (
	// Up to flatRows vectors make one list.
	flatRows = 4096
	// listRows is the mean length of a list among several.
	listRows = 128
	// rowsPerWorker keeps a small build on one core.
	rowsPerWorker = 16384
)

// Vectors are what an index is built from.
type Vectors struct {
	Rows, Dimensions int
	// At returns a row's vector. Several goroutines call it, under corrupt.Guard.
	At func(row uint32) []float32
	// Lists, unless nil, has each row's list in an earlier index. Keeping those
	// saves the clustering.
	Lists []uint32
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

// Build returns the bytes of an index. It runs under corrupt.Guard, on up to
// workers goroutines. One of them calls yield, unless it is nil, between tasks.
func Build(ctx context.Context, v Vectors, workers int, yield func()) ([]byte, error) {
	b := &builder{Vectors: v, ctx: ctx, yield: yield, workers: make([]worker, min(max(workers, 1), v.Rows/rowsPerWorker+1))}
	rows := make([]uint32, 0, v.Rows)
	for row := range uint32(v.Rows) {
		if !IsZero(v.At(row)) {
			rows = append(rows, row)
		}
	}
	lists := slices.DeleteFunc(b.split(rows), func(list []uint32) bool { return len(list) == 0 })
	data := b.write(lists)
	return data, b.err
}

// IsZero reports whether a vector has no direction, and so matches nothing.
func IsZero(v []float32) bool { return !slices.ContainsFunc(v, func(x float32) bool { return x != 0 }) }

func (b *builder) split(rows []uint32) [][]uint32 {
	if len(rows) <= flatRows {
		return [][]uint32{rows}
	}
	wanted := len(rows) / listRows
	if b.Lists != nil {
		owners := make([]uint32, len(rows))
		for i, row := range rows {
			owners[i] = b.Lists[row]
		}
		if had := int(slices.Max(owners)) + 1; had > 1 && had <= 2*wanted {
			return gather(rows, owners, had)
		}
	}
	return b.cluster(rows, wanted)
}

func (b *builder) write(lists [][]uint32) []byte {
	starts, numbers := make([]uint32, len(lists)+1), make([]uint32, len(lists))
	for i, list := range lists {
		starts[i+1], numbers[i] = starts[i]+uint32(batchesFor(len(list))), uint32(i)
	}
	batches := int(starts[len(lists)])
	data := make([]byte, size(b.Dimensions, len(lists), batches))
	copy(data, binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(lists))), uint64(batches)))
	r := packed.Reader(data)
	x := Read(&r, b.Dimensions)
	copy(x.starts, starts)

	fill := func(w *worker, list int, batches []byte, rows []uint32, vector func(uint32) []float32, extra func(uint32) float32) {
		centroid := x.Centroid(list)
		average(centroid, rows, vector)
		x.squares[list] = simd.Dot(centroid, centroid)
		w.encode(batches, centroid, rows, vector, extra)
	}
	b.each(len(lists), func(w *worker, i int) { fill(w, i, x.List(i), lists[i], b.At, func(uint32) float32 { return 0 }) })
	fill(&b.workers[0], len(lists), x.directory, numbers,
		func(list uint32) []float32 { return x.Centroid(int(list)) },
		func(list uint32) float32 { return x.Closeness(int(list), 0) })
	return data
}

// average sets mean to that of the rows, if there are any.
func average(mean []float32, rows []uint32, vector func(uint32) []float32) {
	if len(rows) == 0 {
		return
	}
	clear(mean)
	for i, row := range rows {
		if i+2 < len(rows) {
			simd.Prefetch(vector(rows[i+2]))
		}
		simd.Add(mean, vector(row))
	}
	for i := range mean {
		mean[i] /= float32(len(rows))
	}
}

// gather sorts rows into n lists by their owners.
func gather(rows, owners []uint32, n int) [][]uint32 {
	counts, lists, room := make([]int, n), make([][]uint32, n), make([]uint32, len(rows))
	for _, owner := range owners {
		counts[owner]++
	}
	for i, count := range counts {
		lists[i], room = room[:0:count], room[count:]
	}
	for i, owner := range owners {
		lists[owner] = append(lists[owner], rows[i])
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
					if task(&b.workers[w], i); w == 0 && b.yield != nil {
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
