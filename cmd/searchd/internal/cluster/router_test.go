package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

type fixedMembers struct {
	Members
	view *View
}

func (f fixedMembers) View() *View { return f.view }

// A routerFixture is a router whose own node is last in rank for a scope, after two that a test scripts.
type routerFixture struct {
	scope  string
	routed *Router

	mu    sync.Mutex
	calls []string
}

func (r *routerFixture) note(node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, node)
}

func (r *routerFixture) called() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func (r *routerFixture) Do(context.Context, ops.Call) error {
	r.note("self")
	return nil
}

// The behaviours of a node. down refuses connections.
var (
	down    http.HandlerFunc
	serves  = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }
	hangsUp = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
)

func refuses(status int, code, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error": %q, "message": "no", "reason": %q}`, code, reason)
	}
}

// scopeRanked finds a scope whose first two nodes in rank have the given names.
func scopeRanked(view *View, first, second string) string {
	for i := 0; ; i++ {
		if rank := view.Rank(fmt.Sprint(i)); rank[0].Name == first && rank[1].Name == second {
			return fmt.Sprint(i)
		}
	}
}

func newRouterFixture(t *testing.T, replicas int, owner, next http.HandlerFunc) *routerFixture {
	r, self := new(routerFixture), Node{Name: "self"}
	nodes := []Node{self}
	for name, behaviour := range map[string]http.HandlerFunc{"owner": owner, "next": next} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/v1/_node" {
				r.note(name)
			}
			behaviour(w, request)
		}))
		t.Cleanup(server.Close)
		if behaviour == nil { // Unlike a port that was given back, this one cannot become another's.
			server.URL = "http://127.0.0.1:0"
		}
		nodes = append(nodes, Node{Name: name, URL: server.URL})
	}
	view := NewView(self, nodes)
	r.scope = scopeRanked(view, "owner", "next")
	router := NewRouter(RouterOptions{Local: r, Members: fixedMembers{view: view}, Lease: time.Hour, Replicas: func(string) int { return replicas }})
	t.Cleanup(func() { router.Close() })
	r.routed = router
	return r
}

func TestACallGoesOnOnlyIfThatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		owner, next       http.HandlerFunc
		reads, writes     string
		readErr, writeErr error
	}{
		"the owner serves":      {owner: serves, next: serves, reads: "owner", writes: "owner"},
		"the owner is down":     {owner: down, next: serves, reads: "next", writes: "next"},
		"all others are down":   {owner: down, next: down, reads: "self", writes: "self"},
		"the owner hangs up":    {owner: hangsUp, next: serves, reads: "owner next", writes: "owner", writeErr: core.ErrAmbiguous},
		"the owner has no room": {owner: refuses(429, "busy", ""), next: serves, reads: "owner", writes: "owner", readErr: core.ErrBusy, writeErr: core.ErrBusy},
		"the secrets differ":    {owner: refuses(401, "unauthorized", ""), next: serves, reads: "owner next", writes: "owner next"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRouterFixture(t, 0, c.owner, c.next)
			if _, err := ops.Search.Call(t.Context(), r.routed, r.scope, core.Query{Q: "tea"}); !errors.Is(err, c.readErr) || strings.Join(r.called(), " ") != c.reads {
				t.Errorf("a read went to %q, and gave %v", r.called(), err)
			}
			r = newRouterFixture(t, 0, c.owner, c.next)
			if _, err := ops.Upsert.Call(t.Context(), r.routed, r.scope, core.Upsert{Source: "a"}); !errors.Is(err, c.writeErr) || strings.Join(r.called(), " ") != c.writes {
				t.Errorf("a write went to %q, and gave %v", r.called(), err)
			}
		})
	}
}

func TestAWriteThatWasFencedIsSentAgainTwice(t *testing.T) {
	for fences, want := range map[int32]error{2: nil, 3: core.ErrFenced} {
		var calls atomic.Int32
		r := newRouterFixture(t, 0, func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/v1/_node" && calls.Add(1) <= fences {
				refuses(503, "fenced", "")(w, request)
			} else {
				serves(w, request)
			}
		}, serves)
		if _, err := ops.Upsert.Call(t.Context(), r.routed, r.scope, core.Upsert{Source: "a"}); !errors.Is(err, want) || calls.Load() != 3 {
			t.Errorf("after %d fences: got %v in %d calls, want %v in 3", fences, err, calls.Load(), want)
		}
	}
}

func TestSearchesSpreadOverJustTheReplicasAndAStaleOneFailsNone(t *testing.T) {
	const searches = 100
	for _, stale := range []bool{false, true} {
		replica := http.HandlerFunc(serves)
		if stale {
			replica = refuses(503, "unavailable", core.ReasonStale)
		}
		r := newRouterFixture(t, 1, serves, replica)
		for range searches {
			if _, err := ops.Search.Call(t.Context(), r.routed, r.scope, core.Query{Q: "tea"}); err != nil {
				t.Fatal(err)
			}
		}
		again := len(r.called()) > searches
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(r.called()))), " "); got != "next owner" || again != stale {
			t.Errorf("stale %t: searches went to %s, some twice: %t", stale, got, again)
		}
	}
}
