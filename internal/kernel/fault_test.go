//go:build unix

package kernel

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func mapFloats(t *testing.T, fd, size, flags int) ([]byte, []float32) {
	data, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(data) })
	return data, unsafe.Slice((*float32)(unsafe.Pointer(&data[0])), size/4)
}

// A fence is memory between two pages that fault when touched.
type fence []float32

const fenceSize = 64 << 10 // bytes; a whole number of pages everywhere

func newFence(t *testing.T) fence {
	data, floats := mapFloats(t, -1, 3*fenceSize, unix.MAP_ANON|unix.MAP_PRIVATE)
	for _, guard := range [][]byte{data[:fenceSize], data[2*fenceSize:]} {
		if err := unix.Mprotect(guard, unix.PROT_NONE); err != nil {
			t.Fatal(err)
		}
	}
	return floats[fenceSize/4 : 2*fenceSize/4]
}

func (f fence) atStart(v []float32) []float32 { return f[:copy(f, v)] }
func (f fence) atEnd(v []float32) []float32   { return f[len(f)-len(v):].atStart(v) }

// kernelCalls runs each kernel at size n, on slices that it gets from place.
var kernelCalls = map[string]func(n int, place func(n int) []float32){
	"Dot":       func(n int, p func(int) []float32) { Dot(p(n), p(n)) },
	"Dots":      func(n int, p func(int) []float32) { Dots(p(n%27+1), p(n), p((n%27+1)*n)) },
	"Add":       func(n int, p func(int) []float32) { Add(p(n), p(n)) },
	"Normalize": func(n int, p func(int) []float32) { Normalize(p(n)) },
	"LayerNorm": func(n int, p func(int) []float32) { LayerNorm(p(2*n), p(n), p(n), 1e-5) },
	"softmax":   func(n int, p func(int) []float32) { softmax(p(n), 1) },
	"gelu":      func(n int, p func(int) []float32) { gelu(p(n)) },
	"Attention": func(n int, p func(int) []float32) {
		tokens := n%19 + 1
		Attention(p(tokens*n), p(3*tokens*n), tokens, 1, n, nil)
	},
	"MatMul": func(n int, p func(int) []float32) {
		rows, in := n%7+1, n%11+1
		m := &Matrix{data: p(wholePanels(n) * in), out: n, in: in}
		MatMul(p(rows*n), p(rows*in), rows, m, p(n), Epilogue(n%3))
	},
}

func TestKernelsStayBetweenGuardPages(t *testing.T) {
	fences := []fence{newFence(t), newFence(t), newFence(t), newFence(t)}
	values := random(seeded(), fenceSize/4)
	atEachLevel(t, func(t *testing.T) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		for name, call := range kernelCalls {
			for _, side := range []func(fence, []float32) []float32{fence.atStart, fence.atEnd} {
				for n := 1; n <= 200; n++ {
					used := 0
					place := func(n int) []float32 {
						used++
						return side(fences[used-1], values[:n])
					}
					if fault := panicOf(func() { call(n, place) }); fault != nil {
						t.Fatalf("%s at size %d: %v", name, n, fault)
					}
				}
			}
		}
	})
}

func TestFaultOnATruncatedMappingUnwinds(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "vectors"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(fenceSize); err != nil {
		t.Fatal(err)
	}
	_, gone := mapFloats(t, int(file.Fd()), fenceSize, unix.MAP_SHARED)
	if err := file.Truncate(0); err != nil {
		t.Fatal(err)
	}
	atEachLevel(t, func(t *testing.T) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		for name, call := range kernelCalls {
			for _, n := range []int{1, 3, 128, 134} {
				var stack string
				fault := panicOf(func() {
					defer func() {
						runtime.GC() // scans the stack with the kernel still on it
						stack = string(debug.Stack())
					}()
					call(n, func(n int) []float32 { return gone[:n] })
				})
				if _, ok := fault.(interface{ Addr() uintptr }); !ok || !strings.Contains(stack, "testing.tRunner") {
					t.Fatalf("%s at size %d: recovered %v from\n%s", name, n, fault, stack)
				}
			}
		}
	})
}
