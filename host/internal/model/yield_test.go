package model

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

// With runtime.Gosched alone, the reader would wake only at the scheduler's own
// poll, tens of thousands of turns later.
func TestAYieldWakesThoseWhoWaitForTheNetwork(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	var woken atomic.Bool
	go func() {
		_, _ = in.Read(make([]byte, 1))
		woken.Store(true)
	}()
	runtime.Gosched()
	out.Close()

	var p poller
	defer p.close()
	for turns := 0; turns < 3 || !woken.Load(); turns++ {
		p.last = (time.Time{})
		if !p.yield() || turns == 100 {
			t.Fatalf("after %d turns, the reader is awake: %v", turns, woken.Load())
		}
	}
	p.last = time.Now().Add(time.Hour)
	if p.yield() {
		t.Error("it polled before its interval had passed")
	}
}
