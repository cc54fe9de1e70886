package endtoend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
	"searchd/internal/testkit/testetcd"
)

const (
	lease = 4 * time.Second
	// recovery is the promise: after any one fault, service returns within it.
	recovery = lease + 5*time.Second
)

func TestAClusterUnderFaultsLosesNothingAndServesAgainInTime(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for several leases to lapse")
	}
	proxy, etcd := testbucket.New(t).Proxy(t), testetcd.StartMembers(t, 3)
	f := startClusterOn(t, &proxy.Bucket, etcd, clusterSettings)
	a, b, c := f.nodes[0], f.nodes[1], f.nodes[2]
	// Each node owns one scope under load, and one that holds a secret.
	var busy, private []string
	for _, n := range f.nodes {
		busy, private = append(busy, f.scopeOf(n, "busy")), append(private, f.scopeOf(n, "private"))
	}
	busy, private = append(busy, f.scopeOf(a, "hot-busy")), append(private, f.scopeOf(b, "hot-private"))
	for _, name := range private {
		f.storeSecret(name, secret)
	}
	all, l := slices.Concat(busy, private), f.startLoad(busy)
	l.wantNoFailures("a quiet spell", func() { f.awaitService("the start", all, nil) })

	// The leader stays away while a node dies and returns, so two members must see to that.
	leader, changes := testetcd.Leader(t, etcd), f.membershipChanges()
	l.wantNoFailures("the loss of etcd's leader", func() {
		leader.Kill()
		time.Sleep(lease + time.Second)
		f.awaitMembers(f.nodes...)
	})
	if more := f.membershipChanges() - changes; more > 0 {
		t.Errorf("the loss of etcd's leader changed the nodes' membership %d times", more)
	}

	reindex := f.stallReindex(a, proxy)
	// Nothing is asked of this scope after its owner dies.
	const orphaned = "wqxj5512kvz"
	quiet := f.scopeOf(a, "hot-quiet")
	f.storeSecret(quiet, orphaned)
	deleted := f.replicateAndDelete(quiet, orphaned)
	a.Kill()
	a.withdraw()
	reindex.release()
	if len(b.objectsWith(f.store, "data/"+quiet+"/", orphaned)) == 0 {
		t.Error("the owner had erased the source before it was killed")
	}
	f.awaitService("a kill", all, a)
	f.awaitMembers(b, c)
	reindex.awaitTakeover(b)
	f.awaitErasure([]string{quiet}, orphaned, deleted.Add(eraseWithin+recovery), b, c)
	l.wantNoFailures("a node's return", func() {
		a.start()
		f.awaitMembers(f.nodes...)
	})
	f.awaitErasure([]string{quiet}, orphaned, time.Now().Add(eraseWithin), f.nodes...)
	reindex.wantResult(a)
	leader.Restart()

	b.signal(syscall.SIGSTOP)
	b.withdraw()
	f.awaitService("a pause", all, b)
	f.awaitMembers(a, c)
	b.signal(syscall.SIGCONT)
	b.admit()
	f.awaitService("a resumption", all, nil)
	f.awaitMembers(f.nodes...)

	// The node still believes that it owns its scopes, so each of them has two owners.
	c.etcd.Cut()
	f.awaitMembers(a, b)
	f.awaitService("a cut from etcd", all, nil)
	l.runFor(100)
	c.bucket.Cut()
	c.withdraw()
	f.awaitService("a cut from etcd and the bucket", all, c)
	c.etcd.Restore()
	c.bucket.Restore()
	c.admit()
	f.awaitMembers(f.nodes...)
	f.awaitService("both cuts' end", all, nil)

	// etcd sees nothing wrong with this node, which must tell it so past a silent member.
	for _, n := range f.nodes {
		n.etcd[0].Cut()
	}
	a.bucket.Cut()
	a.withdraw()
	f.awaitService("a cut from the bucket", all, a)
	a.bucket.Restore()
	a.admit()
	f.awaitMembers(f.nodes...)
	f.awaitService("the cut's end", all, nil)
	for _, n := range f.nodes {
		n.etcd.Restore()
	}

	f.awaitRequests()
	l.wantNoFailures("an outage of etcd", func() {
		for _, n := range f.nodes {
			n.etcd.Cut()
		}
		time.Sleep(lease + time.Second)
		for _, n := range f.nodes {
			n.etcd.Restore()
		}
		f.awaitMembers(f.nodes...)
		l.runFor(100)
	})

	l.wantNoFailures("a rolling restart", func() {
		for _, n := range f.nodes {
			n.withdraw()
			n.awaitRequests()
			n.Stop()
			l.runFor(30)
			n.start()
			f.awaitMembers(f.nodes...)
			l.runFor(30)
		}
	})

	// By now every node has served scopes that it no longer owns.
	for _, name := range private {
		deleted = f.replicateAndDelete(name, secret)
	}
	f.awaitErasure(private, secret, deleted.Add(eraseWithin), f.nodes...)

	l.stop()
	for _, name := range busy { // The load's histories do not include the sources that awaitService wrote.
		_, err := a.Delete(t.Context(), name, core.Delete{Filter: core.Filter{"$source": core.Filter{"$in": []any{"check/a", "check/b", "check/c"}}}})
		a.must(err)
	}
	for _, n := range f.nodes {
		n.Kill()
	}
	reader := onBucket(t, f.bucket)
	reader.Start()
	l.check(reader)
	for _, name := range append(all, reindex.scope) {
		reader.run(0, "check --scope "+name)
	}
}

