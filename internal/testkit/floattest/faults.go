package floattest

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"searchd/internal/testkit/testenv"
)

func mapFloats(t *testing.T, fd, size, flags int) ([]byte, []float32) {
	data, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(data) })
	return data, unsafe.Slice((*float32)(unsafe.Pointer(&data[0])), size/4)
}

// A Fence is memory between two pages that fault when touched.
type Fence []float32

const fenceSize = 64 << 10 // bytes; a whole number of pages everywhere

// NewFence returns a Fence that lasts as long as the test.
func NewFence(t *testing.T) Fence {
	data, floats := mapFloats(t, -1, 3*fenceSize, unix.MAP_ANON|unix.MAP_PRIVATE)
	for _, guard := range [][]byte{data[:fenceSize], data[2*fenceSize:]} {
		if err := unix.Mprotect(guard, unix.PROT_NONE); err != nil {
			t.Fatal(err)
		}
	}
	return floats[fenceSize/4 : 2*fenceSize/4]
}

// AtStart copies v to just after the first guard page.
func (f Fence) AtStart(v []float32) []float32 { return f[:copy(f, v)] }

// AtEnd copies v to just before the second guard page.
func (f Fence) AtEnd(v []float32) []float32 { return f[len(f)-len(v):].AtStart(v) }

// Calls has a function for each kernel, which runs it at size n on slices that it
// gets from place.
type Calls map[string]func(n int, place func(n int) []float32)

// CheckBounds fails if a kernel touches memory just before or after its slices.
func CheckBounds(t *testing.T, calls Calls) {
	fences := []Fence{NewFence(t), NewFence(t), NewFence(t), NewFence(t)}
	values := Random(Seeded(), fenceSize/4)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for name, call := range calls {
		for _, side := range []func(Fence, []float32) []float32{Fence.AtStart, Fence.AtEnd} {
			for n := 1; n <= 200; n++ {
				used := 0
				place := func(n int) []float32 {
					used++
					return side(fences[used-1], values[:n])
				}
				if fault := PanicOf(func() { call(n, place) }); fault != nil {
					t.Fatalf("%s at size %d: %v", name, n, fault)
				}
			}
		}
	}
}

// CheckFaultsUnwind fails unless a fault on a truncated mapping, inside each
// kernel, is a panic that unwinds to the caller.
func CheckFaultsUnwind(t *testing.T, calls Calls) {
	testenv.FaultAddresses(t)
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
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for name, call := range calls {
		for _, n := range []int{1, 3, 128, 134} {
			var stack string
			fault := PanicOf(func() {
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
}
