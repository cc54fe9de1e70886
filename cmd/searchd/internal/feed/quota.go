package feed

import "context"

// stopAtQuota handles a commit that a quota refused. It halts the scope, so that no search
// takes part of a partition for the whole, and so that passes go on to apply what removes.
//
// A rebuild is swapped in unfinished instead, and goes on in main. Main's old content cannot be
// searched any more, but it counts against max_bytes, and its erasure must not wait for room.
func (p *pass) stopAtQuota(ctx context.Context) (string, error) {
	if !p.rebuild {
		return p.halt(ctx, state{Halt: OverQuota, At: p.state.Through.Position + 1}, "")
	}
	to := p.state
	to.Halt, to.At, to.Blocker = CatchingUp, 0, ""
	if err := p.commit(ctx, nil, to); err != nil {
		return "", err
	}
	return stepped, p.finishRebuild(ctx)
}

// RetryOverQuota gives another pass to each scope that a quota has halted, as is needed when
// the quotas may have changed.
func (f *Feed) RetryOverQuota() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.partitions {
		if p.overQuota || p.working { // A pass under way may have met the old quota.
			p.retryQuota = true
			f.enqueue(p)
		}
	}
}
