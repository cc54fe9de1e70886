package routing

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
	"testing"
	"time"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/service"
	"searchd/core"
)

type fixed struct {
	Members
	view *cluster.View
}

func (f fixed) View() *cluster.View { return f.view }

// A rig is a router whose own node is last in rank for a scope, after two that a test scripts.
type rig struct {
	service.Node
	scope  string
	routed service.Service

	mu    sync.Mutex
	calls []string
}

func (r *rig) note(node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, node)
}

func (r *rig) called() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func (r *rig) At(string) service.Service { return r }

func (r *rig) Search(context.Context, string, core.Query) (core.Answer, error) {
	r.note("self")
	return core.Answer{}, nil
}

func (r *rig) Upsert(context.Context, string, core.Upsert) (core.UpsertResult, error) {
	r.note("self")
	return core.UpsertResult{}, nil
}

// The ways of a node. down refuses connections.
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

func newRig(t *testing.T, replicas int, owner, next http.HandlerFunc) *rig {
	r, self := new(rig), cluster.Node{Name: "self"}
	nodes := []cluster.Node{self}
	for name, way := range map[string]http.HandlerFunc{"owner": owner, "next": next} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/v1/_node" {
				r.note(name)
			}
			way(w, request)
		}))
		t.Cleanup(server.Close)
		if way == nil { // Unlike a port that was given back, this one cannot become another's.
			server.URL = "http://127.0.0.1:0"
		}
		nodes = append(nodes, cluster.Node{Name: name, URL: server.URL})
	}
	view := cluster.NewView(self, nodes)
	for i := 0; r.scope == ""; i++ {
		if rank := view.Rank(fmt.Sprint(i)); rank[0].Name == "owner" && rank[1].Name == "next" {
			r.scope = fmt.Sprint(i)
		}
	}
	router := New(Options{Members: fixed{view: view}, Lease: time.Hour, Replicas: func(string) int { return replicas }})
	t.Cleanup(func() { router.Close() })
	r.routed = router.Service(r)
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
			r := newRig(t, 0, c.owner, c.next)
			if _, err := r.routed.Search(t.Context(), r.scope, core.Query{Q: "tea"}); !errors.Is(err, c.readErr) || strings.Join(r.called(), " ") != c.reads {
				t.Errorf("a read went to %q, and gave %v", r.called(), err)
			}
			r = newRig(t, 0, c.owner, c.next)
			if _, err := r.routed.Upsert(t.Context(), r.scope, core.Upsert{Source: "a"}); !errors.Is(err, c.writeErr) || strings.Join(r.called(), " ") != c.writes {
				t.Errorf("a write went to %q, and gave %v", r.called(), err)
			}
		})
	}
}

func TestSearchesSpreadOverJustTheReplicasAndAStaleOneFailsNone(t *testing.T) {
	const searches = 100
	for _, stale := range []bool{false, true} {
		replica := http.HandlerFunc(serves)
		if stale {
			replica = refuses(503, "unavailable", core.ReasonStale)
		}
		r := newRig(t, 1, serves, replica)
		for range searches {
			if _, err := r.routed.Search(t.Context(), r.scope, core.Query{Q: "tea"}); err != nil {
				t.Fatal(err)
			}
		}
		again := len(r.called()) > searches
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(r.called()))), " "); got != "next owner" || again != stale {
			t.Errorf("stale %t: searches went to %s, some twice: %t", stale, got, again)
		}
	}
}
