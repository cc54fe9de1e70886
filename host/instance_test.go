package host

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core"
	"searchd/host/internal/runtime"
	w "searchd/internal/testkit/wasmtest"
)

// unlessEmpty runs body only when the call has some input.
func unlessEmpty(body ...w.Code) w.Code { return w.Do(w.Call(fnInputLen), w.If(body...)) }

// counter adds one to the word at address 0, and makes a chunk of its low byte.
var counter = w.Do(w.Const(0, 0), w.Load, w.Const(1), w.Add, w.Store, w.Call(fnChunk, 0, 1, 0, 0))

// callNumber returns which call of its instance this was, for a guest that runs
// counter on the data "0".
func callNumber(t *testing.T, c core.Chunker) string {
	t.Helper()
	out, err := c.Chunk(t.Context(), documentOf(""))
	if err != nil {
		t.Fatal(err)
	}
	return chunkTexts(out)[0]
}

func TestAMisbehavingCallFailsAloneAndLosesItsInstance(t *testing.T) {
	// branching calls itself twice until its argument is zero: no loop, and little stack.
	again := w.Do(w.Code{0x20, 0}, w.Const(1), w.Sub, w.Call(fnExtra))
	branching := w.Func{Params: 1, Body: w.Do(w.Code{0x20, 0}, w.If(again, again))}
	// A subscription at address 64 to the clock, whose timeout is at byte 24.
	sleep := w.Do(w.Const(64+28, 1<<20), w.Store, w.Call(fnPoll, 64, 128, 1, 192), w.Drop)
	const late = "more than its limit of 50ms"
	for name, c := range map[string]struct {
		body w.Code
		want string
	}{
		"loop":           {w.Forever(), late},
		"recursion":      {w.Call(fnExtra, 60), late},
		"bulk fills":     {w.Do(w.Const(500), w.MemoryGrow, w.Drop, w.Forever(w.Const(8, 0, 500*pageSize), w.MemoryFill)), late},
		"slow imports":   {w.Forever(w.Call(fnRandom, 8, pageSize-8), w.Drop), late},
		"sleep":          {sleep, late},
		"trap":           {w.Unreachable, "unreachable"},
		"bad load":       {w.Do(w.Const(-4), w.Load, w.Drop), "out of bounds"},
		"exit":           {w.Call(fnExit, 0), "exit_code(0)"},
		"stack overflow": {w.Call(fnExtra, -1), "stack overflow"},
	} {
		t.Run(name, func(t *testing.T) {
			guest := testGuest("0", counter, unlessEmpty(c.body))
			guest.Funcs = append(guest.Funcs, branching)
			decl := Plugin{Timeout: 50 * time.Millisecond}
			if c.want != late {
				decl.Timeout = 0
			}
			chunker := loadGuest(t, guest, decl, Options{})
			_, err := chunker.Chunk(t.Context(), documentOf("x"))
			wantFailure(t, err, c.want)
			if n := callNumber(t, chunker); n != "1" {
				t.Errorf("the next call was number %s of its instance", n)
			}
		})
	}
}

func TestAnInstanceThatReportsAFailureIsKept(t *testing.T) {
	c := loadGuest(t, testGuest("0", counter, unlessEmpty(returning(1))), Plugin{}, Options{})
	_, err := c.Chunk(t.Context(), documentOf("x"))
	wantFailure(t, err)
	if n := callNumber(t, c); n != "2" {
		t.Errorf("the next call was number %s of its instance", n)
	}
}

func TestAnInstanceThatOneCallBloatsIsReplaced(t *testing.T) {
	for pages, want := range map[int32]string{4: "2", 5: "1"} {
		c := loadGuest(t, testGuest("0", counter, w.Const(pages), w.MemoryGrow, w.Drop), Plugin{Memory: 16 * pageSize}, Options{})
		callNumber(t, c)
		if n := callNumber(t, c); n != want {
			t.Errorf("after growing by %d pages of 16, the next call was number %s of its instance", pages, n)
		}
	}
}

