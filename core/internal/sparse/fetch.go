package sparse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"searchd/internal/limits"
)

const (
	// Ranges that are at most joinGap apart come in one request, of up to maxRequest.
	joinGap    = 48 << 10
	maxRequest = 1 << 20
	// A body is verified and written by pieces, which are a multiple of every checked block.
	pieceSize = 256 << 10

	// foregroundBytes bounds the pieces of the requests that readers wait for.
	foregroundBytes = 32 << 20

	// One that takes slowFactor times as long as is usual, and leastSlow, is made a second time.
	slowFactor = 4
	leastSlow  = 200 * time.Millisecond
	maxRepeats = 16

	// A miss that follows on from the last reads ahead, four times as far each time.
	firstWindow = 256 << 10
	maxWindow   = 4 << 20
)

// traffic bounds and times the requests of a Disk.
type traffic struct {
	foreground, background, repeats *semaphore.Weighted
	// usual is a moving mean of the foreground's requests, and lastBusy is when one last began or
	// ended, both in nanoseconds.
	usual, lastBusy atomic.Int64
	running         atomic.Int64
	// lastFill is closed once the latest fill has made its requests. The disk's mutex guards it.
	lastFill chan struct{}
}

// A Wait returns once done is closed, or with the error for which its caller gives up. Nil
// never gives up.
type Wait func(done <-chan struct{}) error

// A Fetch is one request for blocks, which goes on whoever waits for it.
type Fetch struct {
	Range
	done chan struct{}
	err  error
}

