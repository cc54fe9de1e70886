package selftest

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
	racers         = 4
	attemptTimeout = 2 * time.Minute
)

// These are the suffixes of an attempt's keys. singleKey is made first and sorts in the
// middle, so a listing by age is out of order in either direction. A faulty store can
// get through one race by luck, so several run side by side.
const singleKey = "b"

var racedKeys = []string{"a", "c", "d"}

// A violation is an answer that the contract of a Store rules out.
type violation string

func (v violation) Error() string {
	return "the store " + string(v) + ", so it could lose an acknowledged write: upgrade it or use another, then restart searchd"
}

const (
	unconditional    violation = "has no conditional create (If-None-Match)"
	overwrites       violation = "ignores the create-only condition (If-None-Match) and overwrote an object"
	allowsTwoWinners violation = "let more than one of several racing creates of a key succeed"
	listsStale       violation = "left a new object out of a listing"
	listsUnsorted    violation = "does not list keys in order"
)

var errNoWinner = errors.New("a new key was reported as taken")

// An attempt is one run of the checks, on keys that no other uses.
type attempt struct {
	store  storage.Store
	prefix string
	// written holds the keys that may exist.
	written []string
}

// run takes four round trips. It returns a violation, or an error that decides nothing.
func (a *attempt) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()

	// A store that caches listings now has an empty one to repeat.
	if _, err := a.store.List(ctx, a.prefix, "", len(racedKeys)+1); err != nil {
		return err
	}
	// One create goes alone, so that a store which takes none is asked only once.
	err := a.create(ctx, singleKey, 0)
	if !errors.Is(err, storage.ErrRefused) && !errors.Is(err, storage.ErrFull) {
		a.written = append(a.written, a.prefix+singleKey)
	}
	switch {
	case errors.Is(err, storage.ErrExists):
		return errNoWinner
	case errors.Is(err, storage.ErrNoConditionalCreate):
		return unconditional
	case err != nil:
		return err
	}

	creates := []func() error{func() error { return a.createAgain(ctx) }}
	for _, name := range racedKeys {
		a.written = append(a.written, a.prefix+name)
		creates = append(creates, func() error { return a.race(ctx, name) })
	}
	if err := mostSerious(runConcurrently(creates...)); err != nil {
		return err
	}

	slices.Sort(a.written)
	keys := a.written
	return mostSerious(runConcurrently(
		func() error { return a.checkListing(ctx, "", keys, listsStale) },
		func() error { return a.checkListing(ctx, "", keys[:1], listsUnsorted) },
		func() error { return a.checkListing(ctx, keys[1], keys[2:], listsUnsorted) },
	))
}

// create gives each sender its own bytes, as a store may take an object with the
// same bytes for the sender's own, whose reply was lost.
func (a *attempt) create(ctx context.Context, name string, sender int) error {
	return a.store.Create(ctx, a.prefix+name, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, "searchd probe", sender)
		return err
	})
}

func (a *attempt) createAgain(ctx context.Context) error {
	switch err := a.create(ctx, singleKey, 1); {
	case err == nil:
		return overwrites
	case errors.Is(err, storage.ErrExists):
		return nil
	default:
		return err
	}
}

func (a *attempt) race(ctx context.Context, name string) error {
	creates := make([]func() error, racers)
	for i := range creates {
		creates[i] = func() error { return a.create(ctx, name, i) }
	}
	var winners int
	var failure error
	for _, err := range runConcurrently(creates...) {
		if err == nil {
			winners++
		} else if !errors.Is(err, storage.ErrExists) {
			failure = err
		}
	}
	switch {
	case winners > 1:
		return allowsTwoWinners
	case winners == 0:
		return cmp.Or(failure, errNoWinner)
	}
	return failure
}

// checkListing lists one page, and returns wrong if its keys are not those wanted.
func (a *attempt) checkListing(ctx context.Context, after string, want []string, wrong violation) error {
	page, err := a.store.List(ctx, a.prefix, after, len(want))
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

// runConcurrently starts the calls at the same moment, and waits for them all.
func runConcurrently(calls ...func() error) []error {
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

// mostSerious returns the first violation, or else the first error.
func mostSerious(errs []error) error {
	for _, err := range errs {
		if _, ok := errors.AsType[violation](err); ok {
			return err
		}
	}
	return cmp.Or(errs...)
}
