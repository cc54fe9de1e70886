package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

// raw gets an answer that need not be JSON.
func (c *client) raw(path string) string {
	c.t.Helper()
	resp, err := http.ReadResponse(c.dial().head("GET "+path, authorization).in, nil)
	check.NoError(c.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check.NoError(c.t, err)
	if resp.StatusCode != http.StatusOK {
		c.t.Fatalf("%s gave %d %s", path, resp.StatusCode, body)
	}
	return string(body)
}

// stuck keeps every search for "stuck" in hand until release is closed.
func stuck() holding {
	h := holding{entered: make(chan struct{}), release: make(chan struct{})}
	h.onSearch = func(_ context.Context, q core.Query) error {
		if q.Q == "stuck" {
			h.entered <- struct{}{}
			<-h.release
		}
		return nil
	}
	return h
}

func (c *client) stick(h holding, size int) *rawConn {
	const query = `{"q":"stuck"}`
	l := c.dial().head("POST /v1/s/search", authorization, length(len(query)+size)).send(query + strings.Repeat(" ", size))
	<-h.entered
	return l
}

func TestRequestsPastTheLimitAreShedUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	h := stuck()
	c := listen(t, Options{Service: h, Requests: 2})
	first := c.stick(h, 0)
	c.post("search", "{}").ok()
	second := c.stick(h, 0)
	c.post("search", "{}").fails(429, "busy", "limits.requests")
	c.post("delete", object{"source": "a"}).ok()
	c.do("GET", "/healthz", nil).ok()
	for _, want := range []string{"searchd_requests_in_hand 2\n", `searchd_requests_total{route="POST /v1/{scope}/search",status="429"} 1`} {
		if !strings.Contains(c.raw("/metrics"), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	close(h.release)
	first.reply().ok()
	second.reply().ok()
	c.post("search", "{}").ok()
}

func TestLargeSearchBodiesShareMemoryThatSmallOnesDoNotNeed(t *testing.T) {
	t.Parallel()
	h := stuck()
	c := listen(t, Options{Service: h, BodyMemory: bodyCopies * 2 * maxUncounted})
	held := c.stick(h, maxUncounted)
	c.post("search", spaced(maxUncounted+1)).fails(429, "busy", "large reads")
	c.post("search", spaced(maxUncounted)).ok()
	close(h.release)
	held.reply().ok()
	c.post("search", spaced(maxUncounted+1)).ok()
}

// largeAnswers answers a search with a title of as many KiB as the query's limit, cubed.
type largeAnswers struct{}

func (largeAnswers) Do(_ context.Context, c ops.Call) error {
	q, answer, _ := ops.Search.Match(c)
	answer.Results = []core.Hit{{Title: strings.Repeat("x", q.Limit*q.Limit*q.Limit<<10)}}
	return nil
}

func TestLargeAnswersCountUntilTheirClientsTakeThem(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{Service: largeAnswers{}, BodyMemory: 1 << 20, WriteTimeout: time.Hour, IdleTimeout: time.Hour})
	const huge = `{"limit":21}` // more than sockets hold
	var stalled []*rawConn
	for range 4 {
		l := c.dial()
		check.NoError(t, l.SetReadBuffer(64<<10))
		_, err := l.head("POST /v1/s/search", authorization, length(len(huge))).send(huge).in.Peek(1)
		check.NoError(t, err)
		stalled = append(stalled, l)
	}
	c.post("search", object{"limit": 5}).fails(429, "busy", "large reads")
	c.post("search", object{"limit": 3}).ok()
	stalled[0].reply().ok()
	stalled[0].head("GET /healthz").reply().ok()
	c.post("search", object{"limit": 5}).ok()
}

func TestStalledBodyGivesUpItsMemoryBeforeTheReadTimeout(t *testing.T) {
	t.Parallel()
	const most = 1 << 20
	c := listen(t, Options{Service: holding{}, BodyMemory: bodyCopies * most, StallTimeout: 50 * time.Millisecond, ReadTimeout: time.Hour})
	c.dial().head("POST /v1/s/delete", authorization, length(most)).send(spaced(2 * prefetched)).reply().invalid("paused")
	c.post("delete", object{"source": "a"}).ok()
}

func TestNewConnectionReplacesTheStalestAndNeverOneAtWork(t *testing.T) {
	t.Parallel()
	h := stuck()
	c := listen(t, Options{Service: h, Connections: 3})
	atWork := c.stick(h, 0)
	older, stalest := c.dial(), c.dial()
	stalest.head("GET /healthz").reply().ok()
	older.head("GET /healthz").reply().ok()
	c.dial().head("GET /healthz").reply().ok()
	stalest.wantClosed()
	older.head("GET /healthz").reply().ok()
	close(h.release)
	atWork.reply().ok()
}

// outOfDescriptors has no descriptor for its first connection.
type outOfDescriptors struct {
	net.Listener
	failed bool
}

func (l *outOfDescriptors) Accept() (net.Conn, error) {
	if !l.failed {
		l.failed = true
		return nil, &net.OpError{Op: "accept", Err: syscall.EMFILE}
	}
	return l.Listener.Accept()
}

func TestServerOutlivesAWantOfDescriptors(t *testing.T) {
	c := plain(t)
	ln := loopback(t)
	go func() { _ = c.server.Serve(&outOfDescriptors{Listener: ln}) }()
	c.address = ln.Addr().String()
	c.do("GET", "/healthz", nil).ok()
}

func TestProfilesAreInPprofsFormat(t *testing.T) {
	c := plain(t)
	for _, name := range []string{"heap", "allocs", "goroutine", "threadcreate", "profile?seconds=1"} {
		if profile := c.raw("/debug/pprof/" + name); !strings.HasPrefix(profile, "\x1f\x8b") {
			t.Errorf("%s gave %.40q", name, profile)
		}
	}
	c.do("GET", "/debug/pprof/cmdline", nil).fails(404, "not_found", "heap")
	for _, name := range []string{"profile?seconds=0", "profile?seconds=121", "heap?seconds=1"} {
		c.do("GET", "/debug/pprof/"+name, nil).invalid("seconds")
	}
}
