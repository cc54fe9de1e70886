package server

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// A searchBatch is one request of several searches. Each is the call that it would be alone, and goes
// through the caller's service, so no layer below knows of batches.
type searchBatch struct {
	server   *Server
	request  *request
	searches []wire.Search
	// refusals has an error for each search that is over its key's rate.
	refusals []error
	// encoded has each outcome as JSON.
	encoded [][]byte
	// taken counts the searches that have begun, and size the bytes of their answers.
	taken, size atomic.Int64
}

// serveSearches answers a batch. All of its searches have the request's deadline.
func (s *Server) serveSearches(ctx context.Context, r *request, searches []wire.Search) {
	b := &searchBatch{server: s, request: r, searches: searches, refusals: make([]error, len(searches)), encoded: make([][]byte, len(searches))}
	for i := 1; i < len(searches); i++ { // The request has paid for the first.
		b.refusals[i] = r.grant.Spend()
	}
	// The request has one place among those in hand. Its searches run side by side as far as more are free.
	var helpers sync.WaitGroup
	for range min(len(searches), limits.SearchesAtOnce) - 1 {
		if s.reading.Add(1) > int64(s.opts.Requests) {
			s.reading.Add(-1)
			break
		}
		helpers.Go(func() {
			defer s.reading.Add(-1)
			b.work(ctx)
		})
	}
	b.work(ctx)
	helpers.Wait()

	body := append(slices.Grow(r.http.Response.SwapBody(nil)[:0], int(b.size.Load())+len(searches)+16), `{"answers":[`...)
	for _, outcome := range b.encoded {
		body = append(append(body, outcome...), ',')
	}
	r.http.Response.SwapBody(append(body[:len(body)-1], "]}"...))
}

// work runs searches until none is left, and counts each under the route that it would take alone.
func (b *searchBatch) work(ctx context.Context) {
	s := b.server
	for {
		i := int(b.taken.Add(1)) - 1
		if i >= len(b.searches) {
			return
		}
		start, status := time.Now(), fasthttp.StatusOK
		var outcome wire.Outcome
		call, err := ops.CallOf(&b.searches[i], &outcome)
		if b.refusals[i] != nil {
			err = b.refusals[i]
		} else if err == nil {
			b.encoded[i], err = b.search(ctx, call, &outcome)
		}
		if err != nil {
			e := s.report(s.explainEnd(ctx, err), append(b.request.logged(), "search", i))
			status = statuses[e.Code]
			b.encoded[i], _ = wire.Marshal(e) // An error holds only strings and integers.
		}
		s.searchCounters[call.Op](status, time.Since(start))
	}
}

// search runs one call with a meter of its own. Only its answer stays, on the request's.
func (b *searchBatch) search(ctx context.Context, call ops.Call, outcome *wire.Outcome) (encoded []byte, err error) {
	meter := b.server.newMeter()
	defer func() {
		meter.Release()
		if v := recover(); v != nil {
			err = panicked(v)
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := b.request.service.Do(budget.WithMeter(ctx, meter), call); err != nil {
		return nil, err
	}
	if encoded, err = wire.AppendOutcome(withRoomFor(meter, nil), *outcome); err != nil {
		return nil, err
	}
	meter.Release()
	return encoded, b.keep(ctx, int64(len(encoded)))
}

// keep charges for an answer, and for its copy in the response.
func (b *searchBatch) keep(ctx context.Context, size int64) (err error) {
	if b.size.Add(size) > limits.Answer {
		err = wire.Errorf(core.ErrInvalid, "searches: with this one, their answers are over the limit of %d MiB; send it by itself", limits.Answer>>20)
	} else {
		err = budget.Charge(ctx, 2*size)
	}
	if err != nil {
		b.size.Add(-size)
	}
	return err
}
