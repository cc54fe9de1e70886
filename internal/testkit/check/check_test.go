package check

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestPollEndsAtSuccessOrWithTheLastError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		succeedsAfter := func(wait time.Duration) func() error {
			began := time.Now()
			return func() error {
				if time.Since(began) < wait {
					return io.EOF
				}
				return nil
			}
		}
		NoError(t, Poll(time.Second, succeedsAfter(time.Second)))
		if err := Poll(time.Second, succeedsAfter(2*time.Second)); !errors.Is(err, io.EOF) {
			t.Errorf("got %v", err)
		}
	})
}
