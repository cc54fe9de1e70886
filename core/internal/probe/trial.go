package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"searchd/core/storage"
)

const (
	racers     = 4
	trialLimit = 2 * time.Minute
)

// The ends of a trial's keys. The lone one is made first and sorts in the middle,
// so a listing by age is out of order in either direction. A flawed store can
// get through one race by luck, so several run side by side.
const lone = "b"

var raced = []string{"a", "c", "d"}

// A flaw is an answer that the contract of a Store rules out.
type flaw string

func (f flaw) Error() string {
	return "the store " + string(f) + ", so it could lose an acknowledged write: upgrade it or use another, then restart searchd"
}

const (
	overwrites    flaw = "ignores the create-only condition (If-None-Match) and overwrote an object"
	racesBadly    flaw = "let more than one of several racing creates of a key succeed"
	listsStale    flaw = "left a new object out of a listing"
	listsUnsorted flaw = "does not list keys in order"
)

var errNoWinner = errors.New("a new key was reported as taken")

// A trial is one run of the checks, on keys that no other uses.
type trial struct {
	store  storage.Store
	prefix string
	// written holds the keys that may exist.
	written []string
}

// run takes four round trips. It returns a flaw, or an error that decides nothing.
func (t *trial) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()

	// A store that caches listings now has an empty one to repeat.
	if _, err := t.store.List(ctx, t.prefix, "", len(raced)+1); err != nil {
		return err
	}
	// One create goes alone, so that a store which takes none is asked only once.
	err := t.create(ctx, lone, 0)
	if !errors.Is(err, storage.ErrRefused) && !errors.Is(err, storage.ErrFull) {
		t.written = append(t.written, t.prefix+lone)
	}
	if errors.Is(err, storage.ErrExists) {
		return errNoWinner
	} else if err != nil {
		return err
	}

	creates := []func() error{func() error { return t.createAgain(ctx) }}
	for _, name := range raced {
		t.written = append(t.written, t.prefix+name)
		creates = append(creates, func() error { return t.race(ctx, name) })
	}
	if err := gravest(together(creates...)); err != nil {
		return err
	}

	slices.Sort(t.written)
	keys := t.written
	return gravest(together(
		func() error { return t.lists(ctx, "", keys, listsStale) },
		func() error { return t.lists(ctx, "", keys[:1], listsUnsorted) },
		func() error { return t.lists(ctx, keys[1], keys[2:], listsUnsorted) },
	))
}

// create gives each sender its own bytes, as a store may take an object with the
// same bytes for the sender's own, whose reply was lost.
func (t *trial) create(ctx context.Context, name string, sender int) error {
	return t.store.Create(ctx, t.prefix+name, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, "searchd probe", sender)
		return err
	})
}

func (t *trial) createAgain(ctx context.Context) error {
	switch err := t.create(ctx, lone, 1); {
	case err == nil:
		return overwrites
	case errors.Is(err, storage.ErrExists):
		return nil
	default:
		return err
	}
}

func (t *trial) race(ctx context.Context, name string) error {
	creates := make([]func() error, racers)
	for i := range creates {
		creates[i] = func() error { return t.create(ctx, name, i) }
	}
	var winners int
	var failure error
	for _, err := range together(creates...) {
		if err == nil {
			winners++
		} else if !errors.Is(err, storage.ErrExists) {
			failure = err
		}
	}
	switch {
	case winners > 1:
		return racesBadly
	case winners == 0:
		return cmp.Or(failure, errNoWinner)
	}
	return failure
}

// lists checks one page. If its keys are other than those wanted, that is wrong.
func (t *trial) lists(ctx context.Context, after string, want []string, wrong flaw) error {
	page, err := t.store.List(ctx, t.prefix, after, len(want))
	if err != nil {
		return err
	}
	keys := make([]string, len(page))
	for i, object := range page {
		keys[i] = object.Key
	}
	switch {
	case !slices.IsSorted(keys):
		return listsUnsorted
	case !slices.Equal(keys, want):
		return wrong
	}
	return nil
}

// together starts the calls at the same moment, and waits for them all.
func together(calls ...func() error) []error {
	errs, start := make([]error, len(calls)), make(chan struct{})
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() {
			<-start
			errs[i] = call()
		})
	}
	close(start)
	group.Wait()
	return errs
}

// gravest returns the first flaw, or else the first error.
func gravest(errs []error) error {
	for _, err := range errs {
		if _, ok := errors.AsType[flaw](err); ok {
			return err
		}
	}
	return cmp.Or(errs...)
}
