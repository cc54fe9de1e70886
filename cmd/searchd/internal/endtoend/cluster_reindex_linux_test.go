package endtoend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// A stalledReindex changes a scope from English to German, and is held up halfway.
type stalledReindex struct {
	cluster *testCluster
	scope   string
	// revisions has what was acknowledged for each source.
	revisions map[string]string
	// uploads counts the scope's since the reindex began, and byFirstOwner those before its death.
	uploads      atomic.Int64
	byFirstOwner int64
	failUpload   func()
}

const (
	reindexedSources = 500
	// heldUpload comes after two steps have been committed, and several before the last.
	heldUpload = 3
)

// stallReindex starts a reindex on a node, and returns once that waits for the bucket.
func (f *testCluster) stallReindex(owner *node, proxy *testbucket.Proxy) *stalledReindex {
	f.t.Helper()
	held, failUpload := context.WithCancel(f.t.Context())
	r := &stalledReindex{cluster: f, scope: f.scopeOf(owner, "reindexed"), revisions: map[string]string{}, failUpload: failUpload}
	var ops []core.Op
	for i := range reindexedSources {
		ops = append(ops, r.put(fmt.Sprint("n", i), "r1"))
	}
	r.write(owner, ops...)
	check.Equal(f.t, r.foundByGermanStem(owner), 0)

	proxy.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		isUpload := request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/data/"+r.scope+"/")
		if isUpload && r.uploads.Add(1) == heldUpload {
			<-held.Done()
			testbucket.HangUp()
		}
		store.ServeHTTP(w, request)
	})
	_, err := owner.Reindex(f.t.Context(), r.scope, core.Reindex{Language: "german"})
	owner.must(err)
	r.awaitUpload(heldUpload)
	return r
}

func (r *stalledReindex) put(source, revision string) core.Op {
	r.revisions[source] = revision
	return core.Op{Upsert: new(note(source, revision, "alte Häuser"))}
}

func (r *stalledReindex) write(through *node, ops ...core.Op) {
	through.t.Helper()
	_, err := through.Batch(through.t.Context(), r.scope, core.Batch{Ops: ops})
	through.must(err)
}

func (r *stalledReindex) awaitUpload(number int64) {
	r.cluster.t.Helper()
	check.Eventually(r.cluster.t, func() error {
		if got := r.uploads.Load(); got < number {
			return fmt.Errorf("the reindex has made %d uploads, and not %d", got, number)
		}
		return nil
	})
}

// release fails the upload that is held, once the node that sent it is dead.
func (r *stalledReindex) release() {
	r.byFirstOwner = r.uploads.Load()
	r.failUpload()
}

// awaitTakeover wants another node to go on unasked, and to finish.
func (r *stalledReindex) awaitTakeover(through *node) {
	through.t.Helper()
	r.awaitUpload(r.byFirstOwner + 1)
	// The dead node had copied the first two of these.
	delete(r.revisions, "n0")
	r.write(through, core.Op{Delete: &core.Delete{Source: "n0"}}, r.put("n1", "r2"), r.put("late", "r1"))
	check.Eventually(through.t, func() error {
		status, err := through.ReindexStatus(through.t.Context(), r.scope)
		if err != nil || status.State != core.ReindexPromoted {
			return errors.Join(fmt.Errorf("the reindex is at %+v", status), err)
		}
		return nil
	})
	r.wantResult(through)
}

// wantResult wants just the acknowledged sources, each with the terms of the new language.
func (r *stalledReindex) wantResult(through *node) {
	through.t.Helper()
	got := map[string]string{}
	for u, err := range through.Export(through.t.Context(), r.scope) {
		through.must(err)
		got[u.Source] = u.Revision
	}
	check.Equal(through.t, got, r.revisions)
	check.Equal(through.t, r.foundByGermanStem(through), len(r.revisions))
}

func (r *stalledReindex) foundByGermanStem(through *node) int {
	through.t.Helper()
	answer, err := through.Search(through.t.Context(), r.scope, core.Query{Q: "Haus", Count: true})
	through.must(err)
	return *answer.Total
}