// Until returns a Wait that gives up when ctx ends.
func Until(ctx context.Context) Wait {
	return func(done <-chan struct{}) error {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Await waits for fetches, with one call of wait. Damage is no error here, since it may lie in a
// block that came along with the wanted ones.
func Await(wait Wait, fetches []*Fetch) error {
	if len(fetches) == 0 {
		return nil
	}
	all := &Fetch{done: make(chan struct{})}
	go func() {
		defer close(all.done)
		for _, fetch := range fetches {
			if err := fetch.await(nil); err != nil && !errors.Is(err, ErrDamaged) {
				all.err = err
				return
			}
		}
	}()
	return all.await(wait)
}

func (f *Fetch) await(wait Wait) error {
	if wait != nil {
		if err := wait(f.done); err != nil {
			return err
		}
	}
	<-f.done
	return f.err
}

// Start sees to it that what the file lacks of some ranges is on its way.
func (f *File) Start(ranges []Range) []*Fetch {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return f.start(ranges)
}

// Load waits for a range. Afterwards the file may still lack it, if that has been removed or has
// no room.
func (f *File) Load(wait Wait, r Range) error {
	if f.Has(r) {
		return nil
	}
	f.disk.mu.Lock()
	if f.ahead.From <= r.From && r.From <= f.ahead.To+joinGap {
		f.window = min(max(4*f.window, firstWindow), maxWindow, f.Spare()/4)
	} else {
		f.window = 0
	}
	f.ahead = Range{r.From, min(r.To+f.window, f.size)}
	fetches := slices.DeleteFunc(f.start([]Range{f.ahead}), func(fetch *Fetch) bool { return fetch.From >= r.To })
	f.disk.mu.Unlock()
	return Await(wait, fetches)
}

func (f *File) start(ranges []Range) (fetches []*Fetch) {
	if f.path == "" {
		return nil
	}
	lacking := f.lacking(ranges, joinGap, maxRequest, func(at int) bool {
		i := slices.IndexFunc(f.fetches, func(fetch *Fetch) bool { return fetch.From <= at && at < fetch.To })
		if i >= 0 && (len(fetches) == 0 || fetches[len(fetches)-1] != f.fetches[i]) {
			fetches = append(fetches, f.fetches[i])
		}
		return i >= 0
	})
	for _, r := range lacking {
		fetch := f.disk.begin(r, func(ctx context.Context) error {
			defer f.endFetch(r)
			return f.disk.repeatIfSlow(ctx, func(ctx context.Context) error {
				return f.download(ctx, r, func(from int, data []byte) error {
					_ = f.put(from, data) // A reader that finds the block absent goes past the disk.
					return nil
				})
			})
		})
		f.fetches, fetches = append(f.fetches, fetch), append(fetches, fetch)
	}
	return fetches
}

func (f *File) endFetch(r Range) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.fetches = slices.DeleteFunc(f.fetches, func(fetch *Fetch) bool { return fetch.Range == r })
}

// lacking returns requests for the checked blocks of ranges that are neither present nor coming.
func (f *File) lacking(ranges []Range, gap, limit int, coming func(offset int) bool) (requests []Range) {
	step := f.sums.Load().BlockSize
	slices.SortFunc(ranges, func(a, b Range) int { return a.From - b.From })
	next := 0
	for _, r := range ranges {
		for next = max(next, r.From-r.From%step); next < r.To; next += step {
			block := Range{next, min(next+step, f.size)}
			if f.Has(block) || coming(next) {
				continue
			}
			if n := len(requests); n > 0 && block.From-requests[n-1].To <= gap && block.To-requests[n-1].From <= limit {
				requests[n-1].To = block.To
			} else {
				requests = append(requests, block)
			}
		}
	}
	return requests
}

// Download reads from the store, past the disk. Once the file has checksums, the range must be of
// whole blocks, and is verified.
func (f *File) Download(wait Wait, r Range) ([]byte, error) {
	data := make([]byte, r.To-r.From)
	f.disk.mu.Lock()
	fetch := f.disk.begin(r, func(ctx context.Context) error {
		return f.download(ctx, r, func(from int, piece []byte) error {
			copy(data[from-r.From:], piece)
			return nil
		})
	})
	f.disk.mu.Unlock()
	if err := fetch.await(wait); err != nil {
		return nil, err
	}
	return data, nil
}

// begin runs a request of the foreground when its turn comes. The caller holds the mutex.
func (d *Disk) begin(r Range, request func(context.Context) error) *Fetch {
	fetch := &Fetch{Range: r, done: make(chan struct{})}
	if fetch.err = d.ctx.Err(); fetch.err != nil {
		close(fetch.done)
		return fetch
	}
	d.running.Add(1)
	d.tasks.Go(func() {
		defer close(fetch.done)
		defer d.running.Add(-1)
		weight := int64(max(min(r.To-r.From, pieceSize), foregroundBytes/limits.StoreRequests()))
		if fetch.err = d.foreground.Acquire(d.ctx, weight); fetch.err != nil {
			return
		}
		defer d.foreground.Release(weight)
		fetch.err = request(d.ctx)
		d.lastBusy.Store(time.Now().UnixNano())
	})
	return fetch
}

// repeatIfSlow runs a request, and beside it the same again if it is slow. Of hundreds of requests
// some always are, and a search waits for the last.
func (d *Disk) repeatIfSlow(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, began := make(chan error, 2), time.Now()
	d.tasks.Go(func() { outcomes <- request(ctx) })
	slow := time.NewTimer(max(leastSlow, slowFactor*time.Duration(d.usual.Load())))
	defer slow.Stop()
	for running := 1; ; {
		select {
		case <-slow.C:
			if d.repeats.TryAcquire(1) {
				running++
				d.tasks.Go(func() {
					defer d.repeats.Release(1)
					outcomes <- request(ctx)
				})
			}
		case err := <-outcomes:
			if running--; err == nil || running == 0 {
				const memory = 16
				d.usual.Add((int64(time.Since(began)) - d.usual.Load()) / memory)
				return err
			}
		}
	}
}

var pieces = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// download makes one request, and gives take each verified piece.
func (f *File) download(ctx context.Context, r Range, take func(from int, piece []byte) error) error {
	body, err := f.source(ctx, int64(r.From), int64(r.To-r.From))
	if err != nil {
		return err
	}
	defer body.Close()
	piece, sums := pieces.Get().(*bytes.Buffer), f.sums.Load()
	defer pieces.Put(piece)
	for from := r.From; from < r.To; from += pieceSize {
		size := min(pieceSize, r.To-from)
		piece.Reset()
		piece.Grow(size + bytes.MinRead)
		if _, err := piece.ReadFrom(io.LimitReader(body, int64(size))); err != nil {
			return err
		}
		if piece.Len() < size || sums != nil && !sums.Hold(from, piece.Bytes()) {
			return fmt.Errorf("%w: in its bytes from %d", ErrDamaged, from)
		}
		if err := take(from, piece.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
