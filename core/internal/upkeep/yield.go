package upkeep

import "time"

// While searches keep coming, a rewrite works and rests by turns. It is never
// stopped, since erasure has a deadline.
const (
	workTurn = 500 * time.Microsecond
	restTurn = time.Millisecond
)

// Searched tells the Pool that a search has begun, so that rewrites give way.
func (p *Pool) Searched() {
	// Reading first keeps most searches from writing to the shared cache line.
	if p.searches.Load()%2 == 0 {
		p.searches.Or(1)
	}
}

// yielder returns a function for one rewrite to call often.
func (p *Pool) yielder() func() {
	seen, since := p.searchMark(), time.Now()
	return func() {
		if time.Since(since) < workTurn {
			return
		}
		if mark := p.searchMark(); mark != seen {
			seen = mark
			time.Sleep(restTurn)
		}
		since = time.Now()
	}
}

// searchMark returns a number that differs from an earlier one if a search has
// begun between the two.
func (p *Pool) searchMark() uint64 {
	if n := p.searches.Load(); n%2 == 1 {
		p.searches.CompareAndSwap(n, n+1)
	}
	return p.searches.Load() / 2
}
