package tensors

import (
	"errors"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"searchd/internal/testkit/check"
)

func TestPackedWeightsLieOffTheHeapAndGoWithClose(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	k, _ := newWorker(t)
	before, weights := heap(), k.Weights.tensors[large-1]
	_, err := weights.packed()
	check.NoError(t, err)
	if grown, size := heap()-before, 4*weights.rows*weights.columns; grown > size/2 {
		t.Errorf("packing %d bytes left %d on the heap", size, grown)
	}
	slab := k.Weights.copies.slabs[0]
	check.NoError(t, k.Weights.Close())
	if err := unix.Munmap(slab); !errors.Is(err, unix.EINVAL) {
		t.Errorf("the weights were still mapped after Close: %v", err)
	}
}

func TestAnArenaGivesAlignedPiecesThatDoNotOverlap(t *testing.T) {
	var a arena
	var pieces [][]float32
	for i, n := range []int{1, 17, slabBytes/4 - 48, 3, slabBytes/4 + 1, 5} {
		piece, err := a.floats(n)
		check.NoError(t, err)
		if at := uintptr(unsafe.Pointer(&piece[0])); len(piece) != n || at%cacheLine != 0 {
			t.Errorf("asked for %d values, and got %d at %#x", n, len(piece), at)
		}
		piece[0], piece[n-1] = float32(i), float32(i)
		pieces = append(pieces, piece)
	}
	for i, piece := range pieces {
		if piece[0] != float32(i) || piece[len(piece)-1] != float32(i) {
			t.Errorf("piece %d was overwritten", i)
		}
	}
	check.NoError(t, a.release())
}
