package kernel

import (
	"math"
	"time"
)

type reader struct {
	read func()
	how  string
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
