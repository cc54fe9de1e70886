package budget

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"searchd/internal/testkit/check"
)

func metered(t *testing.T, p *Pool) (context.Context, *Meter) {
	m := p.Meter(10, 200)
	return WithMeter(t.Context(), m), m
}

func TestARequestWithinItsAllowanceNeedsNoRoom(t *testing.T) {
	p := New(100, 0)
	all := p.Lease()
	all.Grow(100)
	ctx, _ := metered(t, p)
	check.NoError(t, Charge(ctx, 10))
	check.Equal(t, Charge(ctx, 1), ErrBusy)
}

func TestALargeRequestLeavesAQuarterToOthers(t *testing.T) {
	p := New(100, 0)
	large, _ := metered(t, p)
	check.NoError(t, Charge(large, 200))
	check.Equal(t, Charge(large, 1), ErrTooLarge)
	other, _ := metered(t, p)
	check.NoError(t, Charge(other, 25))
	check.Equal(t, Charge(other, 1), ErrBusy)
	Refund(large, 130)
	check.NoError(t, Charge(other, 5))
	check.Equal(t, Charge(other, 1), ErrBusy)
}

func TestAReleasedMeterTakesNothingMore(t *testing.T) {
	p := New(100, 0)
	ctx, m := metered(t, p)
	check.NoError(t, Charge(ctx, 50))
	m.Release()
	check.Equal(t, Charge(ctx, 1), ErrBusy)
	all := p.Lease()
	check.Equal(t, all.Grow(100), true)
}

func TestAwaitWaitsForRoomButNotWhileItHoldsAny(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(100, time.Second)
		first, held := metered(t, p)
		check.NoError(t, Await(first, 1000))
		second, _ := metered(t, p)
		start := time.Now()
		check.Equal(t, Await(second, 30), ErrBusy)
		check.Equal(t, time.Since(start), time.Second)

		holding, _ := metered(t, p)
		check.NoError(t, Charge(holding, 20))
		check.Equal(t, Await(holding, 10), ErrBusy)
		check.Equal(t, time.Since(start), time.Second)

		time.AfterFunc(time.Second/2, held.Release)
		check.NoError(t, Await(second, 30))
	})
}

func TestPatienceBoundsAllWaitsTogetherButNotTheWorkBetween(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := New(100, 2*time.Second), time.Now()
		all, lease := p.Lease(), p.Lease()
		all.Grow(100)
		ctx, _ := metered(t, p)
		ctx = WithPatience(ctx, 3*time.Second)
		check.Equal(t, lease.Wait(ctx, 1), ErrBusy)
		time.Sleep(time.Minute)
		check.Equal(t, Await(ctx, 20), ErrBusy)
		check.Equal(t, time.Since(start), time.Minute+3*time.Second)
		all.Release()
		check.NoError(t, lease.Wait(ctx, 1))
	})
}
