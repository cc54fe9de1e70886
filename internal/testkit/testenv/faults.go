package testenv

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
)

// FaultAddresses prepares the calling goroutine for faults in a truncated mapping. It does
// nothing unless SEARCHD_TEST_QEMU is set, so that it can hide nothing on real hardware.
//
// Go tells such a fault from a nil pointer by its address, which on linux/arm64 it reads from
// the signal's context. For SIGBUS, qemu-user leaves there the address of the thread's last
// SIGSEGV, which at first is 0. So the goroutine keeps to one thread, and causes one.
func FaultAddresses(t testing.TB) {
	t.Helper()
	if os.Getenv("SEARCHD_TEST_QEMU") == "" {
		return
	}
	runtime.LockOSThread() // The thread ends with the test's goroutine.
	page, err := syscall.Mmap(-1, 0, os.Getpagesize(), syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		fault := recover()
		if _, ok := fault.(interface{ Addr() uintptr }); !ok {
			t.Errorf("writing to a forbidden page gave %v", fault)
		}
		if err := syscall.Munmap(page); err != nil {
			t.Error(err)
		}
	}()
	page[0] = 1
}
