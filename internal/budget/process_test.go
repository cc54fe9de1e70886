package budget

import (
	"testing"
	"testing/synctest"
	"time"

	"searchd/internal/testkit/check"
)

func TestAllPoolsTogetherKeepToTheLimitOfTheProcess(t *testing.T) {
	LimitProcess(65, 40)
	defer LimitProcess(0, 0)
	synctest.Test(t, func(t *testing.T) {
		large, small := New(100, time.Second).Lease(), New(30, time.Second).Lease()
		check.Equal(t, large.Grow(100), true)
		check.Equal(t, small.Grow(26), false)
		check.Equal(t, small.Grow(25), true)
		check.Equal(t, small.Wait(t.Context(), 30), ErrBusy)

		time.AfterFunc(time.Second/2, large.Release)
		check.NoError(t, small.Wait(t.Context(), 30))
		small.Release()
		check.Equal(t, process.counted.Load(), 0)
	})
}
