// Package check has the assertions that tests of several packages share.
package check

import (
	"reflect"
	"testing"
	"time"
)

// NoError ends the test if err is not nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns the value of a call that is not expected to fail, and panics if it does.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal ends the test unless the two are deeply equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

// HangTimeout is far longer than anything that a test waits for should take. It only
// turns a hang into a failure.
const HangTimeout = 2 * time.Minute

// Poll repeats try until it succeeds, and returns its last error once timeout has passed.
// It is for conditions that offer nothing to block on, such as another process's state.
func Poll(timeout time.Duration, try func() error) error {
	deadline := time.Now().Add(timeout)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		late := time.Now().After(deadline)
		if err := try(); err == nil || late {
			return err
		}
		time.Sleep(pause)
	}
}

// Eventually ends the test unless try succeeds within HangTimeout.
func Eventually(t testing.TB, try func() error) {
	t.Helper()
	NoError(t, Poll(HangTimeout, try))
}
