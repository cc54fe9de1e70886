package server

import (
	"context"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/fair"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

// emptyChunks returns an upsert whose every chunk is 12 bytes of JSON, and several times that decoded.
func emptyChunks(n int) string {
	return `{"source":"a","sections":[{"id":"s","chunks":[` + strings.Repeat(`{"text":""},`, n-1) + `{"text":""}]}]}`
}

func TestABodyOfTinyValuesIsChargedAsItIsDecoded(t *testing.T) {
	t.Parallel()
	c := guardedSite(t, Options{BodyMemory: 1 << 20})
	c.post("upsert", emptyChunks(25_000)).fails(413, "too_large", "so many values", "write_memory")
	c.post("upsert", emptyChunks(10_000)).ok()
}

func TestASearchThatOutgrowsItsMemoryNamesTheSetting(t *testing.T) {
	t.Parallel()
	h := stuck()
	hold := h.onSearch
	h.onSearch = func(ctx context.Context, q core.Query) error {
		if err := budget.Charge(ctx, int64(q.Offset)<<20); err != nil {
			return err
		}
		return hold(ctx, q)
	}
	c := listen(t, Options{Service: h, ReadMemory: 8 << 20})
	c.post("search", object{"offset": limits.ReadMemory>>20 + 1}).invalid("256 MiB", "write_memory")
	const query = `{"q":"stuck","offset":256}`
	held := c.dial().head("POST /v1/s/search", authorization, length(len(query))).send(query)
	<-h.entered
	c.post("search", object{"offset": 3}).fails(429, "busy", "large reads")
	c.post("search", object{"offset": 2}).ok()
	close(h.release)
	held.reply().ok()
	c.post("search", object{"offset": 3}).ok()
}

func TestALargeSourceWaitsForMemoryAndAnExportHoldsOneAtATime(t *testing.T) {
	t.Parallel()
	c := guardedSite(t, Options{ReadMemory: 1 << 20, SearchTimeout: 100 * time.Millisecond})
	for _, id := range []string{"a", "b", "c"} {
		chunk := object{"text": strings.Repeat("tea ", 8000)}
		c.post("upsert", object{"source": id, "space": nil, "sections": []any{object{"id": "s", "chunks": []any{chunk, chunk, chunk}}}}).ok()
	}
	others := c.server.reads.Lease()
	others.Grow(700 << 10)
	c.get("source?id=a").fails(429, "busy", "large reads")
	c.get("export").fails(429, "busy", "large reads")
	others.Release()
	others.Grow(400 << 10) // This leaves room for one source, and not for two.
	check.Equal(t, strings.Count(c.raw("/v1/s/export"), `"revision"`), 3)
}

// callerNames answers a search with the name that the processor is shared by.
type callerNames struct{}

func (callerNames) Do(ctx context.Context, c ops.Call) error {
	_, answer, _ := ops.Search.Match(c)
	answer.Results = []core.Hit{{Title: fair.Caller(ctx)}}
	return nil
}

func TestOnlyAnotherNodeMayNameASearchsCaller(t *testing.T) {
	t.Parallel()
	secret := strings.Repeat("n", wire.MinToken)
	c := listen(t, Options{Service: callerNames{}, Node: &Node{Secret: secret, Local: callerNames{}}})
	search := func(authorization string) string {
		return c.dial().head("POST /v1/s/search", authorization, wire.CallerHeader+": shop", length(2)).send("{}").reply().ok().string("results.0.title")
	}
	check.Equal(t, search(authorization), wire.OwnerKey)
	check.Equal(t, search("Authorization: Bearer "+secret), "shop")
}
