//go:build unix && (amd64 || arm64)

package kernel

import (
	"testing"

	"searchd/internal/testkit/floattest"
)

func TestStreamKernelsReadEveryValue(t *testing.T) {
	const streams, run = 3, 64
	data := floattest.NewFence(t).AtEnd(make([]float32, streams*run))
	for _, k := range streamKernels() {
		for i := range data {
			clear(data)
			data[i] = 7
			if got := k.read(&data[0], streams, run, 1024); got != 7 {
				t.Fatalf("%v, %s: missed value %d", k.level, k.name, i)
			}
		}
	}
}