// awaitService requires that, within recovery, each scope takes a write and shows it through
// every node but the faulty one. Those nodes may not hold a request for longer, either.
func (f *testCluster) awaitService(after string, scopes []string, faulty *node) {
	f.t.Helper()
	began := time.Now()
	ctx, cancel := context.WithTimeout(f.t.Context(), recovery)
	defer cancel()
	var checks sync.WaitGroup
	for _, n := range f.nodes {
		for _, name := range scopes {
			if n == faulty {
				continue
			}
			checks.Go(func() {
				var refusal error
				for err := n.writeAndRead(ctx, name); err != nil; err = n.writeAndRead(ctx, name) {
					if ctx.Err() != nil {
						f.t.Errorf("%v after %s, %s does not serve %s: %v", recovery, after, n.name, name, errors.Join(refusal, err))
						return
					}
					refusal = err
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
	}
	checks.Wait()
	f.t.Logf("after %s, every scope was served within %.1f s", after, time.Since(began).Seconds())
}

func (n *node) writeAndRead(ctx context.Context, scope string) error {
	register, revision := "one"+n.name, fmt.Sprint("r", time.Now().UnixNano())
	written, err := n.client.Upsert(ctx, scope, note("check/"+n.name, revision, register+" "+revision))
	if err != nil {
		return err
	}
	answer, err := n.client.Search(ctx, scope, core.Query{Q: register, MinVersion: written.Version})
	if err == nil && (answer.Version < written.Version || len(answer.Results) != 1) {
		n.t.Errorf("through %s, a search of %s with min_version %d gave %+v", n.name, scope, written.Version, answer)
	}
	return err
}

// storeSecret stores a text in a scope.
func (f *testCluster) storeSecret(scope, text string) {
	f.t.Helper()
	n := f.nodes[0]
	_, err := n.Batch(f.t.Context(), scope, core.Batch{Ops: []core.Op{{Upsert: new(note("kept", "r1", "tea"))}, {Upsert: new(note("hidden", "r1", text))}}})
	n.must(err)
}

// replicateAndDelete finds the text through every node, so that replicas copy it, and then
// deletes it. It returns the time of that.
func (f *testCluster) replicateAndDelete(scope, text string) time.Time {
	f.t.Helper()
	first := f.nodes[0]
	check.Eventually(first.t, func() error {
		var holders []string
		for _, n := range f.nodes {
			if answer, err := n.Search(f.t.Context(), scope, core.Query{Q: text}); err != nil || len(answer.Results) != 1 {
				f.t.Fatalf("through %s, %s gave %+v, %v", n.name, scope, answer, err)
			}
			if len(n.filesWith(n.copies(scope), text)) > 0 {
				holders = append(holders, n.name)
			}
		}
		f.t.Logf("%s is in the caches of %q", scope, holders)
		if len(holders) == 0 || replicated(scope) && len(holders) == 1 {
			return fmt.Errorf("only %q have a copy of %s", holders, scope)
		}
		return nil
	})
	_, err := first.Delete(f.t.Context(), scope, core.Delete{Source: "hidden"})
	first.must(err)
	return time.Now()
}

// awaitErasure wants a text to leave the bucket and these nodes' caches by a
// deadline. It sends the nodes no request.
func (f *testCluster) awaitErasure(scopes []string, text string, deadline time.Time, nodes ...*node) {
	f.t.Helper()
	for ; ; time.Sleep(250 * time.Millisecond) {
		var found []string
		now := time.Now()
		for _, name := range scopes {
			found = append(found, nodes[0].objectsWith(f.store, "data/"+name+"/", text)...)
		}
		for _, n := range nodes {
			found = append(found, n.filesWith(n.cache(), text)...)
		}
		switch {
		case len(found) == 0:
			f.t.Logf("%q: erased with %.1f s to spare", scopes, deadline.Sub(now).Seconds())
			return
		case now.After(deadline):
			f.t.Errorf("past its deadline, a deleted text is still in %q", found)
			return
		}
	}
}