func TestAnInstanceThatHasHadALargeInputIsReplaced(t *testing.T) {
	for size, want := range map[int]string{2 << 20: "2", 2<<20 + 1: "1"} {
		c := loadGuest(t, testGuest("0", counter), Plugin{}, Options{})
		if _, err := c.Chunk(t.Context(), documentOf(string(make([]byte, size)))); err != nil {
			t.Fatal(err)
		}
		if n := callNumber(t, c); n != want {
			t.Errorf("after an input of %d bytes, the next call was number %s of its instance", size, n)
		}
	}
}

func TestAStartFunctionRunsUnderTheTimeout(t *testing.T) {
	guest := testGuest("")
	guest.Funcs, guest.Start = append(guest.Funcs, w.Func{Body: w.Forever()}), fnExtra
	_, err := loadGuest(t, guest, Plugin{Timeout: 20 * time.Millisecond}, Options{}).Chunk(t.Context(), documentOf(""))
	wantFailure(t, err, "plugins.guest.timeout")
}

func TestMemoryMayGrowToItsLimitAndNoFurther(t *testing.T) {
	growBy := func(pages int32) error {
		guest := testGuest("", w.Const(pages), w.MemoryGrow, w.Const(1), w.Sub, w.If(w.Unreachable))
		_, err := loadGuest(t, guest, Plugin{Memory: 1 << 20}, Options{}).Chunk(t.Context(), documentOf(""))
		return err
	}
	if err := growBy(15); err != nil {
		t.Error(err)
	}
	wantFailure(t, growBy(16), "limit of 1 MiB")
}

// spin starts a call that loops for ever, and returns once the guest is running.
func spin(ctx context.Context, c core.Chunker) <-chan error {
	running, result := make(chan struct{}), make(chan error, 1)
	doc := documentOf("x")
	doc.CountTokens = func(string) (int, error) { close(running); return 0, nil }
	go func() {
		_, err := c.Chunk(ctx, doc)
		result <- err
	}()
	<-running
	return result
}

func spinner() w.Module {
	return testGuest("0", counter, unlessEmpty(w.Call(fnCountTokens, 0, 0), w.Drop, w.Forever()))
}

func TestALoopingGuestStallsNeitherTheCollectorNorOtherCalls(t *testing.T) {
	c := loadGuest(t, spinner(), Plugin{Timeout: time.Hour}, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	result := spin(ctx, c)
	for range 3 {
		goruntime.GC()
		callNumber(t, c)
	}
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCloseStopsTheCallsInFlight(t *testing.T) {
	h := openHost(t, Options{Plugins: map[string]Plugin{"guest": {Module: spinner().Save(t), Timeout: time.Hour}}})
	c := findChunker(t, h, "guest", "")
	result := spin(t.Context(), c)
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	_, later := c.Chunk(t.Context(), documentOf(""))
	if err := <-result; !errors.Is(err, runtime.ErrClosed) || !errors.Is(later, runtime.ErrClosed) {
		t.Errorf("in flight: %v; later: %v", err, later)
	}
}

func TestCallsBeyondThePoolWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := loadGuest(t, testGuest("", w.Call(fnCountTokens, 0, 0), w.Drop), Plugin{}, Options{})
		size := poolSize(chunkerKind)
		entered, proceed, results := make(chan bool, size+1), make(chan bool), make(chan error)
		doc := documentOf("")
		doc.CountTokens = func(string) (int, error) { entered <- true; <-proceed; return 0, nil }
		for range size + 1 {
			go func() {
				_, err := c.Chunk(t.Context(), doc)
				results <- err
			}()
		}
		synctest.Wait()
		if len(entered) != size {
			t.Errorf("%d calls at once in a pool of %d", len(entered), size)
		}
		close(proceed)
		for range size + 1 {
			if err := <-results; err != nil {
				t.Error(err)
			}
		}
	})
}

func TestAnIdleInstanceIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := loadGuest(t, testGuest("0", counter), Plugin{}, Options{})
		var got []string
		for _, idle := range []time.Duration{0, idleLimit - 1, idleLimit - 1, idleLimit + 1} {
			time.Sleep(idle)
			synctest.Wait()
			got = append(got, callNumber(t, c))
		}
		if want := []string{"1", "2", "3", "1"}; !slices.Equal(got, want) {
			t.Errorf("calls were numbers %v of their instances, want %v", got, want)
		}
	})
}
