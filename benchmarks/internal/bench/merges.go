package bench

import (
	"syscall"
	"time"
)

// AwaitMerges returns once this process has been all but idle for longer than the engine leaves a fresh segment unindexed.
func AwaitMerges() error {
	const quiet, idle = 4 * time.Second, 40 * time.Millisecond
	for before := -time.Hour; ; time.Sleep(quiet) {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			return err
		}
		used := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		if used-before < idle {
			return nil
		}
		before = used
	}
}
