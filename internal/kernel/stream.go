package kernel

import (
	"fmt"
	"math"
	"time"
)

type reader struct {
	read func()
	how  string
}

// A streamKernel only reads.
type streamKernel struct {
	name   string
	level  Level
	read   func(data *float32, streams, run, ahead int) float32
	aheads []int
}

// readAll reads data but for under two pages a stream. A run is whole pages and
// 384 bytes: a length that the kernel takes, and that starts the streams in
// different cache sets.
func (k streamKernel) readAll(data []float32, streams, ahead int) {
	const page, skew = 1024, 96
	require(covers(len(data), streams, page+skew), "too little data to stream")
	k.read(&data[0], streams, (len(data)/streams-skew)/page*page+skew, ahead)
}

func readers(data []float32) (all []reader) {
	for _, k := range streamKernels() {
		for _, ahead := range k.aheads {
			for _, streams := range []int{1, 4, 8, 12, 16, 24} {
				all = append(all, reader{
					read: func() { k.readAll(data, streams, ahead) },
					how:  fmt.Sprintf("%v, %d streams, %s, %d bytes ahead", k.level, streams, k.name, ahead),
				})
			}
		}
	}
	return all
}

// FastestRead tries every way that it has of merely reading data, of at least
// a megabyte, and returns the fastest with its description. For data far larger
// than the caches, that is the memory bandwidth of one thread.
func FastestRead(data []float32) (read func(), how string) {
	spare := make([]float32, 16<<10)
	copying := reader{how: "copy", read: func() {
		for rest := data; len(rest) > 0; {
			rest = rest[copy(spare, rest):]
		}
	}}
	fastest := time.Duration(math.MaxInt64)
	for _, r := range append(readers(data), copying) {
		for range 2 {
			start := time.Now()
			r.read()
			if took := time.Since(start); took < fastest {
				fastest, read, how = took, r.read, r.how
			}
		}
	}
	return read, how
}
