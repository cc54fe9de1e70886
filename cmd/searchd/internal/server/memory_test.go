package server

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
)

// holding keeps a delete of the source "held" in hand until release is closed.
type holding struct {
	scripted
	entered, release chan struct{}
}

func (h holding) Do(ctx context.Context, c ops.Call) error {
	d, _, ok := ops.Delete.Match(c)
	if !ok {
		return h.scripted.Do(ctx, c)
	}
	if d.Source == "held" {
		close(h.entered)
		<-h.release
	}
	return nil
}

// It runs alone: beside tests that fill the cores, its bodies can miss the short read timeout.
func TestBodiesPastTheirMemoryAreRefusedUnreadWhileSearchesGoOn(t *testing.T) {
	const most = 2 << 20
	h := holding{entered: make(chan struct{}), release: make(chan struct{})}
	c := listen(t, Options{Service: h, BodyMemory: bodyCopies * most, ReadTimeout: 2 * time.Second})
	padded := func(source string, size int) string {
		body := `{"source":"` + source + `"}`
		return body + strings.Repeat(" ", size-len(body))
	}
	unsized := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
	c.post("delete", padded("a", most+1)).fails(413, "too_large", "write_memory")
	c.post("delete", unsized(padded("a", most+1))).fails(413, "too_large", "write_memory")

	held := c.dial().head("POST /v1/s/delete", authorization, length(most/2)).send(padded("held", most/2))
	<-h.entered
	c.post("delete", padded("a", most/2)).ok()
	c.post("delete", unsized(padded("a", most/2+1))).fails(429, "busy", "write_memory")
	waiting := c.dial().head("POST /v1/s/delete", authorization, length(most/2+1)).send(padded("a", prefetched))
	c.post("search", `{"q":"x"}`).ok()
	c.do("GET", "/healthz", nil).ok()
	waiting.reply().fails(429, "busy", "write_memory")

	close(h.release)
	held.reply().ok()
	c.post("delete", padded("a", most)).ok()
}
